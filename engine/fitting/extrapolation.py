"""A directed model's predictions for any case, seen in training or not."""

from itertools import permutations

import numpy as np

from engine import limits
from engine.arrays import Flags, Floats, Ids
from engine.errors import TooLargeError
from engine.fitting.cells import Cells
from engine.fitting.conditional import ClassFit, ConditionalFitter
from engine.fitting.parameters import Parameters, can_solve

_APART = 1e-6


def predictions(fitter: ConditionalFitter, fit: ClassFit, cases: Cells) -> Floats:
    """q(DV | case), from the limit of a fit whose components have no pins.

    An unseen combination is predicted from the fitted parameters wherever the training data
    determines the result, and otherwise gets the DV's training distribution.
    """
    margins, widths = fitter.margins, fitter.margins.widths
    whole = fitter.by_predictors(fit)
    (predictors,) = whole.model
    seen = margins.cells.on(predictors).chosen(whole.examples)
    of_case, firsts = cases.grouping(predictors, widths)
    asked = cases.on(predictors).chosen(firsts)
    found = asked.places_in(seen, widths)
    overall = whole.counts.sum(axis=0) / margins.total
    predicted = np.vstack([whole.probabilities, overall])[found]

    tables = [margins.table(each.variables & predictors)[0] for each in sorted(fit.model)]
    sizes = np.array(list(map(len, tables)))

    def slots(cells: Cells) -> Ids:
        return np.array([cells.places_in(table, widths) for table in tables]).T

    open_rows = np.flatnonzero((found == len(seen)) & (slots(asked) < sizes).all(axis=1))
    if len(open_rows) and len(overall) > 1:
        offsets = np.cumsum(sizes) - sizes
        solved = _LogOdds(slots(seen) + offsets, int(sizes.sum()), whole.probabilities)
        for row, own in zip(open_rows, slots(asked)[open_rows] + offsets, strict=True):
            if (determined := solved.probabilities(own)) is not None:
                predicted[row] = determined
    result: Floats = predicted[of_case]
    return result


class _LogOdds:
    """A parameter for each slot and each DV state but the first.

    Where the fit has zeros, some contrasts between two states tend to −∞. So does any sum of those
    with positive coefficients, and no other contrast must (Farkas's lemma).
    """

    def __init__(self, slots: Ids, count: int, probabilities: Floats) -> None:
        self._shape = count, probabilities.shape[1]
        parameters = count * (self._shape[1] - 1)
        if not can_solve(probabilities.size, parameters):
            raise TooLargeError(
                f"Predicting unseen combinations means solving for {parameters:,} parameters in "
                f"{probabilities.size:,} cells. The limits are {limits.PARAMETERS:,} parameters, "
                f"and {limits.LINKS_PER_FIT // 4:,} for the product."
            )
        likeliest = probabilities.argmax(axis=1)
        rows, states = np.nonzero(np.arange(self._shape[1]) != likeliest[:, None])
        contrasts = np.zeros((len(rows), *self._shape))
        each = np.arange(len(rows))[:, None]
        contrasts[each, slots[rows], states[:, None]] = 1
        contrasts[each, slots[rows], likeliest[rows, None]] = -1
        design = contrasts[:, :, 1:].reshape(len(rows), parameters)
        odds = probabilities[rows, states] / probabilities[rows, likeliest[rows]]
        live = odds > 0
        solved = Parameters(design[live], np.log(odds[live]), odds[live] / (1 + odds[live]) ** 2)
        self._values = self._by_slot(solved.values[:, None])[:, :, 0]
        self._drifts = self._by_slot(solved.undetermined)
        self._falling = np.unique((design[~live] @ solved.undetermined).round(12), axis=0).T
        self._known: dict[bytes, bool] = {}

    def probabilities(self, slots: Ids) -> Floats | None:
        drifts, logs = self._drifts[slots].sum(axis=0), self._values[slots].sum(axis=0)
        possible: Flags = np.ones(len(logs), np.bool_)
        for state, rival in permutations(range(len(logs)), 2):
            if possible[state] and self._falls(drifts[state] - drifts[rival]):
                possible[state] = False
        if not possible.any() or np.abs(drifts[possible] - drifts[possible][0]).sum() > _APART:
            return None
        weights = np.exp(np.where(possible, logs - logs[possible].max(), -np.inf))
        shares: Floats = weights / weights.sum()
        return shares

    def _by_slot(self, columns: Floats) -> Floats:
        count, outcomes = self._shape
        return np.pad(
            columns.reshape(count, outcomes - 1, columns.shape[1]), ((0, 0), (1, 0), (0, 0))
        )

    def _falls(self, drift: Floats) -> bool:
        if not self._falling.size or np.linalg.norm(drift) < _APART:
            return False
        from scipy.optimize import nnls  # slow to import, and seldom needed

        key = (drift.round(9) + 0.0).tobytes()
        if key not in self._known:
            weights = nnls(self._falling, drift, maxiter=100 * self._falling.shape[1])[0]
            self._known[key] = bool(np.linalg.norm(self._falling @ weights - drift) < _APART)
        return self._known[key]
