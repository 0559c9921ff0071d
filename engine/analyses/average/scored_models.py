"""The running total of the models scored. Only those near the best are built and kept."""

import math
from collections.abc import Callable, Sequence
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from engine.analyses.posterior.options import WindowOptions
from engine.analyses.posterior.window import check_size
from engine.runtime.arrays import Flags, Floats

_BETTER = 1e-9
_NEGLIGIBLE = 60  # in BIC, past the window: under 1e-13 of the best model's probability


class Entry(NamedTuple):
    """A scored model. `level` is that at which a search met it, or None."""

    model: Any
    entropy: float
    df: int
    level: int | None


class ScoredModels:
    """The models near the best. BIC is relative to it, since a vast DF would swallow the gaps."""

    def __init__(self, sample_size: float, options: WindowOptions) -> None:
        self._per_bit, self._per_df = 2 * sample_size * math.log(2), math.log(sample_size)
        self._options = options
        self._best: tuple[float, int] | None = None
        self.entries: list[Entry] = []
        self.scored = 0
        self.mass = 0.0  # of all those scored, with the best one's as 1

    def gaps(self, entropies: Floats, dfs: Sequence[int]) -> Floats:
        """BIC, less the best so far."""
        entropy, df = self._best or (float(entropies[0]), dfs[0])
        added = np.array([each - df for each in dfs], np.float64)
        gaps: Floats = self._per_bit * (entropies - entropy) + self._per_df * added
        return gaps

    def wants(self, entropy_bounds: Floats, dfs: Sequence[int]) -> Flags:
        """Which models could lie in the window, given lower bounds on their entropies."""
        return self.gaps(entropy_bounds, dfs) < self._options.reach

    def could_add_mass(self, entropy_bounds: Floats, dfs: Sequence[int]) -> Flags:
        """Which models could have more than negligible probability, given the same bounds."""
        return self.gaps(entropy_bounds, dfs) < self._options.reach + _NEGLIGIBLE

    def scores(self) -> Floats:
        """Each entry's BIC, less the best."""
        return self.gaps(np.array([e.entropy for e in self.entries]), [e.df for e in self.entries])

    def add(
        self, entropies: Floats, dfs: Sequence[int], model: Callable[[int], Any], level: int | None
    ) -> None:
        """Count models that are new, and make those that lie in the window so far."""
        if not len(dfs):
            return
        self._best = before = self._best or (float(entropies[0]), dfs[0])
        while (gaps := self.gaps(entropies, dfs)).min() < -_BETTER:
            at = int(gaps.argmin())
            self._best = float(entropies[at]), dfs[at]
            self.mass *= math.exp(gaps[at] / 2)
        self.scored += len(dfs)
        self.mass += float(np.exp(-gaps / 2).sum())
        if self._best != before and self.entries:
            near = (self.scores() < self._options.reach).tolist()
            self.entries = list(compress(self.entries, near))
        inside = np.flatnonzero(gaps < self._options.reach).tolist()
        # A better model may yet come, and shut most of these out.
        check_size((len(self.entries) + len(inside)) // 2, self._options)
        self.entries += [Entry(model(at), float(entropies[at]), dfs[at], level) for at in inside]
