"""What the registry knows of an analysis."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any, Literal

from engine.data.recipe import Recipe
from engine.options import Options
from engine.runtime.progress import OnProgress, Result


@dataclass(frozen=True)
class Analysis:
    """The functions are named within this package. `takes` makes its input.

    `examined_by` is the analysis to which the models in its report lead. One with a `learner` can
    predict, and it `chooses` if the data decides what it `gives`. It may need data that is
    `suited_by` a function, and it is `described_by` one for a methods paragraph.
    """

    title: str
    options: type[Options]
    function: str
    summary: str = ""
    function_values: bool = False
    exports: bool = False
    takes: str = "inputs:one_dataset"
    examined_by: str | None = None
    learner: str = ""
    chooses: bool = False
    gives: Literal["model", "average", "tree"] = "model"
    suited_by: str = ""
    described_by: str = ""

    @property
    def takes_pairs(self) -> bool:
        return self.takes.endswith(":pairs")

    @property
    def takes_items(self) -> bool:
        return self.takes.startswith("rules.")

    def input(self, files: Sequence[Any], recipe: Recipe) -> Any:
        return _found(self.takes)(files, recipe)

    def run(self, data: Any, options: Mapping[str, Any], on_progress: OnProgress) -> Result:
        result: Result = _found(self.function)(data, self.options.of(options), on_progress)
        return result

    def learn(self, data: Any, options: Mapping[str, Any]) -> Any:
        return _found(self.learner)(data, self.options.of(options))

    def suit(self, data: Any, options: Mapping[str, Any]) -> Any:
        return _found(self.suited_by)(data, self.options.of(options)) if self.suited_by else data

    def describe(self, data: Any, options: Mapping[str, Any]) -> list[str]:
        return list(_found(self.described_by)(data, self.options.of(options)))


def _found(name: str) -> Any:
    return resolve_name(f"engine.analyses.{name}")
