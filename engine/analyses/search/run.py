"""Search and SB-Search: a beam search of the lattice, with reports of its progress."""

import time
from dataclasses import replace
from functools import partial
from typing import Any

from engine.analyses import structural_zeros
from engine.analyses.description import Entropies
from engine.analyses.search.bootstrap import resampled
from engine.analyses.search.options import SearchOptions, StateSearchOptions
from engine.analyses.search.plan import SearchPlan, make_plan, make_state_plan
from engine.analyses.search.result import SearchResult
from engine.data.dataset import Dataset
from engine.data.preparation import adjusted
from engine.data.study import Study
from engine.runtime import limits
from engine.runtime.parts import Journal, Split
from engine.runtime.pool import outcomes
from engine.runtime.progress import OnProgress, Progress, unwatched
from engine.search.beam import Beam
from engine.search.incomplete import Incomplete
from engine.search.levels import Covered
from engine.search.resuming import plain_level, resume
from engine.search.scorers import scorer_for
from engine.search.thorough import COSTLY, WORTH_LISTING, Climb

_SHARE_OF_BEAM = 0.3  # of a thorough search's progress
_MOST_IN_LONG_BEAM = 10  # variables of a neutral system


def search(
    study: Study, options: SearchOptions, on_progress: OnProgress = unwatched
) -> SearchResult:
    study, possible = structural_zeros.declared(adjusted(study), options.impossible)
    plan = make_plan(study.view, options, Incomplete(possible) if possible else None)
    return _with_bootstrap(study, options, plan, on_progress)


def sb_search(
    study: Study, options: StateSearchOptions, on_progress: OnProgress = unwatched
) -> SearchResult:
    study = adjusted(study)
    return _with_bootstrap(study, options, make_state_plan(study.view, options), on_progress)


def _with_bootstrap(
    study: Study, options: SearchOptions, plan: SearchPlan, on_progress: OnProgress
) -> SearchResult:
    count = options.bootstrap

    def searching(now: Progress) -> None:
        on_progress(replace(now, fraction=now.fraction / (1 + count)))

    def best_of(number: int) -> Any:
        return run_plan(study, resampled(study, number), options, plan, unwatched).chosen.model

    began, watched = time.monotonic(), searching if count else on_progress
    result = run_plan(study, study.view, options, plan, watched, journal=Journal("levels"))
    family, models = plan.family, []
    resamples = Split(
        "resamples",
        count,
        best_of,
        family.plain,
        lambda _, plain: family.of_plain(plain),
        seconds=time.monotonic() - began,
    )
    for model in outcomes(resamples):
        models.append(model)
        facts = (("Resamples", f"{len(models):,} of {count:,}"),)
        on_progress(Progress("Resampling", (1 + len(models)) / (1 + count), facts, result))
    result = replace(result, resampled=tuple(models))
    if on_progress is not unwatched and not study.view.function_values:
        best = family.name(result.chosen.model, options.inverse_notation)
        found = (("Models tried", f"{result.models_tried:,}"), ("Best model", best))
        on_progress(Progress("Testing the terms", 1.0, found, replace(result, complete=False)))
        _ = result.claims  # which is kept for the report, and on large tables takes a while
    return result


def run_plan(
    study: Study,
    data: Dataset,
    options: SearchOptions,
    plan: SearchPlan,
    on_progress: OnProgress,
    beam: Beam | None = None,
    journal: Journal | None = None,
) -> SearchResult:
    """Advance a beam, by default a new one, as far as the plan says, reporting its progress.

    It resumes after any levels that the `journal` has, and notes its own there.
    """
    beam = beam or Beam(plan, plan.lattice(), scorer_for(data, plan))
    resume(beam, journal.earlier() if journal else [])
    entropies, scale = Entropies.of(beam.scorer.margins), beam.scale
    measure = "information" if data.function_values else "bic"
    share = _SHARE_OF_BEAM if plan.thorough else 1.0

    def result(complete: bool, covered: Covered | None = None) -> SearchResult:
        levels, unconverged = tuple(beam.levels), frozenset(beam.scorer.unconverged)
        found = beam.start, levels, unconverged, complete, beam.scorer.margins, covered
        return SearchResult(study, data, options, plan, entropies, scale, *found)

    def facts(tried: int) -> tuple[tuple[str, str], ...]:
        best = max(beam.every, key=lambda kept: scale.exactly(measure, kept.entropy, kept.df))
        name = plan.family.name(best.model, options.inverse_notation)
        return ("Models tried", f"{tried:,}"), ("Best so far", name)

    def announce(so_far: SearchResult, best: tuple[str, str], done: int, total: int) -> None:
        finished = len(so_far.levels)
        stage = f"Level {finished + 1}{'' if plan.thorough else f' of {plan.levels}'}"
        fraction = share * (finished + done / total) / max(plan.levels, finished + 1)
        tried = "Models tried", f"{so_far.models_tried + done:,}"
        on_progress(Progress(stage, fraction, (tried, best), so_far if finished else None))

    while beam.kept and _goes_on(beam):
        best = ("", "") if on_progress is unwatched else facts(0)[1]
        in_level = partial(announce, result(complete=False), best)
        in_level(0, 1)
        beam.advance(in_level)
        if journal:
            journal.note(len(beam.levels) - 1, plain_level(beam))
    if not plan.thorough:
        return result(complete=True)
    if plan.family.state_based:
        settled = beam.best not in beam.kept and beam.scorer.work <= plan.effort
        return result(True, Covered(len(beam.levels), settled))
    climb, so_far, fraction = Climb(beam), result(complete=False), share
    shown = () if on_progress is unwatched else facts(so_far.models_tried)
    for stage, done in climb.run():
        if on_progress is not unwatched:
            if len(beam.levels) > len(so_far.levels):
                so_far = result(complete=False)
                shown = facts(so_far.models_tried)
            fraction = max(fraction, share + 0.99 * (1 - share) * done)
            on_progress(Progress(stage, fraction, shown, so_far if so_far.levels else None))
    return result(True, climb.covered)


def _goes_on(beam: Beam) -> bool:
    """Whether the beam takes another level. Past its levels, a thorough search's must still gain.

    Many variables, and costly fits, are left to the climb.
    """
    plan = beam.plan
    if len(beam.levels) < plan.levels:
        if not plan.thorough or plan.family.state_based or not (work := beam.scorer.work):
            return True
        gains = beam.best in beam.kept and work <= plan.effort
        return gains or (work <= WORTH_LISTING and not _is_hopeless(beam))
    is_wide = not plan.family.state_based and not plan.system.directed
    is_wide = is_wide and len(plan.system.variables) > _MOST_IN_LONG_BEAM
    if not plan.thorough or is_wide or len(beam.levels) >= limits.LEVELS_UNASKED:
        return False
    climb_is_cheaper = plan.system.directed and not plan.family.state_based
    most_work = COSTLY if climb_is_cheaper else plan.effort
    return beam.best in beam.kept and beam.scorer.work <= most_work


def _is_hopeless(beam: Beam) -> bool:
    """Whether the models kept are large, and not even a perfect fit would pay for their DF."""
    scale, df = beam.scale, min(each.df for each in beam.kept)
    at_best = scale.exactly(beam.plan.sort_by, scale.top_entropy, df)
    return df - scale.bottom_df > limits.PARAMETERS and at_best < beam.merit(beam.best)
