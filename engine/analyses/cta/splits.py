"""The attributes that may split a node. Each set of cases is fitted once, however it is reached."""

import hashlib
import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from engine.analyses.cta.options import CtaOptions
from engine.analyses.oda.attributes import Attribute, Sample
from engine.analyses.oda.kernels.pruning import meets, sidak
from engine.analyses.oda.unioda import Significance, Testing, UniOda
from engine.errors import TooLargeError, shorten
from engine.runtime import limits
from engine.runtime.arrays import Ints


@dataclass(frozen=True, eq=False)
class Split:
    attribute: Attribute
    fit: UniOda
    testing: Testing
    surely_enough: float

    @property
    def significance(self) -> Significance:
        # Not a cached_property, which before Python 3.12 holds one lock for all instances.
        if "_significance" not in vars(self):
            vars(self)["_significance"] = self.fit.significance(self.testing)
        cached: Significance = vars(self)["_significance"]
        return cached

    @property
    def p(self) -> float:
        """The split's p, or a bound on it that meets every limit and is far quicker to find.

        The bound is Hoeffding's (1963, JASA 58, theorem 4), summed over all the rules.
        """
        rows, sizes = len(self.fit.table), list(map(sum, self.fit.confusion.counts))
        rules = math.log(2 * rows) if self.attribute.ordered else rows * math.log(2)
        bound = math.exp(min(0.0, rules - 2 * (self.fit.excess / sum(sizes)) ** 2 / min(sizes)))
        return bound if bound < self.surely_enough else self.significance.p

    def sides(self, rows: Ints) -> list[Ints]:
        """The rows that it gives to each class. Those that lack the attribute go to neither."""
        codes = self.attribute.codes[rows]
        rows, values = rows[codes >= 0], self.attribute.values[codes[codes >= 0]]
        classes = self.fit.rule[np.searchsorted(self.fit.values, values)]
        return [rows[classes == side] for side in (0, 1)]


class Splitter:
    def __init__(self, sample: Sample, options: CtaOptions) -> None:
        self._sample, self._options = sample, options
        self._surely_enough = sidak(float(options.alpha), 2**limits.TREE_DEPTH)
        self._best: dict[bytes, Split | None] = {}

    def best(self, rows: Ints) -> Split | None:
        if (key := hashlib.blake2b(rows.tobytes(), digest_size=16).digest()) not in self._best:
            self._best[key] = next(self.eligible(rows), None)
        return self._best[key]

    def eligible(self, rows: Ints) -> Iterator[Split]:
        """Yield the splits that qualify, by falling ESS and then in the columns' order."""
        sample, options = self._sample, self._options
        useful = [(x, fit) for x, fit in sample.fits(rows) if fit.excess > 0]
        for attribute, fit in sorted(useful, key=lambda each: -each[1].confusion.ess):
            split = Split(attribute, fit, sample.testing(options), self._surely_enough)
            if (
                min(map(sum, zip(*fit.confusion.counts, strict=True))) >= options.min_leaf
                and meets(split.p, float(options.alpha))
                and (not options.stable or _is_stable(split))
            ):
                yield split


def _is_stable(split: Split) -> bool:
    if not (left_out := split.fit.leaving_one_out()):
        raise TooLargeError(
            f"{shorten(split.attribute.name)} has too many values to leave one out. Round it.",
            option="stable",
        )
    return left_out.ess == split.fit.confusion.ess
