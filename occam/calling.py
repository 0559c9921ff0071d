"""From a public function's keywords to the engine."""

from collections.abc import Mapping
from typing import Any

from engine.analyses.registry import ANALYSES
from engine.data.dataset import Dataset
from engine.progress import OnProgress


def run_analysis(analysis: str, /, data: Dataset, on_progress: OnProgress, **options: Any) -> Any:
    if not isinstance(data, Dataset):
        raise TypeError(f"data must be a Dataset from occam.read(), not {type(data).__name__}")
    return ANALYSES[analysis].run(data, options, on_progress)


def plain_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """One name will do for a list, and a state may be given as a number."""
    found = dict(options)
    for name, value in options.items():
        if name in ("categorical", "force"):
            found[name] = [value] if isinstance(value, str) else list(map(str, value or ()))
        elif name == "baselines":
            found[name] = {str(column): str(state) for column, state in (value or {}).items()}
        elif name == "priors":
            found[name] = {str(column): prior for column, prior in (value or {}).items()}
        elif name == "event" and value is not None:
            found[name] = str(value)
    return found
