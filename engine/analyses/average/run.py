"""Model averaging, as an analysis and as a learner."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np

from engine.analyses.average.kept import WindowModels
from engine.analyses.average.options import AverageOptions
from engine.analyses.average.plan import make_lattice, whole_class, without_constants
from engine.analyses.average.predictor import Mixture
from engine.analyses.average.result import Average, Completion, Coverage
from engine.analyses.average.scored_models import Entry
from engine.analyses.description import Entropies
from engine.analyses.posterior.samples import (
    IMPUTATIONS,
    Imputations,
    complete_cases,
    deflated,
    design_effect,
)
from engine.analyses.search.result import SearchResult
from engine.analyses.search.run import run_plan
from engine.data.dataset import Dataset
from engine.data.preparation import adjusted
from engine.data.study import Study
from engine.lattice.sets import members, union
from engine.runtime.parts import Split
from engine.runtime.pool import outcomes
from engine.runtime.progress import OnProgress, Progress, unwatched
from engine.search.beam import Beam
from engine.search.exhaustive import score_all
from engine.search.local import has_new_neighbour, score_around
from engine.search.measures import Scale

_NEIGHBOURS_UNASKED = 200
_SHOWN_EARLY = 500  # models in the window; a report of more would hold up the search


def average(study: Study, options: AverageOptions, on_progress: OnProgress = unwatched) -> Average:
    run = _Run.of(adjusted(study), options, on_progress)
    result = run.result(coverage := run.cover())
    if not coverage.exhaustive:
        so_far = replace(result, complete=False)
        on_progress(Progress("Looking round the window", 0.95, finished=so_far))
        open_models = sum(has_new_neighbour(run.evaluations, model) for model in result.kept.models)
        result = replace(result, coverage=coverage._replace(open=open_models))
    if not run.study.imputation:
        return result
    pooled = run.pooled(replace(result, complete=False))
    complete = complete_cases(run.study, run.effect)
    beside = run.window_of(complete).inclusion if complete else None
    return replace(result, kept=pooled, unconverged=run.unconverged(pooled), in_complete=beside)


def by_average(study: Study, options: AverageOptions) -> Mixture:
    run = _Run.of(study, options, unwatched)
    run.cover()
    return Mixture.averaged(run.data, run.pooled() if study.imputation else run.kept())


class _Run:
    """The state of one averaging: the models scored so far, and the window among them."""

    def __init__(
        self,
        study: Study,
        view: Dataset,
        effect: float,
        options: AverageOptions,
        on_progress: OnProgress,
    ) -> None:
        self.study, self.effect, self.data = study, effect, without_constants(view)
        self._options, self._on_progress, self._has_climbed = options, on_progress, False
        self._lattice = make_lattice(self.data, options)
        self._plan, self.evaluations, self._scored = self._lattice
        scorer, family = self.evaluations.scorer, self._plan.family
        self._entropies = Entropies.of(scorer.margins)
        self._class_size = family.class_size(self._plan.models)
        entropy, df = float(scorer.entropies([family.bottom])[0]), family.df(family.bottom)
        self._scale = Scale(scorer.margins.total, entropy, df, scorer.top_entropy(), entropy, df)

    @classmethod
    def of(cls, study: Study, options: AverageOptions, on_progress: OnProgress) -> Self:
        effect = design_effect(study)
        return cls(study, deflated(study.view, effect), effect, options, on_progress)

    @property
    def _is_costly(self) -> bool:
        """Whether its models are neutral ones far up the lattice, which may take a second each."""
        return self._has_climbed and not self._plan.system.directed

    def cover(self) -> Coverage:
        """Score the class of models, by enumeration or by search, and say how much was seen."""
        if models := whole_class(self._lattice, self._options):
            return self._enumerated(models)
        coverage = self._searched()
        wanted = (self._options.complete_window or self._has_climbed) and not coverage.exhaustive
        return self._completed(coverage) if wanted else coverage

    def kept(self) -> WindowModels:
        return WindowModels.of(self._scored, self._plan.family, self._options)

    def result(self, coverage: Coverage, complete: bool = True) -> Average:
        kept = self.kept()
        return Average(
            study=self.study,
            effect=self.effect,
            data=self.data,
            options=self._options,
            plan=self._plan,
            entropies=self._entropies,
            scale=self._scale,
            kept=kept,
            coverage=coverage,
            unconverged=self.unconverged(kept),
            complete=complete,
        )

    def unconverged(self, kept: WindowModels) -> list[int]:
        key = self.evaluations.lattice.key
        keys = set(map(key, self.evaluations.scorer.unconverged))
        return [at for at, model in enumerate(kept.models) if key(model) in keys]

    @property
    def window_of(self) -> Callable[[Dataset], WindowModels]:
        """What gives the window of the same averaging of other rows."""
        models = self.kept().models if self._is_costly else None
        return partial(_window, self.study, self.effect, self._options, models)

    def pooled(self, so_far: Average | None = None) -> WindowModels:
        """The mean of the windows of several imputations. Entropies stay those of the view."""
        own, key = self.kept(), self.evaluations.lattice.key
        places = [self.study.view.variables.index(each) for each in self.data.variables]
        best = [union(1 << places[at] for at in members(x.variables)) for x in own.components[0]]
        entries, mass = dict[Hashable, Entry](), defaultdict[Hashable, float](float)
        views, window_of, family = (
            Imputations(self.study, best, self.effect),
            self.window_of,
            own.family,
        )

        def weighed(number: int) -> list[tuple[Entry, float]]:
            window = window_of(views.view(number))
            return list(zip(window.entries, window.probabilities.tolist(), strict=True))

        each = Split(
            "imputations",
            IMPUTATIONS,
            weighed,
            lambda found: [
                [family.plain(x.model), hex(x.df), float(x.entropy), x.level, p] for x, p in found
            ],
            lambda _, plain: [
                (Entry(model=family.of_plain(model), df=int(df, 16), entropy=h, level=level), p)
                for model, df, h, level, p in plain
            ],
        )
        for done, found in enumerate(outcomes(each), 1):
            stage = f"Imputation {done} of {IMPUTATIONS}"
            self._on_progress(Progress(stage, done / IMPUTATIONS, finished=so_far))
            for entry, probability in found:
                entries.setdefault(key(entry.model), entry)
                mass[key(entry.model)] += probability / IMPUTATIONS
        ranked = sorted(mass, key=mass.__getitem__, reverse=True)
        kept, probabilities = [entries[x] for x in ranked], [mass[x] for x in ranked]
        entropies = self.evaluations.scorer.entropies([each.model for each in kept])
        scored = [x._replace(entropy=h) for x, h in zip(kept, entropies, strict=True)]
        return WindowModels(own.family, scored, np.array(probabilities), own.share)

    def _enumerated(self, models: list[Any]) -> Coverage:
        for done in score_all(self.evaluations, models, self._scored.could_add_mass):
            facts = (("Models tried", f"{done:,} of {len(models):,}"),)
            self._on_progress(Progress("Enumerating", done / len(models), facts))
        return Coverage(len(models), self._scored.scored, len(models), None)

    def _searched(self) -> Coverage:
        evaluations, plan = self.evaluations, self._plan
        shown: dict[int, Average] = {}

        def covered(search: SearchResult) -> Coverage:
            of_beam = search.levels[: search.covered.beam_levels if search.covered else None]
            evaluated = 1 + sum(level.new_models for level in of_beam) - evaluations.repeats
            levels = sum(level.new_models > 0 for level in of_beam)
            return Coverage(evaluated, self._scored.scored, self._class_size, levels)

        def relay(now: Progress) -> None:
            """Pass on the progress, with the average as it stood when the level began."""
            if not isinstance(search := now.finished, SearchResult):
                return self._on_progress(now)
            if len(search.levels) not in shown and len(self._scored.entries) <= _SHOWN_EARLY:
                shown[len(search.levels)] = self.result(covered(search), complete=False)
            return self._on_progress(replace(now, finished=shown.get(len(search.levels))))

        evaluations.score([plan.start], level=0)
        watched = unwatched if self._on_progress is unwatched else relay
        beam = Beam(plan, evaluations.lattice, evaluations.scorer, evaluations)
        search = run_plan(self.study, self.data, self._options.of_search(), plan, watched, beam)
        levels = search.covered.beam_levels if search.covered else len(search.levels)
        evaluations.note_expanded(
            each.model for level in search.by_level[:levels] for each in level
        )
        # The climb is not observed, so its best model is scored here, and then those around it.
        coverage, best = covered(search), beam.best.model
        if search.covered and evaluations.is_new(best):
            evaluations.score([best])
            self._has_climbed = True
            return coverage._replace(evaluated=coverage.evaluated + 1, scored=self._scored.scored)
        return coverage

    def _completed(self, coverage: Coverage) -> Coverage:
        """Score the neighbours of the window's models, and measure what that changed."""
        scored, budget, spent = self._scored, self._options.budget, 0
        if self._is_costly and not self._options.complete_window:
            budget = min(budget, _NEIGHBOURS_UNASKED)
        before, mass = self.result(coverage, complete=False), scored.mass
        best = before.kept.entries[0]
        for spent in score_around(self.evaluations, lambda: self.kept().models, budget):
            facts = (("New models", f"{spent:,}"),)
            self._on_progress(Progress("Completing the window", spent / budget, facts, before))
            if not self._options.complete_window and self.evaluations.scorer.work > 1:
                break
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


def _window(
    study: Study, effect: float, options: AverageOptions, models: list[Any] | None, view: Dataset
) -> WindowModels:
    """The window of an averaging of this view, or else the window among just these models."""
    run = _Run(study, view, effect, options, unwatched)
    if models:
        run.evaluations.score(models)
    else:
        run.cover()
    return run.kept()
