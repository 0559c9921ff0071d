"""A tree as a Rule."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from engine.analyses.cta.result import Condition, TreeResult
from engine.analyses.predicting.rule import Answer, Inputs
from engine.arrays import Flags
from engine.data.dataset import MISSING


class Test(NamedTuple):
    """A case's number is above `low` and up to `high`. Or its state's code is among the `codes`."""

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


class Leaf(NamedTuple):
    tests: list[Test]
    counts: list[float]
    predicts: int


@dataclass(frozen=True, eq=False)
class Tree:
    """The `leaves` are in order of stage. `sizes` has the training cases in each class."""

    leaves: Sequence[Leaf]
    sizes: Sequence[float]
    kind = "tree"

    @classmethod
    def grown(cls, result: TreeResult) -> Self:
        leaves = [
            Leaf(list(map(_test, path)), list(node.counts), node.predicts)
            for node, path in map(result.places.__getitem__, result.stages)
        ]
        return cls(leaves, result.grown.tree.counts)

    @property
    def name(self) -> str:
        return (
            f"a tree of {len(self.leaves):,} leaves" if self.leaves[1:] else "no tree, but one leaf"
        )

    @property
    def variables(self) -> list[str]:
        return list(dict.fromkeys(test.variable for leaf in self.leaves for test in leaf.tests))

    @property
    def favoured(self) -> list[str]:
        return self.variables

    def predict(self, cases: Inputs) -> Answer:
        """A case that reaches no leaf has no stage, and gets the larger class."""
        places = np.full(cases.rows, -1)
        for place, leaf in enumerate(self.leaves):
            passed = [test.passed(cases) for test in leaf.tests]
            places[np.logical_and.reduce([places < 0, *passed])] = place
        counts = np.array([*(leaf.counts for leaf in self.leaves), self.sizes], np.float64)[places]
        predicted = np.array([*(leaf.predicts for leaf in self.leaves), np.argmax(self.sizes)])
        classes = predicted[places]
        sizes, found = counts.sum(axis=1), places >= 0
        stages = np.where(found, places + 1.0, np.nan)
        return Answer(counts / sizes[:, None], sizes * found, found, states=classes, stages=stages)

    def as_dict(self) -> dict[str, Any]:
        leaves = [
            leaf._asdict() | {"tests": [test._asdict() for test in leaf.tests]}
            for leaf in self.leaves
        ]
        return {"leaves": leaves, "sizes": list(self.sizes)}

    @classmethod
    def of(cls, stored: dict[str, Any]) -> Self:
        leaves = [
            Leaf(
                [Test(**test) for test in own["tests"]],
                _counts(own["counts"]),
                {0: 0, 1: 1}[own["predicts"]],
            )
            for own in stored["leaves"]
        ]
        return cls(leaves, _counts(stored["sizes"]))


def _test(condition: Condition) -> Test:
    attribute, low, high, values = condition
    if not attribute.states:
        return Test(attribute.name, low, high, None)
    if attribute.ordered:
        known = (code for code, state in enumerate(attribute.states) if state != MISSING)
        values = tuple(
            code for code in known if (code <= high if high is not None else code > (low or 0))
        )
    return Test(attribute.name, None, None, list(map(int, values)))


def _counts(stored: Any) -> list[float]:
    first, second = map(float, stored)
    if not (min(first, second) >= 0 and 0 < first + second < np.inf):
        raise ValueError("These are not counts.")
    return [first, second]
