"""Model averaging, as an analysis and as a learner."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from engine.analyses.average import exploring
from engine.analyses.average.kept import WindowModels
from engine.analyses.average.lattices import Lattice
from engine.analyses.average.options import AverageOptions
from engine.analyses.average.plan import make_lattice, without_constants
from engine.analyses.average.predictor import Mixture
from engine.analyses.average.result import Average, Completion, Coverage
from engine.analyses.description import Entropies
from engine.analyses.search.result import SearchResult
from engine.data.dataset import Dataset
from engine.runtime.progress import OnProgress, Progress, unwatched
from engine.search.beam import run_beam
from engine.search.measures import Scale

_SHOWN_EARLY = 500  # models in the window; a report of more would hold up the search


def average(data: Dataset, options: AverageOptions, on_progress: OnProgress = unwatched) -> Average:
    run = _Run(data, options, on_progress)
    result = run.result(coverage := run.cover())
    if coverage.exhaustive:
        return result
    on_progress(
        Progress("Looking round the window", 0.95, finished=replace(result, complete=False))
    )
    edge = sum(exploring.has_new_neighbour(run.lattice, model) for model in result.kept.models)
    return replace(result, coverage=coverage._replace(open=edge))


def by_average(data: Dataset, options: AverageOptions) -> Mixture:
    run = _Run(data, options, unwatched)
    run.cover()
    return Mixture.averaged(run.data, run.kept())


class _Run:
    def __init__(self, data: Dataset, options: AverageOptions, on_progress: OnProgress) -> None:
        self.data, self._options, self._on_progress = without_constants(data), options, on_progress
        self.lattice: Lattice = make_lattice(self.data, options)
        self._entropies = Entropies.of(self.lattice.margins)
        bottom = self.lattice.plan.family.bottom
        entropy, df = float(self.lattice.entropies([bottom])[0]), self.lattice.df(bottom)
        top = self._entropies.data - self._entropies.ivs
        self._scale = Scale(self.lattice.margins.total, entropy, df, top, entropy, df)

    def cover(self) -> Coverage:
        if models := exploring.whole_class(self.lattice, self._options):
            return self._enumerated(models)
        coverage = self._searched()
        wanted = self._options.complete_window and not coverage.exhaustive
        return self._completed(coverage) if wanted else coverage

    def kept(self) -> WindowModels:
        return WindowModels.of(self.lattice.scored, self.lattice.plan.family, self._options)

    def result(self, coverage: Coverage, complete: bool = True) -> Average:
        lattice, kept = self.lattice, self.kept()
        slow = set(map(lattice.key, lattice.walker.unconverged))
        return Average(
            data=self.data,
            options=self._options,
            plan=lattice.plan,
            entropies=self._entropies,
            scale=self._scale,
            kept=kept,
            coverage=coverage,
            unconverged=[at for at, model in enumerate(kept.models) if lattice.key(model) in slow],
            complete=complete,
        )

    def _enumerated(self, models: list[Any]) -> Coverage:
        for done in exploring.score_all(self.lattice, models, self._options.reach):
            facts = (("Models tried", f"{done:,} of {len(models):,}"),)
            self._on_progress(Progress("Enumerating", done / len(models), facts))
        return Coverage(len(models), self.lattice.scored.scored, len(models), None)

    def _searched(self) -> Coverage:
        lattice, plan = self.lattice, self.lattice.plan
        shown: dict[int, Average] = {}

        def covered(search: SearchResult) -> Coverage:
            evaluated = search.models_tried - lattice.repeats
            levels = sum(level.new_models > 0 for level in search.levels)
            return Coverage(evaluated, lattice.scored.scored, lattice.size, levels)

        def relay(now: Progress) -> None:
            """A level's first news comes before any of its models reach the ledger."""
            if not isinstance(search := now.finished, SearchResult):
                return self._on_progress(now)
            if len(search.levels) not in shown and len(lattice.scored.entries) <= _SHOWN_EARLY:
                shown[len(search.levels)] = self.result(covered(search), complete=False)
            return self._on_progress(replace(now, finished=shown.get(len(search.levels))))

        lattice.score([plan.start], level=0)
        watched = unwatched if self._on_progress is unwatched else relay
        options = self._options.of_search()
        search = run_beam(self.data, options, plan, lattice.margins, lattice.walker, watched)
        lattice.note_expanded(each.model for level in search.by_level[:-1] for each in level)
        return covered(search)

    def _completed(self, coverage: Coverage) -> Coverage:
        scored, budget, spent = self.lattice.scored, self._options.budget, 0
        before, mass = self.result(coverage, complete=False), scored.mass
        best = before.kept.entries[0]
        for spent in exploring.score_around(self.lattice, lambda: self.kept().models, budget):
            facts = (("New models", f"{spent:,}"),)
            self._on_progress(Progress("Completing the window", spent / budget, facts, before))
        old, new = before.kept.inclusion, self.kept().inclusion
        changes = {r: abs(new.get(r, 0.0) - old.get(r, 0.0)) for r in sorted({*old, *new})}
        changed = max(changes, key=lambda relation: round(changes[relation], 9))
        gap = scored.gaps(np.array([best.entropy]), [best.df])[0]
        added = max(0.0, 1 - mass * math.exp(-gap / 2) / scored.mass)
        return coverage._replace(
            evaluated=coverage.evaluated + spent,
            scored=scored.scored,
            completion=Completion(spent, added, changes[changed], changed),
        )
