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
        self._rows = rows

    def standardised(self, pins: tuple[tuple[int, int], ...]) -> tuple[Floats, Floats]:
        """Each outcome's mean risk if every case had these states, and its gradient.

        A risk is NaN if, for some case, the data would then not determine it.
        """
        table, solved = self.table, self.regression.parameters
        rows, by_logit = self._with_states(pins), (self._against.shape[1], len(self.terms))
        logs = rows @ solved.values.reshape(by_logit).T @ self._against.T
        if solved.undetermined.size:
            drift = self._against @ (rows @ solved.undetermined.reshape(*by_logit, -1)).swapaxes(
                0, 1
            )
            risks = self._limit.shares(logs, drift)
        else:
            risks = softmax(logs, axis=1)
        weights, known = table.sizes / table.sizes.sum(), np.nan_to_num(risks)
        slopes = known[:, :, None] * (self._against - (known @ self._against)[:, None, :])
        gradients = slopes.reshape(len(rows), -1).T * weights @ rows
        means, every = np.zeros(self._outcomes), np.zeros((self._outcomes, len(solved.values)))
        means[table.states] = weights @ risks
        every[table.states] = gradients.reshape(len(table.states), -1)
        return means, every

    def _with_states(self, pins: tuple[tuple[int, int], ...]) -> Floats:
        """The design's rows, were each to have these states."""
        cells, rows, varied = self.table.rows, self._rows.copy(), dict(pins)
        states = cells.states.copy()
        for place, state in pins:
            states[cells.row(1 << place)] = state
        if changed := [at for at, x in enumerate(self.terms) if varied.keys() & dict(x.pins)]:
            terms = (self.terms[at] for at in changed)
            rows[:, changed] = design_of(Cells(cells.variables, states), terms)
        return rows

    @cached_property
    def _limit(self) -> Limit:
        return Limit(self.regression)
