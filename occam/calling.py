"""Running an analysis for a public function."""

from collections.abc import Callable, Mapping
from typing import Any

from engine.analyses.registry import ANALYSES
from engine.data.dataset import Dataset
from engine.runtime.progress import OnProgress, unwatched
from occam.keywords import plain_options
from occam.reported import Reported


def run_analysis(
    analysis: str, data: Dataset, keywords: Mapping[str, Any], on_progress: OnProgress
) -> Any:
    options = plain_options(ANALYSES[analysis].options, keywords)
    return ANALYSES[analysis].run(as_dataset(data), options, on_progress)


def as_dataset(data: object) -> Dataset:
    if not isinstance(data, Dataset):
        raise TypeError(f"data must be a Dataset from occam.read(), not {type(data).__name__}")
    return data


def function_of(analysis: str) -> Callable[..., Reported]:
    """The function of an analysis for which none is written out."""

    def function(data: Dataset, *, on_progress: OnProgress = unwatched, **options: Any) -> Reported:
        return Reported(run_analysis(analysis, data, options, on_progress), data.name)

    return function
