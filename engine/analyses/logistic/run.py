"""Logistic averaging, as an analysis and as a learner."""

from collections.abc import Iterator
from dataclasses import replace

from engine.analyses.logistic.collinearity import checked_design, without_redundant
from engine.analyses.logistic.design import Design, make_design
from engine.analyses.logistic.options import LogisticOptions
from engine.analyses.logistic.predictor import Regressions
from engine.analyses.logistic.result import LogisticAverage
from engine.analyses.logistic.stepwise import stepwise
from engine.analyses.logistic.subsets import is_quick_to_enumerate, search
from engine.analyses.posterior import samples
from engine.data.dataset import Dataset, outcome_of
from engine.data.study import Study
from engine.errors import TooLargeError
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
        on_progress(Progress("Searching the subsets", found.steps / options.budget, facts, so_far))
    if study.imputation and found.complete:
        result = replace(result, imputations=tuple(_imputed(result, on_progress)))
        if complete := samples.complete_cases(study, effect):
            result = replace(result, in_complete=_average_of(study, complete, options))
    if options.stepwise == "none":
        return result
    on_progress(Progress("Stepwise selection", 0.9, finished=result))
    return replace(result, path=stepwise(design, options.stepwise))


def by_logistic(study: Study, options: LogisticOptions) -> Regressions:
    effect = samples.design_effect(study)
    result = _average_of(study, samples.deflated(study.view, effect), options)
    if not result.found.complete:
        raise TooLargeError(
            f"The search of the subsets was not finished after {options.budget:,} steps. Raise the "
            "budget, or leave out some predictors.",
            option="budget",
        )
    result = replace(result, effect=effect)
    return replace(result, imputations=tuple(_imputed(result, unwatched))).predictor()


def _imputed(result: LogisticAverage, on_progress: OnProgress) -> Iterator[LogisticAverage]:
    """The average of each imputation."""
    so_far = replace(result, found=result.found._replace(complete=False))
    names, outcome = result.study.variables, 1 << outcome_of(result.study.view)
    best = result.design.names(int(result.found.subsets[result.found.scores.argmin()]))
    components = [1 << names.index(name) | outcome for name in best]
    for done, view in enumerate(samples.imputations(result.study, components, result.effect)):
        stage = f"Imputation {done + 1} of {samples.IMPUTATIONS}"
        on_progress(Progress(stage, done / samples.IMPUTATIONS, finished=so_far))
        yield _average_of(result.study, view, result.options)


def _average_of(study: Study, view: Dataset, options: LogisticOptions) -> LogisticAverage:
    design = _design_of(study, view, options)
    *_, found = search(design, options, enumerate_all=False)
    return LogisticAverage(study, design, options, found)


def _design_of(study: Study, view: Dataset, options: LogisticOptions) -> Design:
    return without_redundant(make_design(study.with_view(view), options))
