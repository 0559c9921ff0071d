"""Search and SB-Search: a beam search of the lattice, with reports of its progress."""

from functools import partial

from engine.analyses.description import Entropies
from engine.analyses.search.options import SearchOptions, StateSearchOptions
from engine.analyses.search.plan import SearchPlan, make_plan, make_state_plan
from engine.analyses.search.result import SearchResult
from engine.data.dataset import Dataset
from engine.data.preparation import adjusted
from engine.data.study import Study
from engine.runtime.progress import OnProgress, Progress, unwatched
from engine.search.beam import Beam
from engine.search.scorers import scorer_for


def search(
    study: Study, options: SearchOptions, on_progress: OnProgress = unwatched
) -> SearchResult:
    study = adjusted(study)
    return run_plan(study, study.view, options, make_plan(study.view, options), on_progress)


def sb_search(
    study: Study, options: StateSearchOptions, on_progress: OnProgress = unwatched
) -> SearchResult:
    study = adjusted(study)
    return run_plan(study, study.view, options, make_state_plan(study.view, options), on_progress)


def run_plan(
    study: Study,
    data: Dataset,
    options: SearchOptions,
    plan: SearchPlan,
    on_progress: OnProgress,
    beam: Beam | None = None,
) -> SearchResult:
    """Advance a beam, by default a new one, through the plan's levels, reporting its progress."""
    beam = beam or Beam(plan, plan.lattice(), scorer_for(data, plan))
    entropies, scale, best = Entropies.of(beam.scorer.margins), beam.scale, beam.start
    measure = "information" if data.function_values else "bic"

    def result(complete: bool) -> SearchResult:
        levels, unconverged = tuple(beam.levels), frozenset(beam.scorer.unconverged)
        found = beam.start, levels, unconverged, complete, beam.scorer.margins
        return SearchResult(study, data, options, plan, entropies, scale, *found)

    def announce(so_far: SearchResult, tried: int, name: str, done: int, total: int) -> None:
        finished = len(so_far.levels)
        stage = f"Level {finished + 1} of {plan.levels}"
        facts = (("Models tried", f"{tried + done:,}"), ("Best so far", name))
        fraction = (finished + done / total) / plan.levels
        on_progress(Progress(stage, fraction, facts, so_far if finished else None))

    while len(beam.levels) < plan.levels and beam.kept:
        so_far, name = result(complete=False), ""
        if on_progress is not unwatched:
            best = max([best, *beam.kept], key=lambda k: scale.exactly(measure, k.entropy, k.df))
            name = plan.family.name(best.model, options.inverse_notation)
        in_level = partial(announce, so_far, so_far.models_tried, name)
        in_level(0, 1)
        beam.advance(in_level)
    return result(complete=True)
