"""The likelihood-ratio test of clustered cases (Rao and Scott 1984, Annals of Statistics 12)."""

import math

import numpy as np

from engine.runtime.arrays import Floats, Ids

_NO_INFORMATION = 1e-9


def design_effects(
    full: Floats, reduced: Floats, counts: Floats, fit: Floats, clusters: Ids
) -> Floats:
    """By how much clustering multiplies the variance of each parameter that `full` adds.

    The designs have an axis for rows, logits and columns. The `fit` is that of `reduced`. These are
    the eigenvalues of the efficient score's variance among clusters, against its information.
    """
    sizes, shares = counts.sum(axis=1), fit[:, 1:]
    spread = shares[:, :, None] * (np.eye(shares.shape[1]) - shares[:, None, :])
    variances = sizes[:, None, None] * spread

    def information(left: Floats, right: Floats) -> Floats:
        return np.tensordot(left, variances @ right, axes=([0, 1], [0, 1]))

    inverse = np.linalg.pinv(information(reduced, reduced), _NO_INFORMATION, hermitian=True)
    added = full - reduced @ (inverse @ information(reduced, full))
    values, vectors = np.linalg.eigh(information(added, added))
    informed = values > _NO_INFORMATION * sizes.sum()
    residuals = counts[:, 1:] - sizes[:, None] * shares
    scores = np.zeros((clusters.max() + 1, full.shape[2]))
    np.add.at(scores, clusters, np.einsum("rl,rlc->rc", residuals, added))
    scores = (scores - scores.mean(axis=0)) @ (vectors[:, informed] / np.sqrt(values[informed]))
    effects: Floats = np.linalg.eigvalsh(scores.T @ scores) * len(scores) / max(1, len(scores) - 1)
    return effects


def log_p(statistic: float, effects: Floats, clusters: int) -> float:
    """The log of p by the second-order correction, referred to F (Thomas and Rao 1987, JASA 82)."""
    from scipy.special import fdtrc  # slow to import

    total = float(effects.sum())
    if total < _NO_INFORMATION or clusters < 2:
        return 0.0
    df = total**2 / float(effects @ effects)
    return math.log(max(float(fdtrc(df, df * (clusters - 1), statistic / total)), math.ulp(0)))
