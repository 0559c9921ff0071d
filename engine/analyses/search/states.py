"""SB-Search, as an analysis and as a learner."""

from engine.analyses.search.options import StateSearchOptions
from engine.analyses.search.plan import make_state_plan
from engine.analyses.search.result import SearchResult
from engine.analyses.search.run import best_rule, run_plan
from engine.data.dataset import Dataset
from engine.prediction.log_linear import LogLinear
from engine.runtime.progress import OnProgress, unwatched


def sb_search(
    data: Dataset, options: StateSearchOptions, on_progress: OnProgress = unwatched
) -> SearchResult:
    return run_plan(data, options, make_state_plan(data, options), on_progress)


def by_sb_search(data: Dataset, options: StateSearchOptions) -> LogLinear:
    return best_rule(sb_search(data, options))
