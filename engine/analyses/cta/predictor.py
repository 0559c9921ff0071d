"""A tree as a Predictor."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from engine.prediction.predictor import Forecast, Inputs
from engine.runtime.arrays import Flags


class Test(NamedTuple):
    """A condition on one variable: `low` < its number ≤ `high`, or its state is among `codes`."""

    variable: str
    low: float | None
    high: float | None
    codes: list[int] | None

    def passed(self, cases: Inputs) -> Flags:
        if self.codes is not None:
            return np.isin(cases.codes[self.variable], self.codes)
        numbers = cases.columns[self.variable].numbers.values
        low = -np.inf if self.low is None else self.low
        return (numbers > low) & (numbers <= (np.inf if self.high is None else self.high))


class TreeNode(NamedTuple):
    """The tests that lead to it, its training cases in each class, and its class."""

    tests: list[Test]
    counts: list[float]
    predicts: int


@dataclass(frozen=True, eq=False)
class Tree:
    """A classification tree: its `leaves` by stage, and the `sizes` of the training classes.

    `inner` has the nodes between the root and the leaves.
    """

    leaves: Sequence[TreeNode]
    inner: Sequence[TreeNode]
    sizes: Sequence[float]
    kind = "tree"

    @property
    def name(self) -> str:
        leaves = len(self.leaves)
        return f"a tree of {leaves:,} leaves" if leaves > 1 else "no tree, but one leaf"

    @property
    def variables(self) -> list[str]:
        return list(dict.fromkeys(test.variable for leaf in self.leaves for test in leaf.tests))

    @property
    def favoured(self) -> list[str]:
        return self.variables

    def predict(self, cases: Inputs) -> Forecast:
        """Send each case down the tree. One that a split can't place stops there, with no stage."""
        root = TreeNode([], list(self.sizes), int(np.argmax(self.sizes)))
        nodes = [*self.leaves, *sorted(self.inner, key=lambda node: -len(node.tests)), root]
        places = np.full(cases.rows, -1)
        for place, node in enumerate(nodes):
            passed = [test.passed(cases) for test in node.tests]
            places[np.logical_and.reduce([places < 0, *passed])] = place
        counts = np.array([node.counts for node in nodes], np.float64)[places]
        sizes, at_leaf = counts.sum(axis=1), places < len(self.leaves)
        determined = places < len(nodes) - 1
        return Forecast(
            counts / sizes[:, None],
            sizes * at_leaf,
            determined,
            determined & ~at_leaf,
            states=np.array([node.predicts for node in nodes])[places],
            stages=np.where(at_leaf, places + 1.0, np.nan),
        )

    def as_dict(self) -> dict[str, Any]:
        def written(nodes: Sequence[TreeNode]) -> list[dict[str, Any]]:
            return [x._asdict() | {"tests": [test._asdict() for test in x.tests]} for x in nodes]

        sizes = list(self.sizes)
        return {"leaves": written(self.leaves), "inner": written(self.inner), "sizes": sizes}

    @classmethod
    def of(cls, stored: dict[str, Any]) -> Self:
        leaves, sizes = list(map(_node, stored["leaves"])), _counts(stored["sizes"])
        inner = list(map(_node, stored["inner"])) if "inner" in stored else _above(leaves, sizes)
        return cls(leaves, inner, sizes)


def _node(stored: dict[str, Any]) -> TreeNode:
    tests = [Test(**test) for test in stored["tests"]]
    return TreeNode(tests, _counts(stored["counts"]), {0: 0, 1: 1}[stored["predicts"]])


def _above(leaves: list[TreeNode], sizes: list[float]) -> list[TreeNode]:
    """The inner nodes as the sums of their leaves, for a file that has only those."""
    paths = {repr(x.tests[:n]): x.tests[:n] for x in leaves for n in range(1, len(x.tests))}
    nodes = []
    for tests in paths.values():
        counts = np.sum([x.counts for x in leaves if x.tests[: len(tests)] == tests], axis=0)
        predicts = int(np.argmax(counts / np.maximum(sizes, 1)))
        nodes.append(TreeNode(tests, counts.tolist(), predicts))
    return nodes


def _counts(stored: Any) -> list[float]:
    first, second = map(float, stored)
    if not (min(first, second) >= 0 and 0 < first + second < np.inf):
        raise ValueError("These are not counts.")
    return [first, second]
