"""The measures of a model, from its entropy and degrees of freedom (Zwick 2004, Kybernetes 33)."""

import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from engine.errors import TooLargeError
from engine.loglinear.chi_square import likelihood_ratio, log_tail
from engine.runtime import limits
from engine.runtime.arrays import Floats

_NO_RANGE = 1e-12  # bits
_DF_IN_FLOATS = 10_000  # rounding then stays a thousand times below a tie


@dataclass(frozen=True)
class Scale:
    """What every model of a search is measured against."""

    sample_size: float
    bottom_entropy: float
    bottom_df: int
    top_entropy: float
    reference_entropy: float
    reference_df: int

    def check_df(self, df: int) -> None:
        if max(df, self.reference_df) - self.bottom_df > 10**limits.DF_DIGITS:
            raise TooLargeError(
                f"Models near the top have over 10^{limits.DF_DIGITS} degrees of freedom. Search "
                "up from the bottom, with the bottom as reference, or skip some variables."
            )

    def gain(self, entropy: float) -> float:
        """G, the likelihood-ratio statistic; negative when the reference lies above."""
        return self.statistic(self.reference_entropy - entropy)

    def statistic(self, bits: float) -> float:
        return likelihood_ratio(bits, self.sample_size)

    def penalty(self, criterion: str) -> float:
        return 2.0 if criterion == "aic" else math.log(self.sample_size)

    def criterion(self, criterion: str, entropy: float, df: int) -> Fraction | float:
        """dAIC or dBIC. A fraction where a huge DF would swallow a difference in G."""
        added, penalty = df - self.reference_df, self.penalty(criterion)
        if abs(added) <= _DF_IN_FLOATS:
            return float(self.gain(entropy) - added * penalty)
        return Fraction(self.gain(entropy)) - added * Fraction(penalty)

    def log_alpha(self, entropy: float, df: int) -> float:
        return log_tail(abs(self.gain(entropy)), abs(df - self.reference_df))

    def information(self, entropy: float) -> float:
        captured = share(self.bottom_entropy - entropy, self.bottom_entropy - self.top_entropy)
        return min(1.0, max(0.0, captured))

    def exactly(self, measure: str, entropy: float, df: int) -> Fraction | float:
        """The value by which models are compared."""
        if measure in ("bic", "aic"):
            return self.criterion(measure, entropy, df)
        return self.log_alpha(entropy, df) if measure == "alpha" else self.information(entropy)

    def roughly(self, measure: str, entropies: Floats, added: Floats) -> Floats:
        """`exactly` for many models, to within rounding. `added` is DF less the reference's."""
        gains = self.statistic(1) * (self.reference_entropy - entropies)
        if measure in ("bic", "aic"):
            return gains - added * self.penalty(measure)
        if measure == "alpha":
            return np.array(list(map(log_tail, np.abs(gains).tolist(), np.abs(added).tolist())))
        per_bit = share(1, self.bottom_entropy - self.top_entropy)
        return np.clip((self.bottom_entropy - entropies) * per_bit, 0, 1)


def share(part: float, whole: float) -> float:
    return part / whole if whole >= _NO_RANGE else 0.0
