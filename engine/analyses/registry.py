"""The analyses by name. Looking one up loads no kernels; running it does."""

from collections.abc import Callable
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any

from engine.analyses.search.options import SearchOptions
from engine.data.dataset import Dataset
from engine.progress import OnProgress, Result


@dataclass(frozen=True)
class Analysis:
    title: str
    options: Callable[..., Any]
    function: str

    def run(self, data: Dataset, options: dict[str, Any], on_progress: OnProgress) -> Result:
        result: Result = resolve_name(self.function)(data, self.options(**options), on_progress)
        return result


ANALYSES = {
    "search": Analysis("Search", SearchOptions, "engine.analyses.search.beam:search"),
}
