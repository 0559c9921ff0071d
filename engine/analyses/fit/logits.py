"""A directed model in one table as a logistic regression, of two outcomes or more."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy.special import softmax

from engine.analyses.fit.indicators import design_of
from engine.inference.logistic_table import LogisticTable
from engine.inference.regression import Regression
from engine.inference.separation import Limit
from engine.lattice.states.model import Component, StateModel
from engine.loglinear.cells import Cells
from engine.runtime.arrays import Floats


class Logits:
    """Each outcome but the `baseline` has a coefficient for each term, in that order."""

    def __init__(
        self,
        table: LogisticTable,
        model: StateModel,
        terms: Sequence[Component],
        outcomes: int,
        baseline: int,
    ) -> None:
        self.table, self.terms, self._outcomes = table, terms, outcomes
        self._against = np.delete(np.eye(outcomes), baseline, axis=1)[table.states]
        rows = design_of(table.rows, terms)
        design = self._against[None, :, :, None] * rows[:, None, None, :]
        shaped = design.reshape(len(rows), len(table.states), -1)
        self.regression = Regression(
            shaped, table.counts, table.observed_fit(model)[1], table.totals
        )
        self._columns, self._weights = rows.T, table.sizes / table.sizes.sum()
        self._logits = self.regression.parameters.values.reshape(outcomes - 1, -1) @ self._columns

    def standardised(self, pins: tuple[tuple[int, int], ...]) -> tuple[Floats, Floats]:
        """Each outcome's mean risk if every case had these states, and its gradient.

        A risk is NaN if, for some case, the data would then not determine it.
        """
        table, solved, against = self.table, self.regression.parameters, self._against
        changed, columns = self._with_states(pins)
        shift, by_logit = columns - self._columns[changed], (against.shape[1], len(self.terms))
        logs = against @ (self._logits + solved.values.reshape(by_logit)[:, changed] @ shift)
        if solved.undetermined.size:
            free = solved.undetermined.reshape(*by_logit, -1)
            drift = self._columns.T @ free + shift.T @ free[:, changed]
            risks = self._limit.shares(logs.T, against @ drift.swapaxes(0, 1)).T
            known = np.nan_to_num(risks)
        else:
            known = risks = softmax(logs, axis=0)
        weighted = known * self._weights
        slopes = (weighted[:, None] * (against[..., None] - against.T @ known)).reshape(
            -1, len(self._weights)
        )
        gradients = slopes @ self._columns.T
        gradients[:, changed] = slopes @ columns.T
        means, every = np.zeros(self._outcomes), np.zeros((self._outcomes, len(solved.values)))
        means[table.states] = risks @ self._weights
        every[table.states] = gradients.reshape(len(table.states), -1)
        return means, every

    def _with_states(self, pins: tuple[tuple[int, int], ...]) -> tuple[list[int], Floats]:
        """The terms that these states bear on, and their columns were each row to have them."""
        cells, varied = self.table.rows, dict(pins)
        states = cells.states.copy()
        for place, state in pins:
            states[cells.row(1 << place)] = state
        changed = [at for at, x in enumerate(self.terms) if varied.keys() & dict(x.pins)]
        terms = [self.terms[at] for at in changed]
        return changed, design_of(Cells(cells.variables, states), terms).T.reshape(-1, len(cells))

    @cached_property
    def _limit(self) -> Limit:
        return Limit(self.regression)
