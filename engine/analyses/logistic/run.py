"""Logistic averaging, as an analysis and as a learner."""

from dataclasses import replace

from engine.analyses.logistic.collinearity import checked_design, without_redundant
from engine.analyses.logistic.design import make_design
from engine.analyses.logistic.options import LogisticOptions
from engine.analyses.logistic.predictor import Regressions
from engine.analyses.logistic.result import LogisticAverage
from engine.analyses.logistic.stepwise import stepwise
from engine.analyses.logistic.subsets import is_quick_to_enumerate, search
from engine.data.dataset import outcome_of
from engine.data.study import Study
from engine.errors import TooLargeError
from engine.runtime.progress import OnProgress, Progress, unwatched


def logistic(
    study: Study, options: LogisticOptions, on_progress: OnProgress = unwatched
) -> LogisticAverage:
    outcome_of(study.view)
    design = checked_design(study, options)
    on_progress(Progress("Searching the subsets"))
    for found in search(design, options, is_quick_to_enumerate(design)):
        result = LogisticAverage(design.study, design, options, found)
        best = design.name(int(found.subsets[found.scores.argmin()]))
        facts = (("Steps", f"{found.steps:,}"), ("Best so far", best))
        so_far = replace(result, found=found._replace(complete=False))
        on_progress(Progress("Searching the subsets", found.steps / options.budget, facts, so_far))
    if options.stepwise == "none":
        return result
    on_progress(Progress("Stepwise selection", 0.9, finished=result))
    return replace(result, path=stepwise(design, options.stepwise))


def by_logistic(study: Study, options: LogisticOptions) -> Regressions:
    design = without_redundant(make_design(study, options))
    for found in search(design, options, enumerate_all=False):
        if found.complete:
            return LogisticAverage(study, design, options, found).predictor()
    raise TooLargeError(
        f"The search of the subsets was not finished after {options.budget:,} steps. Raise the "
        "budget, or leave out some predictors.",
        option="budget",
    )
