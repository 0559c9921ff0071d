"""The likelihood-ratio test under a design (Rao and Scott 1984, Annals of Statistics 12)."""

import math
from collections.abc import Sequence
from itertools import combinations_with_replacement

import numpy as np

from engine.inference.design import Totals
from engine.inference.indicators import Indicators
from engine.loglinear.chi_square import NO_EVIDENCE, log_tail
from engine.runtime.arrays import Floats

_NO_INFORMATION = 1e-9
_NEAR_THE_MEAN = 1e-4


def design_effects(
    indicators: Indicators, models: Sequence[Floats], sizes: Floats, fit: Floats, totals: Totals
) -> Floats:
    """By how much the design multiplies the variance of each parameter that a model adds.

    The full and the reduced of `models` have an axis for indicators, logits and parameters. These
    are the eigenvalues of the efficient score's variance at a `fit`, against its information, in
    ascending order.
    """
    (full, reduced), shares = models, fit[:, 1:]
    whole = np.empty(full.shape[:2] * 2)
    for one, other in combinations_with_replacement(range(shares.shape[1]), 2):
        covariances = sizes * shares[:, one] * ((one == other) - shares[:, other])
        whole[:, one, :, other] = whole[:, other, :, one] = indicators.cross_products(covariances)

    def information(left: Floats, right: Floats) -> Floats:
        return np.tensordot(left, np.tensordot(whole, right), axes=([0, 1], [0, 1]))

    inverse = np.linalg.pinv(information(reduced, reduced), _NO_INFORMATION, hermitian=True)
    added = full - reduced @ (inverse @ information(reduced, full))
    values, vectors = np.linalg.eigh(information(added, added))
    informed = values > _NO_INFORMATION * sizes.sum()
    standardised = indicators.times(added @ (vectors[:, informed] / np.sqrt(values[informed])))
    # A case's score is that of its own logit, less the mean of its row.
    scores = np.repeat(-np.einsum("rl,rlp->rp", shares, standardised)[:, None], fit.shape[1], 1)
    scores[:, 1:] += standardised
    covariance = totals.covariance(scores.reshape(fit.size, np.count_nonzero(informed)))
    effects: Floats = np.maximum(np.linalg.eigvalsh(covariance), 0)
    return effects


def log_p(statistic: float, effects: Floats, df: float) -> float:
    """ln P(Σ effect × χ²₁ > statistic × χ²_df / df), as R's regTermTest has it.

    Equal effects give an F test. Otherwise this is the saddlepoint approximation (Kuonen 1999,
    Biometrika 86).
    """
    from scipy.optimize import brentq  # slow to import
    from scipy.special import log_ndtr

    total = float(effects.sum())
    if total < _NO_INFORMATION or statistic < NO_EVIDENCE or df <= 0:
        return 0.0
    if np.ptp(effects) < _NO_INFORMATION or abs(statistic / total - 1) < _NEAR_THE_MEAN:
        return log_f_tail(statistic / total, total**2 / float(effects @ effects), df)
    scales, counts = np.append(effects, -statistic / df), np.append(np.ones(len(effects)), df)
    ends = (1 - 1e-12) / (2 * scales[-1]), (1 - 1e-12) / (2 * effects.max())
    t = brentq(lambda t: counts @ (scales / (1 - 2 * t * scales)), *ends, maxiter=500)
    w = math.copysign(math.sqrt(counts @ np.log1p(-2 * t * scales)), t)
    v = t * math.sqrt(2 * counts @ (scales / (1 - 2 * t * scales)) ** 2)
    return float(log_ndtr(-w - math.log(v / w) / w))


def log_f_tail(ratio: float, above: float, below: float) -> float:
    """ln P(F > ratio). Where that underflows, χ² at the same likelihood ratio stands in."""
    from scipy.special import fdtrc

    if (tail := float(fdtrc(above, below, ratio))) > 0:
        return math.log(tail)
    return log_tail(below * math.log1p(above * ratio / below), above)
