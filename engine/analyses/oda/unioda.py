"""UniODA on one table: its rule, its p, and its accuracy when each case is left out."""

import math
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from typing import NamedTuple, Self

import numpy as np

from engine.analyses.oda.kernels.best_rule import Scoring, best_rule, class_weights, left_out
from engine.analyses.oda.kernels.exact import MOST_STEPS, TOO_COSTLY, exact_p
from engine.analyses.oda.kernels.shuffles import as_good
from engine.analyses.oda.measures import Confusion
from engine.analyses.oda.options import DEFAULT_SHUFFLES
from engine.data.dataset import DEFAULT_SEED
from engine.errors import TooLargeError
from engine.loglinear.exact_tests import log_binomial_tail
from engine.runtime import limits
from engine.runtime.arrays import Floats, Ints
from engine.runtime.threads import each, spread

SURE = 0.999
_SHUFFLES_AT_ONCE = 500
# A large table's shuffles stop once many were as good (Besag and Clifford 1991, Biometrika 78).
_CELLS_ALWAYS_SHUFFLED, _SHARE_AS_GOOD_TO_STOP = 40, 0.04
_CELLS_OF_LONG_RUN = 20_000_000
_LOGS_KEPT = 2**16
NO_HYPOTHESIS = np.empty(0, np.int64)


class Testing(NamedTuple):
    """How p is found. Shuffling stops once it is `SURE` on which side of any `target` p lies.

    A long run of shuffles also stops once p is as surely under any `limit` of significance.
    """

    seed: int = DEFAULT_SEED
    shuffles: int = DEFAULT_SHUFFLES
    monte_carlo: bool = False
    target: float | None = None
    limit: float | None = None
    on_shuffles: Callable[[int], None] | None = None


class Significance(NamedTuple):
    """A permutation p: `as_good` of the `shuffles` scored as well. An exact p has no shuffles."""

    p: float
    as_good: int = 0
    shuffles: int = 0

    def confidence(self, level: float) -> float:
        """The confidence that p < level, which is 1 − BinomialCDF(as_good; shuffles, level)."""
        if self.as_good == self.shuffles:
            return 0.0
        return math.exp(log_binomial_tail(self.as_good + 1, self.shuffles, float(level)))


@dataclass(frozen=True, eq=False)
class UniOda:
    """The optimal `rule` for a table of `values` by classes: the class that each row is given."""

    values: Floats
    table: Ints
    priors: bool
    scoring: Scoring
    rule: Ints

    @classmethod
    def of(
        cls,
        values: Floats,
        table: Ints,
        ordered: bool,
        priors: bool = True,
        fixed: Ints = NO_HYPOTHESIS,
    ) -> Self | None:
        """Find the best rule. None if a class has no case, or the values are too few for one."""
        sizes = table.sum(axis=0).tolist()
        if not all(sizes) or len(table) < (len(sizes) if ordered else 2):
            return None
        if ordered and (
            len(sizes) > limits.ORDERED_CLASSES
            or len(table) << len(sizes) > limits.TABLE_ENTRIES * 10
        ):
            raise TooLargeError(
                f"Cutting {len(table):,} values among {len(sizes)} classes is too much. The limits "
                f"are {limits.ORDERED_CLASSES} classes, and {limits.TABLE_ENTRIES * 10:,} for the "
                "values times 2 to the power of the classes."
            )
        scoring = Scoring(*class_weights(sizes, priors), ordered, fixed)
        return cls(values, table, priors, scoring, best_rule(table, scoring))

    @cached_property
    def confusion(self) -> Confusion:
        predicted = self.rule[:, None] == np.arange(self.table.shape[1])
        return Confusion((self.table.T @ predicted).tolist())

    @property
    def cuts(self) -> list[float]:
        """An ordered attribute's cutpoints. Each is midway between two values, in few digits."""
        cuts = []
        for at in np.flatnonzero(np.diff(self.rule)):
            low, high = self.values[at : at + 2].tolist()
            middles = (float(f"{low / 2 + high / 2:.14g}"), low / 2 + high / 2, low)
            cuts.append(next(middle for middle in middles if low <= middle < high))
        return cuts

    @property
    def order(self) -> list[int]:
        """The classes of an ordered attribute's intervals."""
        return list(dict.fromkeys(self.rule.tolist()))

    @property
    def excess(self) -> int:
        """The determinant of a two-class confusion table: ESS/100 times both classes' sizes."""
        (a, b), (c, d) = self.confusion.counts
        return a * d - b * c

    def significance(self, testing: Testing) -> Significance:
        exact = self.table.shape[1] == 2 and self.priors and not testing.monte_carlo
        p = self._exact_p() if exact else TOO_COSTLY
        return self._shuffled(testing) if p == TOO_COSTLY else Significance(p)

    def leaving_one_out(self) -> Confusion | None:
        """Classify each case by the rule found without it. None if that is too much work."""
        rows, width = self.table.shape
        steps = width + (rows * width << width if self.scoring.ordered else 0)
        if steps * np.count_nonzero(self.table) > limits.LEAVE_ONE_OUT_STEPS:
            return None
        sizes, counts = self.table.sum(axis=0), []
        for actual in range(width):
            one_fewer = (sizes - (np.arange(width) == actual)).tolist()
            weights, slack = class_weights(one_fewer, self.priors)
            scoring = self.scoring._replace(weights=weights, slack=slack)
            work = partial(self._left_out, scoring, best_rule(self.table, scoring), actual)
            counts.append(np.sum(list(spread(work, range(rows), steps)), axis=0).tolist())
        return Confusion(counts)

    def _left_out(self, scoring: Scoring, whole: Ints, actual: int, rows: Sequence[int]) -> Ints:
        return left_out(self.table, self.values, scoring, whole, actual, rows[0], rows[-1] + 1)

    def _exact_p(self) -> float:
        table, direction, (_, _, ordered, fixed) = self.table, 0, self.scoring
        if len(fixed) and ordered:
            direction = 1 if fixed[1] else -1
        elif len(fixed):
            table, direction = np.array(self.confusion.counts).T.copy(), 1
        return exact_p(table, self.excess, ordered, direction, MOST_STEPS)

    def _shuffled(self, testing: Testing) -> Significance:
        hits = [row[at] for at, row in enumerate(self.confusion.counts)]
        score, seed = int(self.scoring.weights @ hits), testing.seed % 2**63

        def batch(first: int) -> int:
            stop = min(first + _SHUFFLES_AT_ONCE, testing.shuffles)
            return as_good(self.table, self.scoring, score, log_factorials(), seed, first, stop)

        so_far = Significance(0.0)
        steps = _SHUFFLES_AT_ONCE * 50 * self.table.size
        with closing(each(batch, range(0, testing.shuffles, _SHUFFLES_AT_ONCE), steps)) as counts:
            for count in counts:
                good = so_far.as_good + count
                done = min(so_far.shuffles + _SHUFFLES_AT_ONCE, testing.shuffles)
                so_far = Significance(good / done, good, done)
                if testing.on_shuffles:
                    testing.on_shuffles(done)
                if testing.target and not 1 - SURE < so_far.confidence(testing.target) < SURE:
                    break
                is_long = done * self.table.size > _CELLS_OF_LONG_RUN
                if is_long and testing.limit and so_far.confidence(testing.limit) >= SURE:
                    break
                is_costly = done * self.table.size > _CELLS_ALWAYS_SHUFFLED * testing.shuffles
                if is_costly and good >= _SHARE_AS_GOOD_TO_STOP * testing.shuffles:
                    break
        return so_far


@lru_cache(1)
def log_factorials() -> Floats:
    return np.array(list(map(math.lgamma, range(1, _LOGS_KEPT))))
