"""Exact one-sided tests, as natural logarithms, so that no p is too small."""

import math

from engine.runtime.compiled import kernel

_NEGLIGIBLE = 1e-17


@kernel
def log_fisher(s: int, c: int, r: int, n: int) -> float:
    """Fisher's exact test: ln P(at least s of c cases are among r, of n)."""
    if s <= max(0, c + r - n):
        return 0.0
    total = term = 1.0
    if float(s) * n > float(c) * r:
        for i in range(s, min(c, r)):
            term *= float(c - i) * (r - i) / (float(i + 1) * (n - c - r + i + 1))
            total += term
            if term < _NEGLIGIBLE * total:
                break
        return min(0.0, _log_hypergeometric(s, c, r, n) + math.log(total))
    for i in range(s - 1, max(0, c + r - n), -1):
        term *= float(i) * (n - c - r + i) / (float(c - i + 1) * (r - i + 1))
        total += term
        if term < _NEGLIGIBLE * total:
            break
    return math.log1p(-math.exp(_log_hypergeometric(s - 1, c, r, n)) * total)


@kernel
def log_binomial_tail(k: int, n: int, q: float) -> float:
    """ln P(Binomial(n, q) ≥ k)."""
    if k <= 0 or q >= 1:
        return 0.0
    if q <= 0:
        return -math.inf
    total = term = 1.0
    if k > n * q:
        for i in range(k, n):
            term *= (n - i) * q / ((i + 1) * (1 - q))
            total += term
            if term < _NEGLIGIBLE * total:
                break
        return min(0.0, log_binomial(k, n, q, 1 - q) + math.log(total))
    for i in range(k - 1, 0, -1):
        term *= i * (1 - q) / ((n - i + 1) * q)
        total += term
        if term < _NEGLIGIBLE * total:
            break
    return math.log1p(-math.exp(log_binomial(k - 1, n, q, 1 - q)) * total)


@kernel
def log_choose(n: int, k: int) -> float:
    """ln C(n, k), to about 1e-15 × n ln n, which will do for a bound."""
    return math.lgamma(n + 1.0) - math.lgamma(k + 1.0) - math.lgamma(n - k + 1.0)


@kernel
def _log_hypergeometric(s: int, c: int, r: int, n: int) -> float:
    c, r = min(c, r), max(c, r)  # so that a rule and its converse get the very same digits
    q, rest = c / n, (n - c) / n
    within, outside = log_binomial(s, r, q, rest), log_binomial(c - s, n - r, q, rest)
    return within + outside - log_binomial(c, n, q, rest)


@kernel
def log_binomial(k: int, n: int, q: float, rest: float) -> float:
    """ln P(Binomial(n, q) = k), by the saddle point, accurate for huge n. `rest` is 1 − q.

    Loader (2000), Fast and accurate computation of binomial probabilities.
    """
    if k == 0 or k == n:
        base, other = (rest, q) if k == 0 else (q, rest)
        return n * (math.log1p(-other) if other < 0.5 else math.log(base)) if n else 0.0
    errors = _stirling_error(n) - _stirling_error(k) - _stirling_error(n - k)
    deviance = _deviance(k, n * q) + _deviance(n - k, n * rest)
    return errors - deviance - math.log(2 * math.pi * k * ((n - k) / n)) / 2


@kernel
def _stirling_error(n: int) -> float:
    if n < 16:
        return math.lgamma(n + 1.0) - (n + 0.5) * math.log(n) + n - math.log(2 * math.pi) / 2
    x = 1 / (float(n) * n)
    return (1 / 12 - x * (1 / 360 - x * (1 / 1260 - x * (1 / 1680 - x / 1188)))) / n


@kernel
def _deviance(k: int, mean: float) -> float:
    """k ln(k/mean) + mean − k, without cancellation."""
    if abs(k - mean) >= 0.1 * (k + mean):
        return k * math.log(k / mean) + mean - k
    ratio = (k - mean) / (k + mean)
    total, term = (k - mean) * ratio, 2 * k * ratio
    for odd in range(3, 21, 2):
        term *= ratio * ratio
        total += term / odd
    return total
