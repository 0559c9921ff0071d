"""From a public function's keywords to the engine."""

from collections.abc import Mapping
from typing import Any

from engine.analyses.registry import ANALYSES
from engine.data.dataset import Dataset
from engine.errors import OptionError
from engine.runtime.progress import OnProgress
from occam.reading import listed


def run_analysis(analysis: str, /, data: Dataset, on_progress: OnProgress, **options: Any) -> Any:
    if not isinstance(data, Dataset):
        raise TypeError(f"data must be a Dataset from occam.read(), not {type(data).__name__}")
    return ANALYSES[analysis].run(data, options, on_progress)


def plain_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """One name will do for a list, and a state may be given as a number."""
    found = dict(options)
    for name, value in options.items():
        if name in ("attributes", "categorical", "force", "numeric", "ordered"):
            found[name] = [] if value is None else listed(value)
        elif name in ("baselines", "directions", "priors"):
            if not hasattr(given := {} if value is None else value, "items"):
                raise OptionError("Must be a dict, with columns as its keys.", option=name)
            convert: Any = {"baselines": str, "directions": _direction}.get(name, lambda own: own)
            found[name] = {str(column): convert(own) for column, own in given.items()}
        elif name == "event" and value is not None:
            found[name] = str(value)
    return found


def _direction(given: Any) -> list[str] | dict[str, str]:
    return {str(a): str(b) for a, b in given.items()} if hasattr(given, "items") else listed(given)
