"""Searching the neutral models of a table with structural zeros."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from engine.lattice.families import VariableBased
from engine.lattice.lattices import StructureLattice
from engine.lattice.neighbourhoods import Neighbourhood
from engine.lattice.states.model import state_model
from engine.lattice.system import Structure
from engine.loglinear.incomplete import IncompleteFitter, PossibleCells
from engine.runtime import limits
from engine.runtime.arrays import Floats
from engine.search.scoring import Batch, Fitted, Scorer


class Incomplete(VariableBased):
    """The family whose degrees of freedom count only the `possible` cells."""

    def __new__(cls, possible: PossibleCells) -> "Incomplete":
        return object.__new__(cls)

    def __init__(self, possible: PossibleCells) -> None:
        super().__init__(possible.system)
        self.possible = possible

    def __reduce__(self) -> tuple[type, tuple[Any]]:
        return type(self), (self.possible,)

    def df(self, model: Structure) -> int:
        return self.possible.df(self.components(model))

    def lattice(
        self, models: str, max_order: int | None = None, screened: bool = True
    ) -> StructureLattice:
        return _Lattice(lambda up: self._neighbourhoods[models](self.system, 1, up), self.df)


class _Lattice(StructureLattice):
    def df_changes(self, model: Structure, moves: Sequence[Any], up: bool) -> list[int]:
        """What a term adds depends on the rest of the model."""
        before = self.df(model)
        return [self.df(self.going[up].apply(model, move)) - before for move in moves]


class IncompleteScorer(Scorer[Structure, Neighbourhood[Any]]):
    """No model decomposes here, so each is fitted whole."""

    def __init__(self, fitter: IncompleteFitter) -> None:
        super().__init__(fitter.margins)
        self._fitter = fitter

    @property
    def _own_work(self) -> float:
        return self._fitter.visits / limits.VISITS_UNASKED

    def fit(self, models: list[Structure]) -> list[Fitted[Structure]]:
        system = self.margins.system
        found = [(x, self._fitter.entropy(state_model(system, x))) for x in models]
        self.unconverged.update(model for model, entropy in found if not entropy.converged)
        return [Fitted(model, entropy.bits) for model, entropy in found]

    def score(self, neighbourhood: Neighbourhood[Any], batch: Batch[Structure]) -> Iterator[Floats]:
        for parent, moves in batch:
            yield np.array(self.entropies([neighbourhood.apply(parent.model, x) for x in moves]))
