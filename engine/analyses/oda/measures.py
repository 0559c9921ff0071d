"""The measures of a confusion table, as exact fractions (Yarnold and Soltysik 2005)."""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple


class Confusion(NamedTuple):
    """Cases by actual class (rows) and predicted class (columns). Measures are in percent."""

    counts: Sequence[Sequence[int]]

    @property
    def cases(self) -> int:
        return sum(map(sum, self.counts))

    @property
    def sensitivities(self) -> list[Fraction | None]:
        return _hit_rates(self.counts)

    @property
    def predictive_values(self) -> list[Fraction | None]:
        """Each class's share of right predictions, or None if it is never predicted."""
        return _hit_rates(list(zip(*self.counts, strict=True)))

    @property
    def accuracy(self) -> float:
        return 100 * sum(row[at] for at, row in enumerate(self.counts)) / self.cases

    @property
    def ess(self) -> Fraction:
        return effect_strength(self.sensitivities)

    @property
    def esp(self) -> Fraction:
        return effect_strength(self.predictive_values)


def effect_strength(rates: Sequence[Fraction | None]) -> Fraction:
    """The mean of the classes' rates, rescaled so that chance is 0 and perfection 100."""
    return (sum(filter(None, rates), Fraction()) - 100) / (len(rates) - 1)


def strength_in_words(ess: Fraction) -> str:
    return "weak" if ess < 25 else "moderate" if ess < 50 else "strong"


def _hit_rates(rows: Sequence[Sequence[int]]) -> list[Fraction | None]:
    return [Fraction(100 * row[at], sum(row)) if sum(row) else None for at, row in enumerate(rows)]
