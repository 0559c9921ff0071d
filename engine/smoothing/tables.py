"""A fitted model as one table for each set of predictors, with what is known of its errors."""

import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.linalg import solve_triangular

from engine.runtime.arrays import Floats, Ints
from engine.smoothing.axes import Axis
from engine.smoothing.design import crossed
from engine.smoothing.hessian import root_of
from engine.smoothing.newton import Fit
from engine.smoothing.terms import Side, Term, product

ERRORS = 200  # directions, in which the posterior's covariance is kept
_MOST_JOINT = 1_500  # coefficients whose covariance is found across the contrasts too
_ZERO = 1e-9


class FittedTable(NamedTuple):
    """A table over some predictors, whose states each have one of its `levels`.

    Its cells are `design` times the `coefficients`, which have a column for each contrast. Their
    posterior is those plus `errors` times a standard normal vector. `sizes` has each cell's cases.
    """

    predictors: tuple[int, ...]
    levels: list[Ints]
    sizes: Floats
    design: Floats
    coefficients: Floats
    errors: Floats


class _Piece(NamedTuple):
    """The part of a term that varies with just these of its sides."""

    term: Term
    sides: tuple[Side, ...]
    columns: Ints


def fitted_tables(fit: Fit, weights: Floats) -> list[FittedTable]:
    """The intercept, and then the tables.

    A table averages zero along each of its predictors, over that predictor's cases. What a pair's
    terms say of one predictor alone is thus in that one's table.
    """
    pieces: dict[tuple[int, ...], list[_Piece]] = defaultdict(list)
    for term, start in zip(fit.terms, fit.design.starts, strict=False):
        for count in range(len(term.sides) + 1):
            for sides in combinations(term.sides, count):
                if all(np.abs(x.means).max() > _ZERO for x in term.sides if x not in sides):
                    piece = _Piece(term, sides, start + np.arange(len(term.shapes)))
                    pieces[tuple(side.predictor for side in sides)].append(piece)
    errors = _errors(fit)
    return [_table(key, pieces[key], fit, errors, weights) for key in sorted(pieces)]


def _table(
    predictors: tuple[int, ...], pieces: list[_Piece], fit: Fit, errors: Floats, weights: Floats
) -> FittedTable:
    axes = [side.axis for side in pieces[0].sides]
    finest = [_finest(x, [piece.sides[at] for piece in pieces]) for at, x in enumerate(axes)]
    examples = {at: states for at, (_, states) in zip(predictors, finest, strict=True)}

    def basis(side: Side) -> Floats:
        if side.predictor not in examples:
            return side.means[None]
        centred: Floats = side.basis[side.levels[examples[side.predictor]]] - side.means
        return centred

    design = np.hstack([product(list(map(basis, piece.term.sides))) for piece in pieces])
    cells = np.zeros(len(weights), np.int64)
    for axis, (levels, states) in zip(axes, finest, strict=True):
        cells = cells * len(states) + levels.take(axis.codes)
    sizes = np.asarray(np.bincount(cells, weights, len(design)), np.float64)
    columns = np.concatenate([piece.columns for piece in pieces])
    coefficients = fit.coefficients[:, columns].T
    return FittedTable(
        predictors, [x for x, _ in finest], sizes, design, coefficients, errors[columns]
    )


def _finest(axis: Axis, sides: Sequence[Side]) -> tuple[Ints, Ints]:
    """The levels that tell apart all that any of the sides does, and the first state of each."""
    is_ordered = (np.arange(len(axis.sizes)) < axis.ordered).tolist()
    keys, numbers = (
        zip(is_ordered, *(x.levels.tolist() for x in sides), strict=True),
        dict[object, int](),
    )
    levels = np.array([numbers.setdefault(key, len(numbers)) for key in keys])
    return levels, np.unique(levels, return_index=True)[1]


def _errors(fit: Fit) -> Floats:
    """A square root of the posterior's covariance, by coefficient, contrast and direction.

    It is exact for up to ERRORS coefficients. Of more it is a random projection, which keeps each
    variance in expectation, and each standard error to within about 5%.
    """
    (contrasts, columns), size = fit.coefficients.shape, fit.coefficients.size
    normal = np.eye(min(size, ERRORS))
    if size > ERRORS:
        signs = np.random.default_rng(0).integers(2, size=(size, ERRORS)) * 2 - 1
        normal = signs / math.sqrt(ERRORS)
    if contrasts > 1 and size <= _MOST_JOINT:
        root = root_of(_joint_hessian(fit), np.tile(fit.priors.variances, contrasts))
        errors = _solved(root, normal).reshape(contrasts, columns, -1)
    else:
        errors = normal.reshape(contrasts, columns, -1)
        for panel in fit.hessian(drift=0.02).panels:
            for own, root in zip(errors, panel.roots, strict=True):
                own[panel.columns] = _solved(root, own[panel.columns])
    return errors.transpose(1, 0, 2)


def _solved(root: Floats, normal: Floats) -> Floats:
    solved: Floats = solve_triangular(root, normal, trans="T", lower=True, check_finite=False)
    return solved


def _joint_hessian(fit: Fit) -> Floats:
    contrasts, blocks = range(len(fit.sums)), {}
    for first, unit in enumerate(np.eye(len(contrasts))):
        information = fit.slopes.curvature(unit[:, None].repeat(fit.rows, axis=1), fit.own)[0]
        for second in contrasts[: first + 1]:
            block = crossed(fit.design, fit.design, information[second])
            blocks[first, second] = blocks[second, first] = block
    return np.block([[blocks[first, second] for second in contrasts] for first in contrasts])
