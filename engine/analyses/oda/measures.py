"""The measures of a confusion table, as exact fractions (Yarnold and Soltysik 2005)."""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple


class Confusion(NamedTuple):
    """Rows are the actual classes, and columns the predicted ones. Measures are in percent."""

    counts: Sequence[Sequence[int]]

    @property
    def cases(self) -> int:
        return sum(map(sum, self.counts))

    @property
    def sensitivities(self) -> list[Fraction | None]:
        return _hit_rates(self.counts)

    @property
    def predictive_values(self) -> list[Fraction | None]:
        """None for a class that is never predicted."""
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
    """Their mean, on a scale from 0 for chance to 100."""
    return (sum(filter(None, rates), Fraction()) - 100) / (len(rates) - 1)


def strength_in_words(ess: Fraction) -> str:
    return "weak" if ess < 25 else "moderate" if ess < 50 else "strong"


def _hit_rates(rows: Sequence[Sequence[int]]) -> list[Fraction | None]:
    return [Fraction(100 * row[at], sum(row)) if sum(row) else None for at, row in enumerate(rows)]
