"""Testing each term of a fitted model, and what may be claimed of them."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from engine.analyses.fit.plan import FitPlan
from engine.inference.claims import Claims, Tester, claims_of_search, find_claims, uncorrected
from engine.inference.nested import Nested, TermTest
from engine.inference.term_tests import TermTester, without_term
from engine.lattice.states.model import free_components
from engine.lattice.states.names import in_order
from engine.loglinear.neutral import NeutralFitter
from engine.runtime.progress import tracked


class TestedTerms(NamedTuple):
    """If gaps were imputed, `complete` has the same tests in the cases that had none."""

    tests: Sequence[TermTest]
    claims: Claims
    complete: Sequence[TermTest]


def tested_terms(
    tester: TermTester, plan: FitPlan, fitter: NeutralFitter, model: Any
) -> TestedTerms:
    """Test each component against the model without it. A search's choice is held to its level."""
    family, system, samples = plan.family, plan.family.system, tester.samples
    components, least = family.components(model), family.components(family.least)
    free = free_components(components)
    terms = in_order(system, free if system.directed else [x for x in free if x not in least])
    compared = (tester.compare(components, term) for term in tracked("Testing term", terms))
    if system.directed or samples.design or samples.imputed:
        tests = [each.test() for each in compared]
    else:
        models = [components, *(without_term(system, components, term) for term in terms)]
        whole, *reduced = (entropy.bits for entropy in fitter.state_entropies(models))
        per_bit = 2 * math.log(2) * fitter.margins.total
        pairs = zip(compared, reduced, strict=True)
        tests = [x.test(max(0.0, per_bit * (h - whole))) for x, h in pairs if isinstance(x, Nested)]
    complete = []
    if samples.imputed and samples.complete_cases:
        again = tracked("Testing on complete cases", terms)
        complete = [tester.compare(components, term, samples.imputed).test() for term in again]
    return TestedTerms(tests, claims_of_fit(tester, plan, model, tests), complete)


def claims_of_fit(tester: Tester, plan: FitPlan, model: Any, tests: Sequence[TermTest]) -> Claims:
    family = plan.family
    if plan.searched_from is not None:
        return claims_of_search(tester, family, model, plan.searched_from)
    passed = [test.term for test in tests if test.log_p <= uncorrected(test.term)]
    components, least = family.components(model), family.components(family.least)
    return find_claims(tester, components, uncorrected, least, passed)
