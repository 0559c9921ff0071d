"""The cases on which a model is tested: as they are, completed several times, or the complete."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from engine.data.dataset import MISSING
from engine.data.study import Study
from engine.inference.design import Design
from engine.lattice.sets import members, singles, union
from engine.lattice.states.model import StateModel, free_components
from engine.loglinear.cells import Cells
from engine.loglinear.margins import Margins
from engine.runtime.arrays import Flags, Floats, Ints


class Sample(NamedTuple):
    """Weighted cases. If each is one of the view's `rows`, a design can be applied to them."""

    cells: Cells
    weights: Floats
    rows: Ints | None = None

    def where(self, which: Flags) -> "Sample":
        rows = None if self.rows is None else self.rows[which]
        return Sample(self.cells.chosen(which), self.weights[which], rows)

    def merged(self, widths: Ints) -> "Sample":
        of_row, firsts = self.cells.grouping(self.cells.variables, widths)
        return Sample(self.cells.chosen(firsts), np.bincount(of_row, self.weights).astype(float))


class Samples:
    """The samples for a model and any below it. `margins` are those of the Study's view.

    `imputed` has the model's variables whose gaps are filled, and `gappy` all that had gaps.
    """

    def __init__(self, study: Study, margins: Margins, model: StateModel) -> None:
        self.study, self.margins, self.design = study, margins, Design.of(study)
        system, imputation = margins.system, study.imputation
        self._components = [
            x.variables for x in free_components(model) if x.variables != system.inputs
        ] or [system.outcome]
        self._variables = union(self._components)
        self.imputed = self._variables & imputation.lacking if imputation else 0
        free = members(self._variables & system.free & ~system.adjusted)
        as_states = union(1 << at for at in free if MISSING in system.variables[at].labels)
        self.gappy = self.imputed | as_states

    def completed(self, variables: int) -> list[Sample]:
        """The cases over these variables: once, or for each imputation if those have gaps.

        A case that had none of the variables is left out, since it would add only noise.
        """
        if variables & self.imputed and self.study.imputation:
            weights = self.study.view.training.weights
            every = [
                Sample(x.on(variables), weights, np.arange(len(weights)))
                for x in self.imputed_tables
            ]
            if variables & ~self.imputed:
                return every
            has_some = self.having_some(variables)
            return [sample.where(has_some) for sample in every]
        return [self._rows(variables) if self.design else Sample(*self.margins.table(variables))]

    def having(self, variables: int, known: int) -> Sample:
        """The cases over these variables, less those that lack one of the `known`."""
        sample, system = self._rows(variables), self.margins.system
        used = sample.weights > 0
        if imputation := self.study.imputation:
            used &= imputation.complete(known)
        for place in members(known & ~self.imputed):
            gap = system.variables[place].labels.index(MISSING)
            used &= self.study.view.training.codes[place] != gap
        return sample.where(used)

    def having_some(self, variables: int) -> Flags:
        """The cases that had at least one of these variables, before any was imputed."""
        assert self.study.imputation, "otherwise all had"
        complete = list(map(self.study.imputation.complete, singles(variables)))
        return np.asarray(np.any(complete, axis=0))

    @property
    def imputations(self) -> int:
        return len(self.imputed_tables) if self.imputed else 0

    @property
    def complete_cases(self) -> int:
        """The number of cases that had all the model's variables."""
        study, weights = self.study, self.study.view.training.weights
        used = study.imputation.complete(self.imputed) if study.imputation else weights > 0
        return int(weights[used].sum() if study.training.counted else used.sum())

    def stacked(self, samples: Sequence[Sample]) -> Sample:
        """The mean of several imputations."""
        parts = [each.merged(self.margins.widths) for each in samples]
        cells = Cells(parts[0].cells.variables, np.hstack([x.cells.states for x in parts]))
        return Sample(cells, np.concatenate([x.weights for x in parts]) / len(parts))

    def _rows(self, variables: int) -> Sample:
        rows = self.study.view.training
        cells = Cells(variables, rows.codes[members(variables)])
        return Sample(cells, rows.weights, np.arange(len(rows.weights)))

    @cached_property
    def imputed_tables(self) -> list[Cells]:
        assert self.study.imputation, "only then is anything imputed"
        tables = self.study.imputation.tables(self._components)
        return [Cells(self._variables, codes) for codes in tables]
