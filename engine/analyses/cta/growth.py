"""Growing, pruning and enumerating trees (Soltysik and Yarnold 2010, Optimal Data Analysis 1)."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import islice
from typing import NamedTuple

import numpy as np

from engine.analyses.cta.options import CtaOptions
from engine.analyses.cta.splits import Split, Splitter
from engine.analyses.oda.attributes import Sample
from engine.analyses.oda.kernels.pruning import best_pair, pruned
from engine.analyses.oda.measures import Confusion
from engine.runtime.arrays import Floats, Ints
from engine.runtime.threads import each

_STEPS_PER_VALUE = 200  # of one row and one attribute, in growing a branch
_STEPS_UNASKED, _LONG = 10_000_000_000, 20_000  # past so many rows, the allowance grows with them


class Subtree(NamedTuple):
    """A node, with its cases in each class, and all below it. Branch i predicts class i."""

    counts: tuple[int, ...]
    predicts: int
    split: Split | None = None
    branches: tuple["Subtree", ...] = ()

    @property
    def leaves(self) -> list["Subtree"]:
        if not self.split:
            return [self]
        return [leaf for branch in self.branches for leaf in branch.leaves]

    @property
    def confusion(self) -> Confusion:
        counts = [[0, 0], [0, 0]]
        for leaf in self.leaves:
            for actual, cases in enumerate(leaf.counts):
                counts[actual][leaf.predicts] += cases
        return Confusion(counts)


class Grown(NamedTuple):
    """The best tree under the roots `done`, which is a lone leaf if there is none.

    It is `cut_short` if the allowance of work ran out before the other roots.
    """

    tree: Subtree
    done: int
    roots: int
    cut_short: bool = False


class Grower:
    def __init__(self, sample: Sample, options: CtaOptions) -> None:
        self._sample, self._options, self._splitter = sample, options, Splitter(sample, options)
        self._pruning = float(options.alpha), bool(options.prune)

    def trees(self) -> Iterator[Grown]:
        """Yield the best tree after each root. Ties go to fewer leaves, then the stronger root."""
        rows, greedy = self._sample.rows, self._options.growth == "greedy"
        best = self._leaf(rows, int(np.argmax(self._leaf(rows, 0).counts)))
        roots = list(islice(self._splitter.eligible(rows), 1 if greedy else None))
        allowance = self._options.effort * _STEPS_UNASKED * max(1, len(rows) / _LONG)
        yield Grown(best, 0, len(roots))
        for done, root in enumerate(roots, 1):
            tree = self._pruned(
                self._greedy(rows, best.predicts, 0, root)
                if greedy
                else self._enumerated(root, best.predicts)
            )
            if tree.split and (not best.split or _merit(tree) > _merit(best)):
                best = tree
            cut_short = done < len(roots) and self._splitter.steps > allowance
            yield Grown(best, done, len(roots), cut_short)
            if cut_short:
                return

    def _enumerated(self, root: Split, predicts: int) -> Subtree:
        """The best tree under this root, trying a leaf and every eligible split on each side."""
        sides, deep = root.sides(self._sample.rows), self._options.max_depth > 1
        eligible = [self._splitter.eligible(rows) if deep else () for rows in sides]
        starts = [(side, split) for side in (0, 1) for split in eligible[side]]
        steps = _STEPS_PER_VALUE * len(self._sample.rows) * len(self._sample.attributes)
        choices = [[self._leaf(rows, side)] for side, rows in enumerate(sides)]
        for node in each(
            lambda start: self._greedy(sides[start[0]], start[0], 1, start[1]), starts, steps
        ):
            choices[node.predicts].append(node)
        top = self._leaf(self._sample.rows, predicts)._replace(split=root)
        firsts, seconds = (_end_to_end(trees) for trees in choices)
        first, second = best_pair(_as_rows(top), *firsts, *seconds, *self._pruning)
        return top._replace(branches=(choices[0][first], choices[1][second]))

    def _greedy(self, rows: Ints, predicts: int, depth: int, first: Split | None = None) -> Subtree:
        leaf = self._leaf(rows, predicts)
        may_split = depth != self._options.max_depth and all(leaf.counts)
        if not may_split or not (split := first or self._splitter.best(rows)):
            return leaf
        branches = (self._greedy(x, side, depth + 1) for side, x in enumerate(split.sides(rows)))
        return leaf._replace(split=split, branches=tuple(branches))

    def _leaf(self, rows: Ints, predicts: int) -> Subtree:
        counts = np.bincount(self._sample.truth[rows], self._sample.weights[rows], 2)
        return Subtree(tuple(map(int, counts)), predicts)

    def _pruned(self, tree: Subtree) -> Subtree:
        stays = iter(pruned(_as_rows(tree), *self._pruning)[0].tolist())

        def rebuilt(node: Subtree) -> Subtree:
            branches = tuple(map(rebuilt, node.branches))
            leaf = Subtree(node.counts, node.predicts)
            return node._replace(branches=branches) if next(stays) else leaf

        return rebuilt(tree)


def _merit(tree: Subtree) -> tuple[Fraction, int]:
    return tree.confusion.ess, -len(tree.leaves)


def _as_rows(tree: Subtree) -> Floats:
    """The tree for the pruning kernels: in postorder, each node's size, p and confusion counts."""
    rows: list[list[float]] = []

    def add(node: Subtree) -> None:
        start, (a, b) = len(rows), node.counts
        for branch in node.branches:
            add(branch)
        confusion = [0, a, 0, b] if node.predicts else [a, 0, b, 0]
        rows.append([len(rows) - start + 1, node.split.p if node.split else 0.0, *confusion])

    add(tree)
    return np.array(rows, np.float64)


def _end_to_end(trees: list[Subtree]) -> tuple[Floats, Ints]:
    parts = list(map(_as_rows, trees))
    return np.vstack(parts), np.cumsum([0, *map(len, parts)])
