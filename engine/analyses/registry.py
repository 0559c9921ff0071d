"""The analyses by name. Looking one up loads no kernels; running it does."""

from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any

from engine.analyses.compare.options import CompareOptions
from engine.analyses.fit.options import FitOptions
from engine.analyses.search.options import SearchOptions, StateSearchOptions
from engine.progress import OnProgress, Result


@dataclass(frozen=True)
class Analysis:
    """`examined_by` is the analysis to which the models in its report lead."""

    title: str
    options: type[Any]
    function: str
    reader: str = "engine.data.occam_file:read_occam"
    examined_by: str | None = None

    def read(self, content: bytes, name: str, reading: dict[str, Any]) -> Any:
        return resolve_name(self.reader)(content, name, **reading)

    def run(self, data: Any, options: dict[str, Any], on_progress: OnProgress) -> Result:
        result: Result = resolve_name(self.function)(data, self.options(**options), on_progress)
        return result


ANALYSES = {
    "search": Analysis(
        "Search", SearchOptions, "engine.analyses.search.walker:search", examined_by="fit"
    ),
    "fit": Analysis("Fit", FitOptions, "engine.analyses.fit.run:fit"),
    "sb-search": Analysis(
        "SB-Search",
        StateSearchOptions,
        "engine.analyses.state_search.walker:sb_search",
        examined_by="sb-fit",
    ),
    "sb-fit": Analysis("SB-Fit", FitOptions, "engine.analyses.fit.run:sb_fit"),
    "compare": Analysis(
        "Compare",
        CompareOptions,
        "engine.analyses.compare.run:compare",
        reader="engine.data.pairs:read_pairs",
    ),
}
