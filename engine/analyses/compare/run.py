"""Searching both files of each pair, and measuring how far apart their best models are."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from engine.analyses.compare.distances import DirectedPair, Side, neutral_distances
from engine.analyses.compare.inputs import Pair, SamplePairs
from engine.analyses.compare.options import CompareOptions
from engine.analyses.compare.result import (
    SELECTIONS,
    BestModel,
    CompareResult,
    Comparison,
    Distances,
)
from engine.analyses.search.options import SearchOptions
from engine.analyses.search.plan import make_plan
from engine.analyses.search.run import run_plan
from engine.data.preparation import adjusted
from engine.data.study import Study
from engine.errors import TooLargeError, listing, naming
from engine.lattice.states.model import StateModel
from engine.report.claims import headline
from engine.report.prose import best_in_words
from engine.runtime.parts import Split
from engine.runtime.pool import outcomes
from engine.runtime.progress import OnProgress, Progress, unwatched

_TIE = 1e-9
_SEARCH_SHARE = 0.45  # of a pair's progress, for each of its two searches


def compare(
    pairs: SamplePairs, options: CompareOptions, on_progress: OnProgress = unwatched
) -> CompareResult:
    samples = tuple(map(adjusted, pairs.pairs[0].studies)) if len(pairs.pairs) == 1 else ()
    result = CompareResult(pairs.name, options, len(pairs.pairs), samples=samples)

    def report(fraction: float, *facts: tuple[str, str]) -> None:
        done = len(result.pairs)
        stage, overall = f"Pair {done + 1} of {result.count}", (done + fraction) / result.count
        on_progress(Progress(stage, overall, facts, result if done else None))

    compared = _Pairs(pairs.pairs, samples, options, None if on_progress is unwatched else report)
    for comparison, notices in outcomes(Split("pairs", result.count, compared, _plain, _of_plain)):
        result = replace(
            result, pairs=(*result.pairs, comparison), notices=(*result.notices, *notices)
        )
    return result


@dataclass(frozen=True)
class _Pairs:
    """Compares the pair of a number. A copy for another process has nobody to `report` to."""

    pairs: Sequence[Pair]
    samples: Sequence[Study]  # of an only pair, which are adjusted already
    options: CompareOptions
    report: Callable[..., None] | None = None

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        return type(self), (self.pairs, self.samples, self.options)

    def __call__(self, number: int) -> tuple[Comparison, list[str]]:
        notices = list(_recodings(pair := self.pairs[number]))
        samples = self.samples or tuple(map(adjusted, pair.studies))
        return _compare_pair(pair, samples, self.options, self.report, notices), notices


def _plain(found: tuple[Comparison, list[str]]) -> list[Any]:
    return [asdict(found[0]), found[1]]


def _of_plain(number: int, plain: list[Any]) -> tuple[Comparison, list[str]]:
    fields, notices = plain
    parts = {"a": BestModel(**fields["a"]), "b": BestModel(**fields["b"])}
    distances = fields["distances"] and Distances(**fields["distances"])
    return Comparison(**fields | parts | {"distances": distances}), notices


def _compare_pair(
    pair: Pair,
    samples: Sequence[Study],
    options: CompareOptions,
    watcher: Callable[..., None] | None,
    notices: list[str],
) -> Comparison:
    report = watcher or (lambda *_: None)

    def best(study: Study, begun: float) -> tuple[BestModel, StateModel]:
        data = study.view

        def relay(now: Progress) -> None:
            fraction = begun + _SEARCH_SHARE * now.fraction
            report(fraction, ("File", data.name), ("Search", now.stage), *now.facts)

        report(begun, ("File", data.name))
        with naming(data.name):
            return _best(study, options, relay if watcher else unwatched, notices)

    first, second = samples
    (a, a_model), (b, b_model) = best(first, 0.0), best(second, _SEARCH_SHARE)
    report(2 * _SEARCH_SHARE, ("Measuring", pair.name))
    _, measure, sign = SELECTIONS[options.select]
    selected = "B" if sign * (getattr(b, measure) - getattr(a, measure)) > _TIE else "A"
    sides = [Side(first.view, pair.b, a_model), Side(second.view, pair.a, b_model)]
    if selected == "B":
        sides.reverse()
    result = Comparison(pair.name, a, b, selected, None)
    try:
        if pair.a.dv is None:
            return replace(result, distances=neutral_distances(*sides))
        directed = DirectedPair(*sides)
        result = replace(result, distances=directed.distances(), overlap=directed.overlap())
        return replace(result, prediction_distance=directed.prediction_distance())
    except TooLargeError as error:
        lacking = "no distance between predictions" if result.distances else "no distances"
        notices.append(f"{pair.name} has {lacking}. {error.cause}")
        return result


def _best(
    study: Study, options: CompareOptions, on_progress: OnProgress, notices: list[str]
) -> tuple[BestModel, StateModel]:
    """Search one sample, and return its best model's measures and components."""
    chain = options.models == "chain"
    up = chain or options.direction == "up"
    settings = SearchOptions(
        models=options.models,
        direction="up" if up else "down",
        start=None if chain else "bottom" if up else "top",
        reference="bottom",
        width=options.width,
        levels=options.levels,
        beam=options.beam,
        sort_by=options.sort_by,
    )
    data = replace(study.view, test=None)
    search = run_plan(study, data, settings, make_plan(data, settings), on_progress)
    notices += [f"{data.name}: {notice}" for notice in search.notices]
    kept = min(search.best(options.sort_by), key=lambda each: (each.df, search.table[each].name))
    row, model = search.table[kept], search.plan.family.components(kept.model)
    nothing = "The search found nothing that holds up."
    claim = headline(study, search.plan.system, search.claims_of(kept), nothing)
    return BestModel(
        file=data.name,
        sample_size=data.training.total,
        name=row.name,
        meaning=best_in_words(search.plan.family, kept.model),
        df_data=data.state_space - 1,
        df_model=kept.df,
        h_data=search.entropies.data,
        h_model=row.h,
        aic=row.aic or 0.0,
        bic=row.bic or 0.0,
        claim=claim,
    ), model


def _recodings(pair: Pair) -> Iterator[str]:
    """Warn where each file has states that the other lacks, which may be mere relabellings."""
    in_b = {variable.abbreviation: variable.states for variable in pair.b.variables}
    for variable in pair.a.variables:
        a, b = set(variable.states), set(in_b[variable.abbreviation])
        if a - b and b - a:
            yield (
                f"{variable.name} has {listing(sorted(a - b))} only in {pair.a.name}, and "
                f"{listing(sorted(b - a))} only in {pair.b.name}. If those mean the same, rebin "
                "them to the same labels, or the distances are too large."
            )
