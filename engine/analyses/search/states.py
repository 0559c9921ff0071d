"""SB-Search, as an analysis and as a learner."""

from engine.analyses.search.options import StateSearchOptions
from engine.analyses.search.plan import make_state_plan
from engine.analyses.search.result import SearchResult
from engine.analyses.search.run import best_rule
from engine.data.dataset import Dataset
from engine.loglinear.margins import Margins
from engine.prediction.log_linear import LogLinear
from engine.runtime.progress import OnProgress, unwatched
from engine.search.beam import run_beam
from engine.search.states.walker import StateWalker


def sb_search(
    data: Dataset, options: StateSearchOptions, on_progress: OnProgress = unwatched
) -> SearchResult:
    plan = make_state_plan(data, options)
    margins = Margins(data, plan.system)
    return run_beam(data, options, plan, margins, StateWalker(data, plan, margins), on_progress)


def by_sb_search(data: Dataset, options: StateSearchOptions) -> LogLinear:
    return best_rule(sb_search(data, options))
