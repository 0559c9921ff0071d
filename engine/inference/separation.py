"""What a regression predicts for rows that it never saw, if some coefficients are undetermined.

Under separation the likelihood is greatest in a limit, which many directions of the coefficients
approach (Geyer 2009, Electron. J. Statist. 3). They agree on the data, but perhaps not on a new
row. By Farkas's lemma, a state's share goes to 0 along them all just if its contrast with another
state is a positive combination of the contrasts of cells whose fit is 0.
"""

import numpy as np
from scipy.optimize import nnls
from scipy.special import softmax

from engine.inference.regression import Regression, likeliest_values
from engine.runtime.arrays import Floats, Ints

_DECIMALS = 7
_NO_DISTANCE, _CLEARLY_OUTSIDE = 1e-5, 1e-2


class Limit:
    """A row's *drift* is its design times the undetermined directions: by state, and direction."""

    def __init__(self, regression: Regression) -> None:
        solved, design, fitted = regression.parameters, regression.design, regression.fitted
        directions, (rows, states) = solved.undetermined, np.nonzero(fitted == 0)
        contrasts = (design[rows, states] - design[rows, fitted.argmax(axis=1)[rows]]) @ directions
        self._vanishing = _distinct(contrasts)[0]
        self._verdicts = dict.fromkeys((each.tobytes() for each in self._vanishing), True)
        self._faces = np.empty((0, directions.shape[1]))
        self._heading = np.zeros(directions.shape[1])
        if len(rows):
            self._heading = likeliest_values(design, regression.counts, solved.values) @ directions

    def shares(self, logs: Floats, drift: Floats) -> Floats:
        """Each row's shares, from the determined part of their logs. NaN if the limits differ.

        They are for a mean, so once each state has a NaN, the rows that are left get NaN too.
        """
        found, done = np.full(logs.shape, np.nan), 0
        while done < len(logs) and not np.isnan(found[:done]).any(axis=0).all():
            rows = slice(done, done := 8 * done + 1)
            found[rows] = self._shares(logs[rows], drift[rows])
        return found

    def _shares(self, logs: Floats, drift: Floats) -> Floats:
        leaders = (drift @ self._heading).argmax(axis=1)
        contrasts = drift - drift[np.arange(len(drift)), leaders][:, None]
        behind = np.abs(contrasts).max(axis=2, initial=0) > _NO_DISTANCE
        shares: Floats = softmax(np.where(behind, -np.inf, logs), axis=1)
        distinct, of_cell = _distinct(contrasts[behind])
        vanishes = np.zeros_like(behind)
        vanishes[behind] = np.array(list(map(self._vanishes, distinct)), np.bool_)[of_cell]
        in_doubt = (behind & ~vanishes).any(axis=1, keepdims=True)
        return np.where(in_doubt & ~vanishes, np.nan, shares)

    def _vanishes(self, contrast: Floats) -> bool:
        if (key := contrast.tobytes()) not in self._verdicts:
            is_outside = not self._vanishing.size or (self._faces @ contrast > _NO_DISTANCE).any()
            self._verdicts[key] = not is_outside and self._is_in_cone(contrast)
        return self._verdicts[key]

    def _is_in_cone(self, contrast: Floats) -> bool:
        """A contrast that is not shows a plane with the cone behind it, which rules out others."""
        cone = self._vanishing.T
        weights, distance = nnls(cone, contrast, maxiter=30 * cone.shape[1])
        if distance > _CLEARLY_OUTSIDE:
            self._faces = np.vstack([self._faces, (contrast - cone @ weights) / distance])
        return bool(distance < _NO_DISTANCE)


def _distinct(contrasts: Floats) -> tuple[Floats, Ints]:
    # Adding 0 turns −0 into 0, so that equal contrasts have the same bytes.
    rounded, numbers = contrasts.round(_DECIMALS) + 0.0, dict[bytes, int]()
    of_each = np.array([numbers.setdefault(x.tobytes(), len(numbers)) for x in rounded], np.int64)
    return rounded[np.unique(of_each, return_index=True)[1]], of_each
