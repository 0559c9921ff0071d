"""The terms of a smoothed model. Each is a small table, spanned by the columns of a basis.

A column's coefficient has a normal prior, whose variance it shares with the others of its `Shape`
in that term. Cosines whose sizes fall with their frequency are close to the principal components
of a random walk, so a few of them make a smooth curve (Solin and Särkkä 2020, Stat. Comput. 30).
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property, reduce

import numpy as np

from engine.runtime.arrays import Bytes, Floats, Ints
from engine.smoothing.axes import MOST_STATES, Axis, means_by

BINS, COSINES = 32, 8
_DECAY = 1.25
_CASES_PER_SQUARED_BIN, _MOST_BINS = 8, 64  # more cases afford more bins
MOST_LEVELS = {2: 15, 3: 6}  # on a side of a pair and of a triple
_ORDERED_LEVELS = {2: 12, 3: 4}
_COSINES_ON_A_SIDE = {2: 4, 3: 2}


class Shape(IntEnum):
    FREE = 0  # the intercept, and a group that is adjusted for
    TREND = 1
    CURVE = 2
    STATES = 3
    GAP = 4
    STEP = 5
    ROUGH = 6  # each fine bin departs from the curve by itself
    DETAIL = 7  # the trend within the curve's bins
    PAIR = 8
    QUADRANTS = 9
    TRIPLE = 10


@dataclass(frozen=True, eq=False)
class Side:
    """One predictor's part in a term: the level of each of its states, and a basis of those."""

    predictor: int
    axis: Axis
    levels: Ints
    basis: Floats

    @cached_property
    def cells(self) -> Bytes:
        return self.levels.astype(np.uint8).take(self.axis.codes)

    @property
    def means(self) -> Floats:
        """Each column's mean over the cases."""
        return self.axis.sizes @ self.basis[self.levels] / float(self.axis.sizes.sum())


@dataclass(frozen=True, eq=False)
class Term:
    """The product of its sides' bases. `shapes` has the Shape of each column."""

    sides: tuple[Side, ...]
    shapes: Ints

    @classmethod
    def of(cls, shape: Shape, *sides: Side) -> "Term":
        width = math.prod(side.basis.shape[1] for side in sides)
        in_order = sorted(sides, key=lambda side: side.predictor)
        return cls(tuple(in_order), np.full(width, shape.value))

    @property
    def predictors(self) -> tuple[int, ...]:
        return tuple(side.predictor for side in self.sides)

    @property
    def shape(self) -> Shape:
        return Shape(self.shapes[0])

    @cached_property
    def basis(self) -> Floats:
        return product([side.basis for side in self.sides])

    def cells(self, rows: int) -> Bytes:
        cells = np.zeros(rows, np.uint8)
        for side in self.sides:
            cells *= len(side.basis)
            cells += side.cells
        return cells


INTERCEPT = Term.of(Shape.FREE)


def product(bases: Sequence[Floats]) -> Floats:
    """The Kronecker product, in which the last basis varies fastest."""

    def times(left: Floats, right: Floats) -> Floats:
        return (left[:, None, :, None] * right[:, None]).reshape(len(left) * len(right), -1)

    return reduce(times, bases, np.ones((1, 1)))


def main_effect(predictor: int, axis: Axis, finely: bool = False) -> Term:
    """A trend and a curve across any ordered states, and an effect for each of the others.

    Neighbouring states share a bin, which is quicker, unless the same columns are given `finely`.
    """
    bins = min(max(BINS, math.isqrt(int(axis.sizes.sum() / _CASES_PER_SQUARED_BIN))), _MOST_BINS)
    levels = axis.levels(bins, MOST_STATES - axis.ordered)
    ordered, others = _counts(axis, levels)
    if not ordered:
        return Term.of(Shape.STATES, _centred(predictor, axis, levels, _indicators(others)))
    levels = np.arange(len(levels)) if finely else levels
    trend = _level_means(axis, levels, axis.scores)[:, None]
    curve = _cosines(axis, levels, min(COSINES, ordered - 2))
    basis = _beside(np.hstack([trend, curve]), others)
    shapes = np.repeat([Shape.TREND, Shape.CURVE, Shape.GAP], [1, curve.shape[1], others])
    return Term((_centred(predictor, axis, levels, basis),), shapes)


def smooth_side(predictor: int, axis: Axis, order: int) -> Side:
    """A predictor's side of a smooth pair or triple."""
    most_ordered = min(_ORDERED_LEVELS[order], axis.ordered)
    levels = axis.levels(most_ordered, MOST_LEVELS[order] - most_ordered)
    ordered, others = _counts(axis, levels)
    if not ordered:
        return _centred(predictor, axis, levels, _indicators(others))
    curve = _cosines(axis, levels, min(_COSINES_ON_A_SIDE[order], ordered - 1))
    return _centred(predictor, axis, levels, _beside(curve, others))


def split_side(predictor: int, axis: Axis, inside: Floats) -> Side:
    """A side of two levels: the states that are `inside`, as 1, and the rest."""
    return Side(predictor, axis, inside.astype(np.int64), np.eye(2))


def step(predictor: int, axis: Axis, inside: Floats) -> Term:
    side = _centred(predictor, axis, inside.astype(np.int64), np.array([[0.0], [1.0]]))
    return Term.of(Shape.STEP, side)


def own_effects(shape: Shape, predictor: int, axis: Axis) -> Term:
    """An effect for each state, whatever its neighbours have."""
    states = len(axis.sizes)
    return Term.of(shape, Side(predictor, axis, np.arange(states), np.eye(states)))


def detail(main: Side) -> Term:
    """What a main effect's trend loses by merging the fine bins."""
    axis, column = main.axis, np.zeros((len(main.levels), 1))
    merged = _level_means(axis, main.levels, axis.scores)[main.levels[: axis.ordered]]
    column[: axis.ordered, 0] = axis.scores - merged
    return Term.of(Shape.DETAIL, Side(main.predictor, axis, np.arange(len(column)), column))


def _counts(axis: Axis, levels: Ints) -> tuple[int, int]:
    """The numbers of ordered levels and of others."""
    ordered = int(levels[axis.ordered - 1]) + 1 if axis.ordered else 0
    return ordered, int(levels.max()) + 1 - ordered


def _level_means(axis: Axis, levels: Ints, values: Floats) -> Floats:
    return means_by(levels[: axis.ordered], values, axis.sizes[: axis.ordered])


def _cosines(axis: Axis, levels: Ints, count: int) -> Floats:
    frequencies = np.arange(1, count + 1)
    angles = np.pi * np.outer(_level_means(axis, levels, axis.positions), frequencies)
    columns: Floats = math.sqrt(2) * np.cos(angles) / frequencies**_DECAY
    return columns


def _indicators(states: int) -> Floats:
    """Two states need one column, which gives their difference the variance that two would."""
    return np.array([[0.0], [math.sqrt(2)]]) if states == 2 else np.eye(states)


def _beside(of_ordered: Floats, others: int) -> Floats:
    """Add a level and a column for each state that is not ordered."""
    levels, columns = of_ordered.shape
    basis = np.zeros((levels + others, columns + others))
    basis[:levels, :columns], basis[levels:, columns:] = of_ordered, np.eye(others)
    return basis


def _centred(predictor: int, axis: Axis, levels: Ints, basis: Floats) -> Side:
    return Side(predictor, axis, levels, basis - Side(predictor, axis, levels, basis).means)
