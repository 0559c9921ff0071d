"""A predictor as the smoothed model sees it: up to 250 states, of which the first are ordered."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.runtime.arrays import Bytes, Floats, Ints

MOST_STATES = 250  # a cell of any table is named by one byte
FINE_BINS = 128
_SHARE_OF_SCALE = 0.4  # in a value's position; the rest is its rank
_TAIL = 0.002  # the share of the cases at each end that can't stretch the scale
_FARTHEST = 4.0  # standard deviations, likewise


@dataclass(frozen=True, eq=False)
class Axis:
    """Each row's state, and the cases in each state.

    The first states are ordered, and have `values`. The others, such as a gap, are not.
    """

    codes: Bytes
    sizes: Floats
    values: Floats

    @property
    def ordered(self) -> int:
        return len(self.values)

    @cached_property
    def scores(self) -> Floats:
        return standard_scores(self.values, self.sizes[: self.ordered])

    @cached_property
    def positions(self) -> Floats:
        return positions(self.scores, self.sizes[: self.ordered])

    def levels(self, most_ordered: int, most_others: int) -> Ints:
        """Merge the states into fewer levels: the ordered with their neighbours, and the rarest."""
        ordered = merged(self.positions, most_ordered)
        others = pooled(self.sizes[self.ordered :], most_others)
        return np.append(ordered, others + ordered.max(initial=-1) + 1)


def standard_scores(values: Floats, sizes: Floats) -> Floats:
    """Ascending values in standard deviations from their mean, with outliers drawn in."""
    if len(values) < 2:
        return np.zeros(len(values))
    shares = sizes / sizes.sum()
    low, high = values[np.searchsorted(np.cumsum(shares), [_TAIL, 1 - _TAIL])]
    scaled = np.clip(values, low, high) if low < high else values
    scaled = scaled / np.abs(scaled).max()  # so that no square overflows
    scaled -= shares @ scaled
    scores: Floats = scaled / (math.sqrt(shares @ scaled**2) or 1)
    return scores.clip(-_FARTHEST, _FARTHEST)


def positions(scores: Floats, sizes: Floats) -> Floats:
    """Place ascending scores between 0 and 1, mostly by rank.

    Ranks alone would squeeze a long tail into one bin, and the scale alone all the rest.
    """
    if len(scores) < 2:
        return np.zeros(len(scores))
    ranks = (np.cumsum(sizes) - sizes / 2) / sizes.sum()
    scale = (scores - scores[0]) / (scores[-1] - scores[0] or 1)
    placed: Floats = _SHARE_OF_SCALE * scale + (1 - _SHARE_OF_SCALE) * ranks
    return placed


def merged(placed: Floats, most: int) -> Ints:
    """Number the bins of equal width that these ascending positions fall in."""
    if len(placed) <= most:
        return np.arange(len(placed))
    # The nudge keeps rounding from deciding the bin of a position that is on an edge.
    bins = np.minimum(placed * most + 1e-9, most - 1).astype(np.int64)
    return np.cumsum(np.diff(bins, prepend=bins[0]) > 0)


def pooled(sizes: Floats, most: int) -> Ints:
    """Number the commonest states in their order, and give all the others the last number."""
    if len(sizes) <= most:
        return np.arange(len(sizes))
    numbers = np.full(len(sizes), most - 1)
    numbers[np.sort(np.argsort(-sizes, kind="stable")[: most - 1])] = np.arange(most - 1)
    return numbers


def means_by(groups: Ints, values: Floats, sizes: Floats) -> Floats:
    means: Floats = np.bincount(groups, sizes * values) / np.bincount(groups, sizes)
    return means
