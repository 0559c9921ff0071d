"""The ROC curve, and the area under it (Fawcett 2006, Pattern Recognition Letters 27)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from engine.runtime.arrays import Floats

_TIE = 1e-7  # in log-odds, so that the risks of a rare outcome stay apart


class Roc(NamedTuple):
    """From (0, 0), a point for each distinct risk: predict positive at that risk or more."""

    risks: Floats
    false_positive_rates: Floats
    sensitivities: Floats

    @property
    def area(self) -> float:
        return float(np.trapezoid(self.sensitivities, self.false_positive_rates))


def roc_curve(probabilities: Floats, counts: Floats, positive: int) -> Roc | None:
    """The ROC curve of cells' probabilities and counts, or None unless both states occur."""
    used = counts[:, :2].any(axis=1)
    probabilities, counts = probabilities[used], counts[used][:, [1 - positive, positive]]
    if not counts.any(axis=0).all():
        return None
    logs = np.log(np.maximum(probabilities, 1e-300))
    log_odds = logs[:, positive] - logs[:, 1 - positive]
    order = np.argsort(-log_odds, kind="stable")
    lasts = np.flatnonzero(np.diff(log_odds[order], append=-np.inf) < -_TIE)
    passed = np.vstack([[0, 0], np.cumsum(counts[order], axis=0)[lasts]])
    return Roc(probabilities[order[lasts], positive], *(passed / passed[-1]).T)


def mean_curve(curves: Sequence[Roc], weights: Sequence[float]) -> Roc:
    """The curves averaged vertically, so its area is the weighted mean of theirs. Risks are NaN."""
    if len(curves) == 1:
        return curves[0]
    # A curve can rise straight up, so each rate has a sensitivity on arriving and one on leaving.
    rates = np.unique(np.concatenate([curve.false_positive_rates for curve in curves]))
    sensitivities = np.zeros((len(rates), 2))
    for (_, xs, ys), weight in zip(curves, weights, strict=True):
        sensitivities[:, 0] += weight * np.interp(-rates, -xs[::-1], ys[::-1])
        sensitivities[:, 1] += weight * np.interp(rates, xs, ys)
    risks = np.full(sensitivities.size - 1, np.nan)
    return Roc(risks, rates.repeat(2), sensitivities.ravel() / sum(weights))
