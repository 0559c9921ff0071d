"""Searching both files of each pair, and measuring how far apart their best models are."""

from collections.abc import Iterator
from dataclasses import replace

from engine.analyses.compare.distances import DirectedPair, Side, neutral_distances
from engine.analyses.compare.inputs import Pair, SamplePairs
from engine.analyses.compare.options import CompareOptions
from engine.analyses.compare.result import BestModel, CompareResult, Comparison
from engine.analyses.search.options import SearchOptions
from engine.analyses.search.plan import make_plan
from engine.analyses.search.run import run_plan
from engine.data.study import Study
from engine.errors import TooLargeError, listing, naming
from engine.lattice.states.model import StateModel
from engine.report.prose import best_in_words
from engine.runtime.progress import OnProgress, Progress, unwatched

_TIE = 1e-9


def compare(
    pairs: SamplePairs, options: CompareOptions, on_progress: OnProgress = unwatched
) -> CompareResult:
    result = CompareResult(pairs.name, options, len(pairs.pairs))
    if result.count == 1:
        result = replace(result, samples=pairs.pairs[0].studies)
    for pair in pairs.pairs:
        notices = list(_recodings(pair))
        comparison = _compare_pair(pair, result, on_progress, notices)
        result = replace(
            result, pairs=(*result.pairs, comparison), notices=(*result.notices, *notices)
        )
    return result


def _compare_pair(
    pair: Pair, so_far: CompareResult, on_progress: OnProgress, notices: list[str]
) -> Comparison:
    done, options = len(so_far.pairs), so_far.options

    def report(fraction: float, *facts: tuple[str, str]) -> None:
        stage = f"Pair {done + 1} of {so_far.count}"
        on_progress(
            Progress(stage, (done + fraction) / so_far.count, facts, so_far if done else None)
        )

    def best(study: Study, begun: float) -> tuple[BestModel, StateModel]:
        data = study.view

        def relay(now: Progress) -> None:
            report(
                begun + 0.45 * now.fraction, ("File", data.name), ("Search", now.stage), *now.facts
            )

        report(begun, ("File", data.name))
        with naming(data.name):
            return _best(study, options, unwatched if on_progress is unwatched else relay, notices)

    (a, a_model), (b, b_model) = best(pair.studies[0], 0.0), best(pair.studies[1], 0.45)
    report(0.9, ("Measuring", pair.name))
    selected = "B" if _merit(b, options.select) - _merit(a, options.select) > _TIE else "A"
    sides = [Side(pair.a, pair.b, a_model), Side(pair.b, pair.a, b_model)]
    if selected == "B":
        sides.reverse()
    found = Comparison(pair.name, a, b, selected, None)
    try:
        if pair.a.dv is None:
            return replace(found, distances=neutral_distances(*sides))
        directed = DirectedPair(*sides)
        found = replace(found, distances=directed.distances(), overlap=directed.overlap())
        return replace(found, prediction_distance=directed.prediction_distance())
    except TooLargeError as error:
        lacking = "no distance between predictions" if found.distances else "no distances"
        notices.append(f"{pair.name} has {lacking}. {error.cause}")
        return found


def _best(
    study: Study, options: CompareOptions, on_progress: OnProgress, notices: list[str]
) -> tuple[BestModel, StateModel]:
    chain = options.models == "chain"
    up = chain or options.direction == "up"
    settings = SearchOptions(
        models=options.models,
        direction="up" if up else "down",
        start=None if chain else "bottom" if up else "top",
        reference="bottom",
        width=options.width,
        levels=options.levels,
        sort_by=options.sort_by,
    )
    data = replace(study.view, test=None)
    found = run_plan(study, data, settings, make_plan(data, settings), on_progress)
    notices += [f"{data.name}: {notice}" for notice in found.notices]
    kept = min(found.best(options.sort_by), key=lambda each: (each.df, found.table[each].name))
    row, model = found.table[kept], found.plan.family.components(kept.model)
    return BestModel(
        file=data.name,
        sample_size=data.training.total,
        name=row.name,
        meaning=best_in_words(found.plan.family, kept.model),
        df_data=data.state_space - 1,
        df_model=kept.df,
        h_data=found.entropies.data,
        h_model=row.h,
        aic=row.aic or 0.0,
        bic=row.bic or 0.0,
    ), model


def _recodings(pair: Pair) -> Iterator[str]:
    """Where each file has states that the other lacks, they may be one thing under two labels."""
    in_b = {variable.abbreviation: variable.states for variable in pair.b.variables}
    for variable in pair.a.variables:
        a, b = set(variable.states), set(in_b[variable.abbreviation])
        if a - b and b - a:
            yield (
                f"{variable.name} has {listing(sorted(a - b))} only in {pair.a.name}, and "
                f"{listing(sorted(b - a))} only in {pair.b.name}. If those mean the same, rebin "
                "them to the same labels, or the distances are too large."
            )


def _merit(model: BestModel, select: str) -> float:
    merits = {
        "min-h": -model.h_model,
        "max-df": model.df_model,
        "min-daic": -model.aic,
        "min-dbic": -model.bic,
    }
    return merits[select]
