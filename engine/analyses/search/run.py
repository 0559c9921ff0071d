"""Search, as an analysis and as a learner."""

from engine.analyses.search.options import SearchOptions
from engine.analyses.search.plan import make_plan
from engine.analyses.search.result import SearchResult
from engine.data.dataset import Dataset
from engine.loglinear.margins import Margins
from engine.prediction.log_linear import LogLinear
from engine.runtime.progress import OnProgress, unwatched
from engine.search.beam import run_beam
from engine.search.walker import VariableWalker


def search(
    data: Dataset, options: SearchOptions, on_progress: OnProgress = unwatched
) -> SearchResult:
    plan = make_plan(data, options)
    margins = Margins(data, plan.system)
    return run_beam(data, options, plan, margins, VariableWalker(data, plan, margins), on_progress)


def by_search(data: Dataset, options: SearchOptions) -> LogLinear:
    return best_rule(search(data, options))


def best_rule(result: SearchResult) -> LogLinear:
    return LogLinear.fitted(result.data, result.plan.family, result.chosen.model)
