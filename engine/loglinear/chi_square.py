"""The upper tail of chi-square, as a logarithm so that the smallest tails stay in order."""

import math

NO_EVIDENCE = 1e-7
_SMALLEST_TRUSTED = 1e-280


def log_tail(statistic: float, df: float) -> float:
    """ln P(X > statistic), taken as 0 if there are no degrees of freedom or no evidence."""
    from scipy.special import gammaincc  # slow to import, and not every command needs it

    if df == 0 or statistic < NO_EVIDENCE:
        return 0.0
    a, x = df / 2, statistic / 2
    tail = float(gammaincc(a, x))
    if tail > _SMALLEST_TRUSTED:
        return math.log(tail)
    # Legendre's continued fraction for Γ(a, x) (DLMF 8.9.2), evaluated backwards. This far into
    # the tail, x − a is over 30 standard deviations, so a few dozen terms give full precision.
    fraction = 0.0
    for n in range(60, 0, -1):
        fraction = n * (a - n) / (x - a + 2 * n + 1 + fraction)
    return a * math.log(x) - x - math.lgamma(a) - math.log(x - a + 1 + fraction)


def likelihood_ratio(bits: float, size: float) -> float:
    """G² for a difference of entropies, in a sample of this size."""
    return 2 * size * math.log(2) * bits
