"""Which of a model's terms a report may claim."""

import math
from collections.abc import Callable, Collection, Sequence
from itertools import combinations
from typing import Any, NamedTuple, Protocol

from engine.data.recipe_syntax import Bins
from engine.data.study import Study
from engine.inference.nested import TermTest
from engine.inference.samples import Samples
from engine.inference.term_tests import is_implied, without_term
from engine.lattice.families import ModelFamily
from engine.lattice.sets import members, singles, union
from engine.lattice.states.model import Component, StateModel, free_components
from engine.lattice.system import System
from engine.runtime.limits import FEW_CASES
from engine.runtime.progress import tracked

ALPHA = 0.05
_MOST_VARIABLES, _MOST_TRIPLES = 4, 10
_MOST_PARTS_TESTED = 500

LogCritical = Callable[[Component], float]
"""The log of the p that a term must reach."""


class Comparison(Protocol):
    def test(self) -> TermTest: ...

    def passes(self, log_critical: float) -> bool: ...


class Tester(Protocol):
    samples: Samples
    system: System

    def compare(self, model: StateModel, term: Component, known: int = 0) -> Comparison: ...


class Claims(NamedTuple):
    """The terms that are `supported`, which may lie within the model's own.

    Terms `of_gaps` pass only because missing is a state, and `circular` ones have a prediction that
    was fitted to these same outcomes. The model's other terms are
    `unconfirmed`, unless they were only `adjusted` for. The tests pooled so many `imputations`.
    """

    supported: Sequence[Component] = ()
    unconfirmed: Sequence[Component] = ()
    adjusted: Sequence[Component] = ()
    of_gaps: Sequence[Component] = ()
    circular: Sequence[Component] = ()
    imputations: int = 0

    def names(self, system: System) -> list[tuple[str, ...]]:
        """Each supported term's variables, less the outcome."""
        places = (members(term.variables & system.free) for term in self.supported)
        return [tuple(system.variables[place].name for place in own) for own in places]


def uncorrected(term: Component) -> float:
    """The critical value for a model that was chosen before the data was seen."""
    return math.log(ALPHA)


def layered(system: System, state_based: bool, screened_out: int = 0) -> LogCritical:
    """The critical values for a model that a search chose, as in Webb 2008, Machine Learning 71.

    The lowest order has half of α, the next a quarter, and so on. An order's share is divided among
    all its candidates, those of any predictors that were `screened_out` included. In a state-based
    search, terms with pins and without have half each.
    """
    states = [system.cardinalities[place] for place in members(system.free)]
    states += [max(states)] * screened_out
    lowest = 1 if system.directed else 2

    def log_critical(term: Component) -> float:
        order = (term.variables & system.free).bit_count()
        candidates = math.comb(len(states), order)
        if term.pins:
            outcomes = system.size(system.outcome)
            candidates = _combinations_of_states(states, order) * (
                outcomes + 1 if outcomes > 2 else 1
            )
        halvings = max(1, order - lowest + 1) + (1 if state_based else 0)
        return math.log(ALPHA) - halvings * math.log(2) - math.log(candidates)

    return log_critical


def find_claims(
    tester: Tester,
    model: StateModel,
    log_critical: LogCritical,
    start: StateModel = frozenset(),
    passed: Collection[Component] | None = None,
) -> Claims:
    """Test each term of the model, and then the terms within any joint effect that fails.

    So predictors that a loopless model holds in one table are claimed apart, if their effects only
    add up. What the `start` model has is not tested. `passed` spares testing the model's own terms.
    """
    system, terms = tester.system, free_components(model)
    start_terms = frozenset(free_components(start))  # the others imply none of these
    adjusted = [term for term in terms if is_implied(term, start_terms)]
    untested = [term for term in terms if term not in adjusted]
    as_states = tester.samples.gappy & ~tester.samples.imputed
    supported, of_gaps, tests = list[Component](), list[Component](), 0

    prices = _prices_of_coding(tester.samples.study)

    def passes(term: Component) -> bool:
        if price := sum(prices.get(at, 0) for at in members(term.variables)):
            return price < math.inf and tester.compare(model, term).passes(
                log_critical(term) - price
            )
        if term in terms and passed is not None:
            return term in passed
        # A joint effect of many variables in thin cells could hardly pass, and is slow to fit.
        return not _is_vast(tester, term) and tester.compare(model, term).passes(log_critical(term))

    while untested:
        for term in filter(passes, tracked("Testing term", untested)):
            known = term.variables & as_states
            holds = not known or tester.compare(model, term, known).passes(log_critical(term))
            (supported if holds else of_gaps).append(term)
        failed = [term for term in untested if term not in supported]
        joint = [term for term in failed if not term.pins and term.variables.bit_count() > 2]
        before, model = model, _split(system, model, joint)
        model |= {term for term in start_terms if not is_implied(term, model)}
        parts = [
            term for term in free_components(model - before) if not is_implied(term, start_terms)
        ]
        tests += len(parts)
        untested = parts if tests <= _MOST_PARTS_TESTED else []
    settled = {*adjusted, *supported, *of_gaps}
    unconfirmed = [term for term in terms if term not in settled]
    fitted = union(1 << at for at, price in prices.items() if price == math.inf)
    circular = [term for term in unconfirmed if term.variables & fitted]
    return Claims(
        supported=sorted(supported),
        unconfirmed=[term for term in unconfirmed if term not in circular],
        adjusted=adjusted,
        of_gaps=sorted(of_gaps),
        circular=circular,
        imputations=tester.samples.imputations,
    )


def _prices_of_coding(study: Study) -> dict[int, float]:
    """For each variable that was fitted to the outcome, ln of the codings that it was chosen from.

    No number bounds those of a model's prediction of a variable in these same cases.
    """
    recipe, prices = study.recipe, {}
    responses = [recipe.dv] if recipe.dv else study.variables
    for at, name in enumerate(study.variables):
        if name in recipe.predicted and recipe.predicted[name].recipe.dv in responses:
            prices[at] = math.inf
        elif name in recipe.range_groups:
            states = max(2, len(study.table.columns[name].words.labels))
            prices[at] = states * math.log(study.view.variables[at].cardinality)
        elif name in recipe.bins and Bins.parse(recipe.bins[name]).method == "oda":
            cuts = study.view.variables[at].cardinality - 1
            prices[at] = cuts * math.log(len(study.training.rows))
    return prices


def claims_of_search(tester: Tester, family: ModelFamily[Any], model: Any, start: Any) -> Claims:
    """What may be claimed of a model that a search from `start` chose.

    The search kept the unconfirmed predictors that flatter the others, so a term must pass without
    them too. A neutral link is only tested given what is linked to both its ends, as noise isn't.
    """
    screened_out = len(tester.samples.study.recipe.screened_out)
    critical = layered(tester.system, family.state_based, screened_out)
    adjusted = family.components(family.adjusted(start))
    flattered = set[Component]()

    def log_critical(term: Component) -> float:
        return -math.inf if term in flattered else critical(term)

    while True:
        claims = find_claims(tester, family.components(model), log_critical, adjusted)
        if not claims.unconfirmed or not tester.system.directed:
            return claims
        firm = adjusted.union(claims.supported, claims.of_gaps, claims.circular)
        again = tracked("Confirming term", claims.supported)
        failed = {x for x in again if not tester.compare(firm, x).passes(critical(x))}
        if failed <= flattered:
            return claims
        flattered |= failed


def _is_vast(tester: Tester, term: Component) -> bool:
    cells = tester.system.size(term.variables)
    many = (term.variables & tester.system.free).bit_count() > _MOST_VARIABLES
    return many and not term.pins and cells * 4 * FEW_CASES > tester.samples.margins.total


def _split(system: System, model: StateModel, terms: Sequence[Component]) -> StateModel:
    """Replace each term by those just below it; or one of many variables by triples or pairs."""
    sets = {term: singles(term.variables & system.free) for term in terms}
    wide = [term for term in terms if len(sets[term]) > _MOST_VARIABLES]
    for order in (3, 2):
        parts = {union(own) | system.outcome for x in wide for own in combinations(sets[x], order)}
        if len(parts) <= _MOST_TRIPLES:
            break
    model = model.difference(wide)
    for term in (each for each in terms if each not in wide):
        model = without_term(system, model, term)
    return model.union(part for part in map(Component, parts) if not is_implied(part, model))


def _combinations_of_states(states: Sequence[int], order: int) -> int:
    """The components of this order, in which each variable is whole or has one of its states."""
    counts = [1] + [0] * order
    for size in states:
        for used in range(order, 0, -1):
            counts[used] += counts[used - 1] * (size + 1)
    return counts[order]
