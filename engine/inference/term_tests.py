"""Testing one term of a model against the model without it, as R's drop1 does.

The test is that of a logistic model: of the outcome, or in a neutral system of one of the term's
variables, given its neighbours in the irreducible piece that holds the term. It needs only their
table, however large the model, and is the joint model's own test unless that piece has a loop.
"""

from functools import partial

from engine.inference.logistic_table import LogisticTable
from engine.inference.nested import Nested, PooledNested
from engine.inference.samples import Samples
from engine.lattice.sets import members, union
from engine.lattice.states.model import Component, StateModel, free_components
from engine.lattice.system import System
from engine.loglinear.decomposition import decompose_states
from engine.loglinear.solver import Accuracy


def without_term(system: System, model: StateModel, term: Component) -> StateModel:
    """The model less a term. One of whole variables leaves the terms just below it."""
    rest = model - {term}
    below = () if term.pins else map(term.without, members(term.variables & system.free))
    near = frozenset([x for x in rest if x.variables & term.variables]) or rest
    return rest.union(each for each in below if not is_implied(each, near))


def is_implied(term: Component, model: StateModel) -> bool:
    """Whether the model has this term, or a table of whole variables that holds it."""
    own = term.variables
    return term in model or any(not own & ~x.whole for x in model if x.variables & own == own)


class TermTester:
    """Tests the terms of the samples' model, or of any below it. Tables and fits are shared."""

    def __init__(self, samples: Samples, accuracy: Accuracy) -> None:
        self.samples, self.system, self._accuracy = samples, samples.margins.system, accuracy
        self._tables: dict[tuple[int, int, int], list[LogisticTable]] = {}
        self._pieces: dict[StateModel, list[int]] = {}

    def compare(self, model: StateModel, term: Component, known: int = 0) -> Nested | PooledNested:
        """The model with the term and without, in the cases that have any `known` variables."""
        system = self.system
        response = system.dv
        if response is None:
            free = members(term.variables & ~system.adjusted & ~system.inputs)
            response = min(free, key=system.cardinalities.__getitem__)
            model = self._collapsed(model, term)
        full, reduced = (
            frozenset(each for each in own if each.variables >> response & 1)
            for own in (model, without_term(system, model, term))
        )
        seed = self.samples.study.recipe.seed
        nested = partial(Nested, full=full, reduced=reduced, term=term, seed=seed)
        variables = union(each.variables for each in full)
        mean, *imputations = map(nested, self.tables(variables, response, known))
        return PooledNested(mean, imputations) if imputations else mean

    def tables(self, variables: int, response: int, known: int = 0) -> list[LogisticTable]:
        """One table; or the mean of several imputations, and then each of them."""
        if (key := (variables, response, known)) not in self._tables:
            samples = self.samples
            each = [samples.having(variables, known)] if known else samples.completed(variables)
            each = [samples.stacked(each), *each] if each[1:] else each
            self._tables[key] = [LogisticTable(samples, x, response, self._accuracy) for x in each]
        return self._tables[key]

    def each_table(self, variables: int, response: int, known: int = 0) -> list[LogisticTable]:
        """One table, or that of each imputation."""
        tables = self.tables(variables, response, known)
        return tables[1:] or tables

    def _collapsed(self, model: StateModel, term: Component) -> StateModel:
        """The part of a neutral model that bears on the term (Asmussen and Edwards 1983)."""
        if model not in self._pieces:
            found = decompose_states(self.system, frozenset(free_components(model)))
            loops = (union(each.variables for each in loop) for loop in found.loops)
            self._pieces[model] = [*found.margins, *loops]
        own = term.variables
        kept = union([piece for piece in self._pieces[model] if piece & own == own])
        return frozenset([Component(x & kept, pins) for x, pins in model if x & kept])
