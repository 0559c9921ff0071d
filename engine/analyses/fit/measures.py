"""A fitted model's measures against the top and the bottom (Zwick 2004, Kybernetes 33)."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from engine.loglinear.chi_square import likelihood_ratio, log_tail

_LARGEST_DF = 10**307


class Divergences(NamedTuple):
    """A fit's entropy, and Pearson's X² for one case against the data and against the bottom."""

    entropy: float
    from_top: float
    from_bottom: float
    converged: bool


@dataclass(frozen=True)
class ReferenceTest:
    """Likelihood-ratio and Pearson chi-square between the model and a reference.

    With function values only `ddf` is given. `x2` is None where it is too large for a float.
    Under a design there are no p-values.
    """

    ddf: int
    lr: float | None = None
    lr_alpha: float | None = None
    x2: float | None = None
    x2_alpha: float | None = None


@dataclass(frozen=True)
class ModelFit:
    """A model's measures; docs/fit.md defines each.

    `information` is in percent. `bottom` is None if the model doesn't contain the bottom model.
    The last four need a DV, the two of the test need test rows, and an AUC needs two states.
    """

    name: str
    df: int
    loops: bool
    h: float
    information: float
    transmission: float
    top: ReferenceTest
    bottom: ReferenceTest | None
    pct_correct: float | None = None
    pct_correct_test: float | None = None
    auc: float | None = None
    auc_test: float | None = None


def reference_test(
    ddf: int, bits: float, pearson: float, size: float | None, with_p: bool
) -> ReferenceTest:
    """The chi-square tests, from the difference in entropy (`bits`) and X²/N (`pearson`)."""
    if size is None:
        return ReferenceTest(ddf)
    lr = likelihood_ratio(without_noise(bits), size) if ddf else 0.0
    x2 = size * without_noise(pearson) if ddf else 0.0
    if not with_p:
        return ReferenceTest(ddf, lr, x2=x2 if math.isfinite(x2) else None)
    if not math.isfinite(x2):
        return ReferenceTest(ddf, lr, _alpha(lr, ddf))
    return ReferenceTest(ddf, lr, _alpha(lr, ddf), x2, _alpha(x2, ddf))


def without_noise(difference: float) -> float:
    """A difference, or 0 if it is negative or mere rounding, so that an exact fit shows as 0."""
    return 0.0 if difference < 1e-13 else difference


def _alpha(statistic: float, ddf: int) -> float:
    return math.exp(log_tail(statistic, min(ddf, _LARGEST_DF)))
