"""Logistic averaging, as an analysis and as a learner."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from engine.analyses.logistic.collinearity import checked_design, without_redundant
from engine.analyses.logistic.design import Design, make_design
from engine.analyses.logistic.options import LogisticOptions
from engine.analyses.logistic.predictor import Regressions
from engine.analyses.logistic.result import LogisticAverage
from engine.analyses.logistic.stepwise import stepwise
from engine.analyses.logistic.subsets import Found, budget_of, is_quick_to_enumerate, search
from engine.analyses.posterior import samples
from engine.data.dataset import Dataset, outcome_of
from engine.data.study import Study
from engine.errors import TooLargeError
from engine.runtime.arrays import of_plain_array, plain_array
from engine.runtime.parts import Split
from engine.runtime.pool import outcomes
from engine.runtime.progress import OnProgress, Progress, unwatched


def logistic(
    study: Study, options: LogisticOptions, on_progress: OnProgress = unwatched
) -> LogisticAverage:
    outcome_of(study.observed)
    design = checked_design(study, options)
    study, effect = design.study, samples.design_effect(design.study)
    if effect > 1:
        design = _design_of(study, samples.deflated(study.view, effect), options)
    on_progress(Progress("Searching the subsets"))
    for found in search(design, options, is_quick_to_enumerate(design)):
        result = LogisticAverage(study, design, options, found, effect)
        best = design.name(int(found.subsets[found.scores.argmin()]))
        facts = (("Steps", f"{found.steps:,}"), ("Best so far", best))
        so_far = replace(result, found=found._replace(complete=False))
        fraction = min(1.0, found.steps / budget_of(design, options))
        on_progress(Progress("Searching the subsets", fraction, facts, so_far))
    if study.imputation and found.complete:
        result = replace(result, imputations=tuple(_imputed(result, on_progress)))
        if complete := samples.complete_cases(study, effect):
            result = replace(
                result, in_complete=_average_of(study, complete, options, _start(result))
            )
    if options.stepwise == "none":
        return result
    on_progress(Progress("Stepwise selection", 0.9, finished=result))
    return replace(result, path=stepwise(design, options.stepwise))


def by_logistic(study: Study, options: LogisticOptions) -> Regressions:
    effect = samples.design_effect(study)
    result = _average_of(study, samples.deflated(study.view, effect), options)
    if not result.found.complete:
        raise TooLargeError(
            f"The search of the subsets was not finished after {result.found.steps:,} steps. Raise "
            "the budget, or leave out some predictors.",
            option="budget",
        )
    result = replace(result, effect=effect)
    return replace(result, imputations=tuple(_imputed(result, unwatched))).predictor()


def _imputed(result: LogisticAverage, on_progress: OnProgress) -> Iterator[LogisticAverage]:
    """The average of each imputation, if there are any."""
    if not result.study.imputation:
        return
    so_far = replace(result, found=result.found._replace(complete=False))
    names, outcome = result.study.variables, 1 << outcome_of(result.study.view)
    best = result.design.names(int(result.found.subsets[result.found.scores.argmin()]))
    components = [1 << names.index(name) | outcome for name in best]
    study, options, start = result.study, result.options, _start(result)
    views = samples.Imputations(study, components, result.effect)

    def of_plain(number: int, plain: list[Any]) -> LogisticAverage:
        design = _design_of(study, views.view(number), options)
        return LogisticAverage(study, design, options, Found(*map(of_plain_array, plain)))

    each = Split(
        "imputations",
        samples.IMPUTATIONS,
        lambda number: _average_of(study, views.view(number), options, start),
        lambda average: list(map(plain_array, average.found)),
        of_plain,
        has_threads=True,
    )
    for done, average in enumerate(outcomes(each), 1):
        stage = f"Imputation {done} of {samples.IMPUTATIONS}"
        on_progress(Progress(stage, done / samples.IMPUTATIONS, finished=so_far))
        yield average


def _start(result: LogisticAverage) -> int | None:
    """Where to screen from in other samples, unless proving each of them is quick or was asked."""
    found, options = result.found, result.options
    is_quick = found.steps * samples.IMPUTATIONS <= budget_of(result.design, options)
    if options.budget or (found.proved and is_quick):
        return None
    return int(found.subsets[found.scores.argmin()])


def _average_of(
    study: Study, view: Dataset, options: LogisticOptions, start: int | None = None
) -> LogisticAverage:
    design = _design_of(study, view, options)
    *_, found = search(design, options, False, start)
    return LogisticAverage(study, design, options, found)


def _design_of(study: Study, view: Dataset, options: LogisticOptions) -> Design:
    return without_redundant(make_design(study.with_view(view), options))
