"""Ordering models, with scores that are nearly equal taken as tied."""

from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from itertools import chain, islice
from typing import TypeVar

import numpy as np

from engine.runtime.arrays import Floats

Item = TypeVar("Item")
Score = Fraction | float

TIE = 1e-7
_INFORMATION_TIE = 1e-9


def tolerance(measure: str) -> float:
    return _INFORMATION_TIE if measure == "information" else TIE


def tiers(
    items: Iterable[Item], score: Callable[[Item], Score], within: float
) -> Iterator[list[Item]]:
    """The items by falling score, in groups that tie with their best, each in the order given."""
    ranked = sorted(
        ((score(item), place, item) for place, item in enumerate(items)), key=lambda each: -each[0]
    )
    start = 0
    for stop in range(1, len(ranked) + 1):
        if stop == len(ranked) or ranked[start][0] - ranked[stop][0] > within:
            yield [item for _, _, item in sorted(ranked[start:stop], key=lambda each: each[1])]
            start = stop


def first_few(
    items: Iterable[Item],
    count: int,
    score: Callable[[Item], Score],
    within: float,
    name: Callable[[Item], str],
) -> list[Item]:
    """The best, with ties in the order of their names. Only those that tie are given names."""
    listed = list(items)
    ranked = (sorted(t, key=name) if len(t) > 1 else t for t in tiers(listed, score, within))
    return list(islice(chain.from_iterable(ranked), min(count, len(listed))))


def shortlist(rough_scores: Floats, width: int, within: float) -> list[int]:
    """The places of all that could be among the best `width`, given ties and rounding."""
    least = cutoff(rough_scores, width, within, np.abs(rough_scores).max())
    places: list[int] = np.flatnonzero(rough_scores >= least).tolist()
    return places


def cutoff(rough_scores: Floats, width: int, within: float, largest: float) -> float:
    """Below this no score is among the best `width`. Rounding grows with the `largest` score."""
    if len(rough_scores) < width:
        return -np.inf
    return float(np.partition(rough_scores, -width)[-width] - 2 * within - 1e-14 * largest)
