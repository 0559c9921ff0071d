"""Search, as an analysis and as a learner."""

from engine.analyses.predicting.log_linear import LogLinear
from engine.analyses.search.beam import run_beam
from engine.analyses.search.options import SearchOptions
from engine.analyses.search.plan import make_plan
from engine.analyses.search.result import SearchResult
from engine.analyses.search.walker import VariableWalker
from engine.data.dataset import Dataset
from engine.fitting.margins import Margins
from engine.progress import OnProgress, unwatched


def search(
    data: Dataset, options: SearchOptions, on_progress: OnProgress = unwatched
) -> SearchResult:
    plan = make_plan(data, options)
    margins = Margins(data, plan.system)
    return run_beam(data, options, plan, margins, VariableWalker(data, plan, margins), on_progress)


def by_search(data: Dataset, options: SearchOptions) -> LogLinear:
    return best_rule(search(data, options))


def best_rule(result: SearchResult) -> LogLinear:
    return LogLinear.fitted(result.data, result.plan.notation, result.chosen.model)
