"""The beam search: propose each level's neighbours, score them, and keep the best."""

import math
from collections.abc import Callable
from itertools import islice

import numpy as np

from engine import limits
from engine.analyses.search.candidates import Candidates
from engine.analyses.search.measures import Scale
from engine.analyses.search.options import SearchOptions
from engine.analyses.search.plan import make_plan
from engine.analyses.search.ranking import TIE, Score, shortlist, tiers, tolerance
from engine.analyses.search.result import Entropies, Kept, Level, SearchResult
from engine.analyses.search.scoring import Fitted, scorer_for
from engine.arrays import Floats
from engine.data.dataset import Dataset
from engine.errors import TooLargeError
from engine.fitting.chi_square import log_tail
from engine.fitting.margins import Margins
from engine.lattice.freedom import degrees_of_freedom
from engine.lattice.names import model_name
from engine.progress import OnProgress, Progress, unwatched


def search(
    data: Dataset, options: SearchOptions, on_progress: OnProgress = unwatched
) -> SearchResult:
    beam = _Beam(data, options, on_progress)
    while len(beam.levels) < beam.plan.levels and beam.kept:
        beam.advance()
    return beam.result(complete=True)


class _Beam:
    def __init__(self, data: Dataset, options: SearchOptions, on_progress: OnProgress) -> None:
        self.data, self.options, self.on_progress = data, options, on_progress
        self.plan = plan = make_plan(data, options)
        self.system = system = plan.system
        self.steps = plan.steps()
        margins = Margins(data, system)
        self.scorer = scorer_for(data, plan, self.steps, margins)

        ends = list(dict.fromkeys([system.bottom, plan.start, plan.reference]))
        fitted = dict(zip(ends, self.scorer.fit(ends), strict=True))
        self.entropies = Entropies(
            data=margins.entropy(system.free | system.outcome),
            ivs=margins.entropy(system.free) if system.directed else 0.0,
            dv=margins.entropy(system.outcome),
        )
        self.scale = Scale(
            sample_size=margins.total,
            bottom_entropy=fitted[system.bottom].entropy,
            bottom_df=degrees_of_freedom(system, system.bottom),
            top_entropy=self.entropies.data - self.entropies.ivs,
            reference_entropy=fitted[plan.reference].entropy,
            reference_df=degrees_of_freedom(system, plan.reference),
        )
        start, df = fitted[plan.start], degrees_of_freedom(system, plan.start)
        self._check_dfs([df])
        self.start = Kept(plan.start, 0, start.entropy, df, start.hits, None, 0.0, True)
        self.kept, self.fitted = [self.start], [start]
        self.levels: list[Level] = []
        self.best = self.start

    def advance(self) -> None:
        level = len(self.levels) + 1
        announce = self._announcer(level)
        announce(0, 1)
        candidates = Candidates(self.steps, [parent.model for parent in self.kept], level)
        dfs = [
            parent.df + change
            for parent, moves in zip(self.kept, candidates.moves, strict=True)
            for change in self.steps.df_changes(parent.model, moves)
        ]
        kept: list[Kept] = []
        if dfs:
            self._check_dfs(dfs)
            scores = self._score(candidates, announce)
            chosen = self._choose(candidates, scores, dfs)
            models = [candidates.model(number) for number in chosen]
            self.fitted = self.scorer.keep(models, scores[chosen].tolist())
            for number, fitted in zip(chosen, self.fitted, strict=True):
                parents = [self.kept[place] for place in candidates.keep(number)]
                kept.append(self._linked(fitted, dfs[number], parents))
        self.kept = kept
        self.levels.append(Level(len(candidates), tuple(kept)))

    def result(self, complete: bool) -> SearchResult:
        return SearchResult(
            data=self.data,
            options=self.options,
            plan=self.plan,
            entropies=self.entropies,
            scale=self.scale,
            start=self.start,
            levels=tuple(self.levels),
            unconverged=frozenset(self.scorer.unconverged),
            complete=complete,
        )

    def _score(self, candidates: Candidates, announce: Callable[[int, int], None]) -> Floats:
        batches, done = [], 0
        for parent, moves in zip(self.fitted, candidates.moves, strict=True):
            for batch in self.scorer.score(parent, moves) if moves else ():
                batches.append(batch)
                done += len(batch)
                announce(done, len(candidates))
        return np.concatenate(batches)

    def _announcer(self, level: int) -> Callable[[int, int], None]:
        """A function that reports so many of so many models as tried in this level."""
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
        return model_name(self.system, self.best.model, self.options.inverse_notation)

    def _choose(self, candidates: Candidates, scores: Floats, dfs: list[int]) -> list[int]:
        """The numbers of the best candidates, in order. Only those that tie are given names."""
        measure, width, within = self.plan.sort_by, self.plan.width, tolerance(self.plan.sort_by)
        sign = 1 if self.plan.prefer_larger else -1
        rough = scores if measure == "pct-correct" else self.scale.roughly(measure, scores, dfs)

        def exact(number: int) -> Score:
            if measure in ("bic", "aic"):
                return sign * self.scale.criterion(measure, scores[number], dfs[number])
            return sign * float(rough[number])

        def by_name(tied: list[int]) -> list[int]:
            if len(tied) == 1:
                return tied
            return sorted(
                tied, key=lambda number: model_name(self.system, candidates.model(number))
            )

        ranked = tiers(shortlist(sign * rough, width, within), exact, within)
        return list(
            islice((number for tied in ranked for number in by_name(tied)), min(width, len(dfs)))
        )

    def _linked(self, fitted: Fitted, df: int, parents: list[Kept]) -> Kept:
        """Give a model its progenitor, and its asterisk if a justified step leads from one."""
        log_p = {
            parent: log_tail(
                abs(self.scale.statistic(parent.entropy - fitted.entropy)), abs(parent.df - df)
            )
            for parent in parents
        }
        threshold, up = math.log(self.plan.alpha_threshold), self.plan.up
        earning = [p for p in parents if p.asterisk and (log_p[p] < threshold) == up]
        progenitor = next(tiers(earning or parents, lambda p: -log_p[p] if up else log_p[p], TIE))[
            0
        ]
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

    def _check_dfs(self, dfs: list[int]) -> None:
        if max(max(dfs), self.scale.reference_df) - self.scale.bottom_df > 10**limits.DF_DIGITS:
            raise TooLargeError(
                f"Models near the top have over 10^{limits.DF_DIGITS} degrees of freedom. Search "
                "up from the bottom, with the bottom as reference, or skip some variables."
            )
