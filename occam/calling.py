"""Running an analysis for a public function."""

from collections.abc import Callable, Mapping
from typing import Any

from engine.analyses.learners import LEARNERS
from engine.analyses.registry import ANALYSES
from engine.runtime.progress import OnProgress, unwatched
from occam.dataset import Dataset, study_of
from occam.keywords import plain_options
from occam.predictive import Learned
from occam.reported import Reported


def run_analysis(
    analysis: str, data: Dataset, keywords: Mapping[str, Any], on_progress: OnProgress
) -> Any:
    """The engine's result of an analysis, given a public function's arguments."""
    options = plain_options(ANALYSES[analysis].options, keywords)
    return ANALYSES[analysis].run(study_of(data), options, on_progress)


def function_of(analysis: str) -> Callable[..., Reported]:
    """Make the public function of an analysis that has none written out."""

    def function(data: Dataset, *, on_progress: OnProgress = unwatched, **options: Any) -> Reported:
        result = run_analysis(analysis, data, options, on_progress)
        return Learned(result) if analysis in LEARNERS else Reported(analysis, result, data.name)

    return function
