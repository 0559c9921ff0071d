"""The answer of a search that was set up as the test of one interaction."""

import math

from engine.analyses.search.result import SearchResult
from engine.inference.term_tests import is_implied
from engine.lattice.sets import members
from engine.lattice.states.model import Component, free_components
from engine.report import claims
from engine.report.prose import in_prose, p_in_words


def tested_interaction(result: SearchResult) -> Component | None:
    """The term that was the search's only step from a start of the user's, if it is a joint one."""
    plan, system = result.plan, result.plan.system
    if result.models_tried != 2 or len(result.table) != 2 or result.data.function_values:
        return None
    lower, upper = (
        plan.family.components(x.model) for x in sorted(result.table, key=lambda x: x.df)
    )
    added = [term for term in free_components(upper) if not is_implied(term, lower)]
    if len(added) != 1 or added[0].variables.bit_count() < 3:
        return None
    below = map(added[0].without, members(added[0].variables & system.free))
    return added[0] if all(is_implied(term, lower) for term in below) else None


def interaction_headline(result: SearchResult, term: Component) -> str:
    """One term was tested, so its p needs no correction for a search."""
    system, upper = result.plan.system, max(result.table, key=lambda kept: kept.df)
    components = result.plan.family.components(upper.model)
    p = math.exp(result.tester_of(upper).compare(components, term).test().log_p)
    names = in_prose(system, term if system.dv is None else term.without(system.dv))
    effect = "" if system.dv is None else f" in their effect on {system.variables[system.dv].name}"
    found = (
        f"{names} interact"
        if p < result.plan.alpha_threshold
        else f"There is no evidence that {names} interact"
    )
    return f"{found}{effect} ({p_in_words(p)}){claims.allowances(result.study, system)}."
