"""Candidates among pairs and triples of predictors, from scans of the residuals."""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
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
_STEPS_OF_PAIRS, _STEPS_OF_TRIPLES = 3_000_000_000, 400_000_000
_MOST_TRIPLES = 2_600
_PAIRS_RESCANNED = 300
_PAIRS_AT_ONCE = 16  # whose cells are held, in a scan of triples
_SHORTLIST = 10
LEAST_ROUGH_LOG_ODDS = -7.0


class Interactions:
    """Scans all pairs once, and then the best again. Past a budget, only the first `axes` count."""

    def __init__(self, axes: Mapping[int, Axis], rows: int, contrasts: int) -> None:
        self._steps = (rows + _STEPS_PER_TABLE) * contrasts
        paired = _most_chosen(2, len(axes), _STEPS_OF_PAIRS // self._steps)
        self._sides = [smooth_side(*each, 2) for each in list(axes.items())[:paired]]
        self._splits = [_splits(side.axis, side.levels) for side in self._sides]
        self._packed = _packed(self._sides, self._splits)
        self._pairs = np.column_stack(np.triu_indices(paired, 1))
        self._triples_scanned, self._extended = 0, set[tuple[int, ...]]()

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
        """At first all triples of the strongest, and later each pair found with any third."""
        if len(self._sides) < 3 or not (thirds := self._thirds(fit)):
            return
        sides, singles = self._coarse
        pairs, scores = list(thirds), []
        for start in range(0, len(pairs), _PAIRS_AT_ONCE):
            some = pairs[start : start + _PAIRS_AT_ONCE]
            terms = [Term.of(Shape.PAIR, sides[a], sides[b]) for a, b in some]
            packed = sides_of([x.cells(fit.rows) for x in terms], [x.basis for x in terms])
            wanted = np.array([(at, c) for at, pair in enumerate(some) for c in thirds[pair]])
            scores.append(self._scores(fit, packed, singles, wanted)[:, 0])
        triples = [(*pair, c) for pair in pairs for c in thirds[pair]]
        self._triples_scanned += len(triples)
        penalty = _penalty(fit, Shape.TRIPLE, self._triples_scanned) + _TRIPLE_PENALTY
        best = dict.fromkeys(
            frozenset(triples[at]) for at in _best(np.concatenate(scores) - penalty)
        )
        yield from _new(
            fit, (Term.of(Shape.TRIPLE, *(sides[x] for x in own)) for own in best), penalty
        )

    def _thirds(self, fit: Fit) -> dict[tuple[int, int], list[int]]:
        """The triples to scan, as the third sides for each pair of sides."""
        count, affordable = len(self._sides), _STEPS_OF_TRIPLES // self._steps
        if not self._triples_scanned:
            top = _most_chosen(3, count, min(_MOST_TRIPLES, affordable))
            return {(a, b): list(range(b + 1, top)) for a, b in combinations(range(top - 1), 2)}
        place = {side.predictor: at for at, side in enumerate(self._sides)}
        found = (x.predictors for x in fit.terms if len(x.sides) == 2)
        new = [pair for pair in dict.fromkeys(found) if pair not in self._extended]
        self._extended.update(chosen := new[: affordable // count])
        pairs = [(place[a], place[b]) for a, b in chosen]
        return {pair: [c for c in range(count) if c not in pair] for pair in pairs}

    @cached_property
    def _coarse(self) -> tuple[list[Side], Sides]:
        sides = [smooth_side(side.predictor, side.axis, 3) for side in self._sides]
        return sides, _packed(sides)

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
