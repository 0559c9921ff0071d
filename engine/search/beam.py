"""The beam search: from level to level, keep the best neighbours and link them to their parents."""

import math
from collections.abc import Callable, Collection, Sequence
from typing import Any, NamedTuple, Protocol

from engine.analyses.description import Entropies
from engine.analyses.search.options import SearchOptions
from engine.analyses.search.plan import SearchPlan
from engine.analyses.search.result import Kept, Level, SearchResult
from engine.data.dataset import Dataset
from engine.errors import TooLargeError
from engine.loglinear.chi_square import log_tail
from engine.loglinear.margins import Margins
from engine.runtime import limits
from engine.runtime.arrays import Flags, Floats
from engine.runtime.progress import OnProgress, Progress, unwatched
from engine.search.measures import Scale
from engine.search.ranking import TIE, tiers
from engine.search.scoring import Fitted

Announce = Callable[[int, int], None]
"""Reports so many of so many models as tried in this level."""


class Chosen(NamedTuple):
    fitted: Fitted[Any]
    df: int
    parents: list[int]  # their places in the level before


class Walker(Protocol):
    """What differs between variable-based and state-based models."""

    @property
    def unconverged(self) -> Collection[Any]: ...

    def fit(self, models: list[Any]) -> list[Fitted[Any]]: ...

    def step(
        self, scale: Scale, parents: list[Kept], level: int, announce: Announce
    ) -> tuple[int, list[Chosen]]:
        """The number of new models, and the best of them in order."""


class Observer(Protocol):
    """Is shown each candidate that gets an entropy, and can ask for more than the beam needs."""

    def wants(self, floors: Floats, dfs: Sequence[int]) -> Flags:
        """Which to fit, of candidates whose entropies are at least these."""

    def see(
        self, entropies: Floats | None, dfs: Sequence[int], model: Callable[[int], Any], level: int
    ) -> None:
        """`model` makes the one at a place. A search by percent correct has no entropies."""


def run_beam(
    data: Dataset,
    options: SearchOptions,
    plan: SearchPlan,
    margins: Margins,
    walker: Walker,
    on_progress: OnProgress,
) -> SearchResult:
    beam = _Beam(data, options, plan, margins, walker, on_progress)
    while len(beam.levels) < plan.levels and beam.kept:
        beam.advance()
    return beam.result(complete=True)


def check_dfs(scale: Scale, dfs: list[int]) -> None:
    if max(max(dfs), scale.reference_df) - scale.bottom_df > 10**limits.DF_DIGITS:
        raise TooLargeError(
            f"Models near the top have over 10^{limits.DF_DIGITS} degrees of freedom. Search "
            "up from the bottom, with the bottom as reference, or skip some variables."
        )


class _Beam:
    def __init__(
        self,
        data: Dataset,
        options: SearchOptions,
        plan: SearchPlan,
        margins: Margins,
        walker: Walker,
        on_progress: OnProgress,
    ) -> None:
        self.data, self.options, self.plan = data, options, plan
        self.walker, self.on_progress = walker, on_progress
        family = plan.family
        ends = list(dict.fromkeys([family.bottom, plan.start, plan.reference]))
        fitted = dict(zip(ends, walker.fit(ends), strict=True))
        self.entropies = Entropies.of(margins)
        self.scale = Scale(
            sample_size=margins.total,
            bottom_entropy=fitted[family.bottom].entropy,
            bottom_df=family.df(family.bottom),
            top_entropy=self.entropies.data - self.entropies.ivs,
            reference_entropy=fitted[plan.reference].entropy,
            reference_df=family.df(plan.reference),
        )
        start, df = fitted[plan.start], family.df(plan.start)
        check_dfs(self.scale, [df])
        self.start = Kept(plan.start, 0, start.entropy, df, start.hits, None, 0.0, True)
        self.kept = [self.start]
        self.levels: list[Level] = []
        self.best = self.start

    def advance(self) -> None:
        level = len(self.levels) + 1
        announce = self._announcer(level)
        announce(0, 1)
        count, chosen = self.walker.step(self.scale, self.kept, level, announce)
        self.kept = [
            self._linked(fitted, df, [self.kept[place] for place in parents])
            for fitted, df, parents in chosen
        ]
        self.levels.append(Level(count, tuple(self.kept)))

    def result(self, complete: bool) -> SearchResult:
        return SearchResult(
            data=self.data,
            options=self.options,
            plan=self.plan,
            entropies=self.entropies,
            scale=self.scale,
            start=self.start,
            levels=tuple(self.levels),
            unconverged=frozenset(self.walker.unconverged),
            complete=complete,
        )

    def _announcer(self, level: int) -> Announce:
        so_far = self.result(complete=False)
        finished, tried = so_far if self.levels else None, so_far.models_tried
        best = self._best_so_far() if self.on_progress is not unwatched else ""

        def announce(done: int, total: int) -> None:
            stage = f"Level {level} of {self.plan.levels}"
            facts = (("Models tried", f"{tried + done:,}"), ("Best so far", best))
            fraction = (level - 1 + done / total) / self.plan.levels
            self.on_progress(Progress(stage, fraction, facts, finished))

        return announce

    def _best_so_far(self) -> str:
        measure = "information" if self.data.function_values else "bic"
        self.best = max(
            [self.best, *self.kept],
            key=lambda kept: self.scale.exactly(measure, kept.entropy, kept.df),
        )
        return self.plan.family.name(self.best.model, self.options.inverse_notation)

    def _linked(self, fitted: Fitted[Any], df: int, parents: list[Kept]) -> Kept:
        """Give a model its progenitor, and its asterisk if a justified step leads from one."""
        log_p = {
            parent: log_tail(
                abs(self.scale.statistic(parent.entropy - fitted.entropy)), abs(parent.df - df)
            )
            for parent in parents
        }
        threshold, up = math.log(self.plan.alpha_threshold), self.plan.up
        earning = [p for p in parents if p.asterisk and (log_p[p] < threshold) == up]
        ranked = tiers(earning or parents, lambda p: -log_p[p] if up else log_p[p], TIE)
        progenitor = next(ranked)[0]
        return Kept(
            model=fitted.model,
            level=progenitor.level + 1,
            entropy=fitted.entropy,
            df=df,
            hits=fitted.hits,
            progenitor=progenitor,
            step_p=math.exp(log_p[progenitor]),
            asterisk=bool(earning),
        )
