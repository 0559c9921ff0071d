"""The prior variance of each part of each term, which is learned from the marginal likelihood."""

import numpy as np

from engine.runtime.arrays import Flags, Floats, Ints
from engine.smoothing.terms import Shape, Term

USUAL_VARIANCE = 0.05
_FREE_VARIANCE = 100.0
_SPREAD = 1.75  # the SD of the log variances of one shape
_WEIGHT_OF_USUAL = 1.0  # as so many parts, in the mean of those
_LEAST, _MOST = 1e-8, 400.0


class Priors:
    """A part is the columns of one Shape in one term. `parts` has that of each column.

    The log variances of a shape are normal about their mean, so that a predictor with few cases
    borrows its smoothness from the others. A part that is in doubt has a ceiling.
    """

    def __init__(self) -> None:
        self.parts: Ints = np.zeros(0, np.int64)
        self._shapes: Ints = np.zeros(0, np.int64)
        self._variances: Floats = np.zeros(0)
        self._ceilings: Floats = np.zeros(0)

    @property
    def variances(self) -> Floats:
        """Those of the columns."""
        return self._variances[self.parts]

    def add(self, term: Term, variance: float = USUAL_VARIANCE, is_sure: bool = True) -> None:
        shapes = np.array(sorted(set(term.shapes.tolist())))
        self.parts = np.append(self.parts, len(self._shapes) + shapes.searchsorted(term.shapes))
        self._shapes = np.append(self._shapes, shapes)
        variances = np.where(shapes == Shape.FREE, _FREE_VARIANCE, variance)
        self._variances = np.append(self._variances, variances)
        self._ceilings = np.append(
            self._ceilings, np.full(len(shapes), _MOST if is_sure else variance)
        )

    def shrink(self, factors: Floats) -> None:
        """Multiply the columns' variances by these factors, which are equal within a part."""
        self._variances[self.parts] = (self.variances * factors).clip(_LEAST)

    def keep(self, columns: Flags) -> None:
        """Forget the parts of the other columns."""
        kept, self.parts = np.unique(self.parts[columns], return_inverse=True)
        self._shapes, self._variances = self._shapes[kept], self._variances[kept]
        self._ceilings = self._ceilings[kept]

    def update(self, coefficients: Floats, determined: Floats) -> None:
        """Take MacKay's step (1992, Neural Comput. 4), drawn towards the mean of each shape.

        `determined` is the share of each coefficient that the data decides. Alone, the step would
        make a variance its part's sum of squares over the sum of those shares.
        """
        squares = np.bincount(self.parts, (coefficients**2).sum(axis=0))
        shares = np.bincount(self.parts, determined.sum(axis=0))
        logs, shapes, usual = np.log(self._variances), self._shapes, np.log(USUAL_VARIANCE)
        for _ in range(8):
            # Newton's method. The Hessian is diagonal but for each shape's mean, so it has an
            # inverse in closed form (Sherman and Morrison 1950).
            counts = np.bincount(shapes) + _WEIGHT_OF_USUAL
            means = (np.bincount(shapes, logs) + _WEIGHT_OF_USUAL * usual) / counts
            ratios = squares / np.exp(logs) / 2
            slopes = ratios - shares / 2 - (logs - means[shapes]) / _SPREAD**2
            alone, pull = slopes / (ratios + _SPREAD**-2), 1 / (1 + ratios * _SPREAD**2)
            together = np.bincount(shapes, alone) / (counts - np.bincount(shapes, pull))
            logs = logs + (alone + pull * together[shapes]).clip(-2, 2)
        learned = np.exp(logs).clip(_LEAST, self._ceilings)
        self._variances = np.where(self._shapes == Shape.FREE, _FREE_VARIANCE, learned)
