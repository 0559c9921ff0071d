"""Making each predictor an Axis, and remembering how, so that new cases can be placed on it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from engine.data.columns import number_in
from engine.data.dataset import Variable
from engine.data.ordering import scores_of
from engine.data.study import Study
from engine.runtime import limits
from engine.runtime.arrays import Codes, Floats, Ints
from engine.smoothing.axes import (
    FINE_BINS,
    MOST_STATES,
    Axis,
    means_by,
    merged,
    pooled,
    positions,
    standard_scores,
)


@dataclass(frozen=True, eq=False)
class Scale:
    """How a variable's values became the states of its `axis`.

    `states` has the axis's state for each of the variable's. A number's are its bins, by the
    `cuts`, and then any gap. Each bin has the mean of its values, and is `exact` if they are equal.
    """

    variable: Variable
    axis: Axis
    states: Ints
    cuts: Floats | None = None
    means: Floats | None = None
    exact: bool = False


class FineBins(NamedTuple):
    """Each row's bin, with gaps after the last. They are `exact` if each holds one value."""

    codes: Ints
    cuts: Floats
    means: Floats
    exact: bool


def scale_of(study: Study, place: int) -> Scale:
    data, variable = study.view, study.view.variables[place]
    weights = data.training.weights
    if variable.name not in data.numbers:
        return _of_states(study, variable, data.training.codes[place], weights)
    codes, cuts, means, exact = fine_bins(data.numbers[variable.name], weights)
    sizes = np.asarray(np.bincount(codes, weights), np.float64)
    axis = Axis(codes.astype(np.uint8), sizes, means if len(means) > 2 else means[:0])
    states = np.arange(len(sizes)) if len(means) else np.array([-1, 0])
    return Scale(variable, axis, states, cuts, means, exact)


def fine_bins(values: Floats, weights: Floats, most: int = FINE_BINS) -> FineBins:
    """Cut numbers into bins that are nearly equal in position."""
    distinct, places = np.unique(values, return_inverse=True)
    known = len(distinct) - int(np.isnan(distinct[-1]))
    distinct, sizes = distinct[:known], np.bincount(places, weights)[:known].astype(np.float64)
    if not known:
        return FineBins(places, distinct, distinct, True)
    bins = merged(positions(standard_scores(distinct, sizes), sizes), most)
    if known > limits.MOST_STATES_UNBINNED:
        bins = _thickened(np.bincount(bins, sizes).tolist())[bins]
    last = np.flatnonzero(np.diff(bins))
    cuts = np.array(list(map(_round_between, distinct[last].tolist(), distinct[last + 1].tolist())))
    exact = len(cuts) + 1 == known
    means = distinct if exact else means_by(bins, distinct, sizes / sizes.sum())
    return FineBins(np.append(bins, bins[-1] + 1)[places], cuts, means, exact)


def _thickened(sizes: list[float]) -> Ints:
    """Merge neighbouring bins until none is so thin that it gives a case's value away."""
    bins, current, held, left = [], 0, 0.0, sum(sizes)
    for size in sizes:
        if min(held, left) > limits.FEW_CASES - 1e-6:
            current, held = current + 1, 0.0
        bins.append(current)
        held, left = held + size, left - size
    return np.array(bins)


def _round_between(low: float, high: float) -> float:
    """A number with few digits near the middle of two, and at least the lower."""
    middle, slack = low / 2 + high / 2, high / 4 - low / 4
    rounded = (float(f"{middle:.{digits}e}") for digits in range(16))
    return next((x for x in rounded if abs(x - middle) < slack and low <= x < high), low)


def _of_states(study: Study, variable: Variable, codes: Codes, weights: Floats) -> Scale:
    # Numbers are here only if they were asked for as categories.
    is_listed = not np.isnan(number_in(variable.states[-1])) or variable.cardinality > FINE_BINS
    steps = [] if is_listed else list(scores_of(study, variable))
    order = [*steps, *(at for at in range(variable.cardinality) if at not in steps)]
    sizes, states = (
        np.bincount(codes, weights)[order].astype(np.float64),
        np.empty(len(order), np.int64),
    )
    others = pooled(sizes[len(steps) :], MOST_STATES - len(steps))
    states[order] = np.append(np.arange(len(steps)), len(steps) + others)
    sizes = np.asarray(np.bincount(states[order], sizes), np.float64)
    axis = Axis(states.astype(np.uint8)[codes], sizes, np.arange(len(steps), dtype=np.float64))
    return Scale(variable, axis, states)
