"""The attributes that may split a node. Each set of cases is fitted once, however it is reached."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.analyses.cta import kernels
from engine.analyses.cta.options import CtaOptions
from engine.analyses.oda.attributes import Attribute, Sample
from engine.analyses.oda.kernels.pruning import sidak
from engine.analyses.oda.unioda import Significance, UniOda, log_factorials
from engine.errors import TooLargeError, shorten
from engine.runtime import limits
from engine.runtime.arrays import Ints

_STEPS_PER_NODE, _STEPS_PER_ATTRIBUTE, _STEPS_PER_DRAW = 70_000, 300, 50


@dataclass(frozen=True, eq=False)
class Split:
    """A `rule` for the `table` of the attribute's codes that are `present`.

    `p` may be only a bound, if that meets every limit.
    """

    attribute: Attribute
    demands: kernels.Demands
    p: float
    present: Ints
    table: Ints
    rule: Ints

    @cached_property
    def fit(self) -> UniOda:
        fit = UniOda.of(self.attribute.values[self.present], self.table, self.attribute.ordered)
        assert fit
        return fit

    @cached_property
    def significance(self) -> Significance:
        return Significance(*kernels.significance(self.table, self.attribute.ordered, self.demands))

    def sides(self, rows: Ints) -> tuple[Ints, Ints]:
        return kernels.branches(self.attribute.codes, self.present, self.rule, rows)


class Splitter:
    def __init__(self, sample: Sample, options: CtaOptions) -> None:
        self._attributes, self._stable = sample.attributes, options.stable
        self._cases = kernels.Cases(
            np.array([x.codes for x in sample.attributes], np.int32).reshape(-1, len(sample.truth)),
            np.array([len(x.values) for x in sample.attributes], np.int64),
            np.array([x.ordered for x in sample.attributes], bool),
            sample.truth,
            sample.weights,
        )
        self._demands = kernels.Demands(
            alpha := float(options.alpha),
            sidak(alpha, 2**limits.TREE_DEPTH),
            int(options.min_leaf),
            int(options.shuffles),
            sample.data.seed % 2**63,
            log_factorials(),
            np.zeros(1, np.int64),
        )
        self._best: dict[bytes, Split | None] = {}
        self._steps: dict[bytes, int] = {}  # by node, since two threads may fit the same one

    @property
    def steps(self) -> int:
        """Roughly the steps of kernels' inner loops that the best splits have taken."""
        return sum(self._steps.values())

    def best(self, rows: Ints) -> Split | None:
        if (key := hashlib.blake2b(rows.tobytes(), digest_size=16).digest()) not in self._best:
            shuffled = np.zeros(1, np.int64)
            self._best[key] = next(self.eligible(rows, shuffled), None)
            counting = (len(rows) + _STEPS_PER_ATTRIBUTE) * len(self._attributes)
            self._steps[key] = _STEPS_PER_NODE + counting + _STEPS_PER_DRAW * int(shuffled[0])
        return self._best[key]

    def eligible(self, rows: Ints, shuffled: Ints | None = None) -> Iterator[Split]:
        """Yield the splits that qualify, by falling ESS and then in the columns' order."""
        untried, demands = kernels.by_strength(self._cases, rows), self._demands
        if shuffled is not None:
            demands = demands._replace(shuffled=shuffled)
        while True:
            place, p, present, table, rule = kernels.first_eligible(
                self._cases, rows, untried, demands
            )
            if place < 0:
                return
            split = Split(self._attributes[untried[place]], demands, p, present, table, rule)
            if not self._stable or _is_stable(split):
                yield split
            untried = untried[place + 1 :]


def _is_stable(split: Split) -> bool:
    if not (left_out := split.fit.leaving_one_out()):
        raise TooLargeError(
            f"{shorten(split.attribute.name)} has too many values to leave one out. Round it.",
            option="stable",
        )
    return left_out.ess == split.fit.confusion.ess
