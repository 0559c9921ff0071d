"""A directed model in one table as a logistic regression, of two outcomes or more."""

from collections.abc import Sequence

import numpy as np

from engine.analyses.fit.indicators import design_of
from engine.inference.logistic_table import LogisticTable
from engine.inference.regression import Regression, shares_of
from engine.lattice.states.model import Component, StateModel
from engine.loglinear.cells import Cells
from engine.runtime.arrays import Floats

_ARBITRARY = 1e-6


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

        The risks are NaN if some case would then be of a combination that the data says nothing of.
        """
        table, (values, arbitrary) = self.table, self.regression.predicting
        states, rows, varied = table.rows.states.copy(), self._rows.copy(), dict(pins)
        for place, state in pins:
            states[table.rows.row(1 << place)] = state
        changed = [at for at, term in enumerate(self.terms) if varied.keys() & dict(term.pins)]
        if changed:
            cells = Cells(table.rows.variables, states)
            rows[:, changed] = design_of(cells, (self.terms[at] for at in changed))
        risks = shares_of(rows @ values.reshape(-1, len(self.terms)).T @ self._against.T)
        weights = table.sizes / table.sizes.sum()
        slopes = risks[:, :, None] * (self._against - (risks @ self._against)[:, None, :])
        gradients = (slopes.reshape(len(rows), -1).T * weights @ rows).reshape(
            len(table.states), -1
        )
        drift = rows @ arbitrary.reshape(self._against.shape[1], len(self.terms), -1)
        means, every = np.zeros(self._outcomes), np.zeros((self._outcomes, len(values)))
        means[table.states], every[table.states] = weights @ risks, gradients
        return means * (np.nan if np.abs(drift).max(initial=0) > _ARBITRARY else 1), every
