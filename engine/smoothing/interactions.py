"""Candidates among pairs and triples of predictors, from scans of the residuals."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, islice

import numpy as np

from engine.runtime.arrays import Floats, Ints
from engine.runtime.threads import spread
from engine.smoothing.axes import Axis
from engine.smoothing.design import tally
from engine.smoothing.evidence import Candidate
from engine.smoothing.newton import Fit
from engine.smoothing.scan import QUADRANT_VARIANCE, Sides, score_pairs, sides_of
from engine.smoothing.terms import Shape, Side, Term, smooth_side, split_side

_SMOOTH_VARIANCE = 0.02
_QUADRANT_PENALTY = 4.0  # for the choice of the two splits
_TRIPLE_PENALTY = 1.0
_STEPS_PER_TABLE = 3_000  # as many rows take as long
_STEPS_OF_PAIRS, _STEPS_OF_TRIPLES = 3_000_000_000, 600_000_000
_MOST_TRIPLES = 2_600
_PAIRS_RESCANNED = 300
_SHORTLIST = 10
LEAST_ROUGH_LOG_ODDS = -7.0


class Interactions:
    """Scans all pairs once, and then the best again. Past a budget, only the first `axes` count."""

    def __init__(self, axes: Mapping[int, Axis], rows: int, contrasts: int) -> None:
        self._axes, self._steps = axes, (rows + _STEPS_PER_TABLE) * contrasts
        paired = _most_chosen(2, len(axes), _STEPS_OF_PAIRS // self._steps)
        self._sides = [smooth_side(*each, 2) for each in list(axes.items())[:paired]]
        self._splits = [_splits(side.axis, side.levels) for side in self._sides]
        self._packed = _packed(self._sides, self._splits)
        self._pairs = np.column_stack(np.triu_indices(paired, 1))

    def pairs(self, fit: Fit) -> Iterator[Candidate]:
        scores = self._scores(fit, self._packed, self._packed, self._pairs)
        pairs, number = self._pairs, math.comb(len(self._sides), 2)
        self._pairs = pairs[
            np.argsort(-scores[:, :2].max(axis=1), kind="stable")[:_PAIRS_RESCANNED]
        ]
        penalty = _penalty(fit, Shape.PAIR, number)
        smooth = (
            Term.of(Shape.PAIR, *(self._sides[each] for each in pairs[at]))
            for at in _best(scores[:, 0] - penalty)
        )
        yield from _new(fit, smooth, penalty)
        penalty = _penalty(fit, Shape.QUADRANTS, number) + _QUADRANT_PENALTY
        for at in _best(scores[:, 1] - penalty)[:_SHORTLIST]:
            (a, b), split = pairs[at], int(scores[at, 3])
            first, second = self._sides[a], self._sides[b]
            fixed = split_side(second.predictor, second.axis, self._splits[b][split][second.levels])
            fixed = _best_split(fit, first, fixed)
            term = Term.of(Shape.QUADRANTS, fixed, _best_split(fit, second, fixed))
            yield Candidate(term, QUADRANT_VARIANCE, penalty)

    def triples(self, fit: Fit) -> Iterator[Candidate]:
        affordable = min(_MOST_TRIPLES, _STEPS_OF_TRIPLES // self._steps)
        if (count := _most_chosen(3, len(self._axes), affordable)) < 3:
            return
        interacting = Counter(
            x for term in fit.terms if len(term.sides) > 1 for x in term.predictors
        )
        chosen = sorted(self._axes, key=lambda each: not interacting[each])[:count]
        sides = [smooth_side(each, self._axes[each], 3) for each in sorted(chosen)]
        singles, triples, scores = _packed(sides), [], []
        for a in range(count - 2):  # one at a time, so that few pairs' cells are held
            pairs = [Term.of(Shape.PAIR, sides[a], side) for side in sides[a + 1 : -1]]
            cells, bases = [x.cells(fit.rows) for x in pairs], [x.basis for x in pairs]
            others = np.array(list(combinations(range(a + 1, count), 2)))
            packed = sides_of(cells, bases, [np.zeros((0, len(basis))) for basis in bases])
            scores.append(self._scores(fit, packed, singles, others - [a + 1, 0])[:, 0])
            triples += [(a, b, c) for b, c in others.tolist()]
        penalty = _penalty(fit, Shape.TRIPLE, len(triples)) + _TRIPLE_PENALTY
        best = _best(np.concatenate(scores) - penalty)
        yield from _new(
            fit, (Term.of(Shape.TRIPLE, *(sides[x] for x in triples[at])) for at in best), penalty
        )

    def _scores(self, fit: Fit, left: Sides, right: Sides, pairs: Ints) -> Floats:
        def score(span: Sequence[int]) -> Floats:
            some = np.ascontiguousarray(pairs[span[0] : span[-1] + 1])
            return score_pairs(left, right, some, fit.slopes.by_sums, fit.slopes.information)

        return np.vstack(list(spread(score, range(len(pairs)), self._steps // 4)))


def _most_chosen(order: int, available: int, affordable: int) -> int:
    """The most predictors whose pairs or triples can all be scanned."""
    sizes = range(min(order, available), available + 1)
    return max(size for size in sizes if math.comb(size, order) <= max(affordable, 1))


def _packed(sides: Sequence[Side], splits: Sequence[Floats] = ()) -> Sides:
    splits = splits or [np.zeros((0, len(side.basis))) for side in sides]
    return sides_of([side.cells for side in sides], [side.basis for side in sides], splits)


def _splits(axis: Axis, levels: Ints) -> Floats:
    """The levels up to each ordered one, each other level alone, and last all of them."""
    count = int(levels.max()) + 1
    ordered = int(levels[axis.ordered - 1]) + 1 if axis.ordered else 0
    splits = np.eye(count)
    splits[:ordered, :ordered] = np.tri(ordered)
    return np.vstack([splits[: count - (ordered == count or count == 2)], np.ones(count)])


def _best_split(fit: Fit, side: Side, other: Side) -> Side:
    """Split a predictor, at its finest, so as to make the best quadrants with another's split."""
    axis, states = side.axis, len(side.levels)
    splits = _splits(axis, np.arange(states))[:-1]
    gains = np.zeros(len(splits))
    for half in (other.cells, 1 - other.cells):
        for contrast in zip(fit.slopes.by_sums, fit.slopes.information, strict=True):
            slopes, information = (tally(axis.codes, half * each, states) for each in contrast)
            for part in (splits, 1 - splits):
                gains += (part @ slopes) ** 2 / (part @ information + 1 / QUADRANT_VARIANCE)
    return split_side(side.predictor, axis, splits[np.argmax(gains)])


def _penalty(fit: Fit, shape: Shape, number: int) -> float:
    """The log odds against any one of so many, which fall as more of them prove real."""
    return math.log(number / (1 + sum(term.shape == shape for term in fit.terms)) + 1)


def _best(log_odds: Floats) -> list[int]:
    hopeful = np.flatnonzero(log_odds > LEAST_ROUGH_LOG_ODDS)
    best: list[int] = hopeful[np.argsort(-log_odds[hopeful], kind="stable")].tolist()
    return best


def _new(fit: Fit, terms: Iterator[Term], penalty: float) -> Iterator[Candidate]:
    """The first few smooth terms that the model lacks."""
    present = {(term.shape, term.predictors) for term in fit.terms}
    new = (term for term in terms if (term.shape, term.predictors) not in present)
    return (Candidate(term, _SMOOTH_VARIANCE, penalty) for term in islice(new, _SHORTLIST))
