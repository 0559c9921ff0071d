"""A tree that was grown, with its paths and stages."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

from engine.analyses import follow_ups
from engine.analyses.cta.growth import Grown, Subtree
from engine.analyses.cta.options import CtaOptions
from engine.analyses.cta.predictor import Test, Tree, TreeNode
from engine.analyses.cta.splits import Split
from engine.analyses.follow_ups import FollowUp, FollowUps, ModelOffer
from engine.analyses.oda.attributes import Attribute, Sample
from engine.analyses.results import LearnedResult
from engine.data.dataset import MISSING


class Condition(NamedTuple):
    """One side of a split: the attribute is above `low` and up to `high`, or among `values`."""

    attribute: Attribute
    low: float | None = None
    high: float | None = None
    values: tuple[float, ...] = ()

    @classmethod
    def of(cls, split: Split, side: int) -> "Condition":
        attribute, fit = split.attribute, split.fit
        if not attribute.ordered:
            return cls(attribute, values=tuple(fit.values[fit.rule == side].tolist()))
        (cut,) = fit.cuts
        return cls(attribute, high=cut) if fit.rule[0] == side else cls(attribute, low=cut)

    def after(self, earlier: "Condition") -> "Condition":
        """Join this to an earlier condition on the same attribute, which it can only narrow."""
        low = earlier.low if self.low is None else self.low
        high = earlier.high if self.high is None else self.high
        return Condition(self.attribute, low, high, self.values)

    def __str__(self) -> str:
        attribute, low, high, values = self
        return attribute.among(values) if values else attribute.within(low, high)


class Place(NamedTuple):
    node: Subtree
    path: tuple[Condition, ...]

    @property
    def conditions(self) -> list[str]:
        """The path in words, with the conditions on one attribute joined."""
        joined: dict[str, Condition] = {}
        for step in self.path:
            joined[step.attribute.name] = step.after(joined.get(step.attribute.name, step))
        return list(map(str, joined.values()))


@dataclass(frozen=True, eq=False)
class TreeResult(LearnedResult):
    sample: Sample
    options: CtaOptions
    grown: Grown

    @property
    def complete(self) -> bool:
        return self.grown.done == self.grown.roots or self.grown.cut_short

    @cached_property
    def places(self) -> list[Place]:
        """The nodes in preorder, each with the path that leads to it."""
        return list(_places(self.grown.tree, ()))

    @cached_property
    def stages(self) -> dict[int, int]:
        """For each leaf's place, its rank by rising share of the event."""
        leaves = [at for at, place in enumerate(self.places) if not place.node.split]
        leaves.sort(key=lambda at: self.share(self.places[at].node))
        return {at: stage for stage, at in enumerate(leaves, 1)}

    def share(self, node: Subtree) -> Fraction:
        return Fraction(node.counts[self.sample.event], sum(node.counts))

    def learned_by(self) -> tuple[str, CtaOptions]:
        return "cta", self.options

    def predictor(self) -> Tree:
        nodes = [
            TreeNode(list(map(_test, path)), list(node.counts), node.predicts)
            for node, path in self.places
        ]
        inner = [node for at, node in enumerate(nodes) if at and at not in self.stages]
        return Tree([nodes[at] for at in self.stages], inner, self.grown.tree.counts)

    def follow_ups(self) -> FollowUps:
        label, reason = "Test each attribute", "One at a time, with exact p-values."
        others = [FollowUp("fill in", label, reason, "oda"), follow_ups.SEARCH]
        if not self.complete:
            return FollowUps(others)
        procedure = self.procedure()
        steps = [follow_ups.cross_validate(procedure), *others, follow_ups.save_model(procedure)]
        return FollowUps(steps, model=ModelOffer.of(self.study, procedure, has_stages=True))


def _places(node: Subtree, path: tuple[Condition, ...]) -> Iterator[Place]:
    yield Place(node, path)
    for side, branch in enumerate(node.branches):
        assert node.split
        yield from _places(branch, (*path, Condition.of(node.split, side)))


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
