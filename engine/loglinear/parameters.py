"""The parameters behind a fit, as far as the data determines them."""

import numpy as np

from engine.runtime import limits
from engine.runtime.arrays import Flags, Floats

_NULL = 1e-11  # of the largest eigenvalue; designs hold small integers, so the gap is wide
_ESTIMABLE = 1e-6  # distance from the row space of the design


def can_solve(rows: int, parameters: int) -> bool:
    return parameters <= limits.PARAMETERS and 4 * rows * parameters <= limits.LINKS_PER_FIT


class Parameters:
    """Solves design @ values = log_odds, which a fit satisfies exactly.

    With each row's variance as its weight, errors come from the inverse of the Fisher information
    (Agresti 2013, Categorical Data Analysis, section 5.5). The columns of `undetermined` span
    the null space of the design.
    """

    def __init__(self, design: Floats, log_odds: Floats, weights: Floats) -> None:
        eigenvalues, eigenvectors = np.linalg.eigh(design.T @ design)
        nonzero = eigenvalues > _NULL * eigenvalues.max(initial=1)
        self.undetermined = eigenvectors[:, ~nonzero]
        basis = eigenvectors[:, nonzero]
        _, triangle = np.linalg.qr(np.sqrt(weights)[:, None] * (design @ basis))
        self._root = basis @ np.linalg.inv(triangle)
        self.values: Floats = self._root @ (self._root.T @ (design.T @ (weights * log_odds)))

    def determines(self, combinations: Floats) -> Flags:
        """Whether each row, as a combination of the parameters, is estimable."""
        distances: Floats = np.linalg.norm(combinations @ self.undetermined, axis=1)
        return distances < _ESTIMABLE

    @property
    def covariance(self) -> Floats:
        """The inverse of the information, over the directions that the data determines."""
        inverse: Floats = self._root @ self._root.T
        return inverse

    def errors(self, combinations: Floats) -> Floats:
        """The standard error of each row's combination."""
        errors: Floats = np.linalg.norm(combinations @ self._root, axis=1)
        return errors
