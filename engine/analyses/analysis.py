"""What the registry knows of an analysis."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any, Literal, NamedTuple

from engine.analyses.results import Result
from engine.data.preparation import adjusted
from engine.data.recipe import Recipe
from engine.data.study import Study
from engine.io.sources import Source
from engine.options import Options
from engine.report.blocks import Report
from engine.runtime.parts import Crew, working_with
from engine.runtime.progress import OnProgress, Progress, unwatched, watched


class Request(NamedTuple):
    """The data that an analysis is asked to work on. `model` is a saved one that it may use."""

    sources: Sequence[Source]
    recipe: Recipe
    item_list: bool = False
    model: bytes = b""


@dataclass(frozen=True)
class Analysis:
    """Its functions are named within this package, so that looking it up loads no kernel.

    `function` gives a Result, of which `reporter` makes a Report. `assembler` makes its input of a
    Request. One with a `summary` takes a Study, and gets a command and a Python function.
    """

    title: str
    options: type[Options]
    function: str
    reporter: str
    summary: str = ""
    assembler: str = "inputs:one_study"
    takes_second_file: bool = False
    takes_function_values: bool = False
    exports_to_r: bool = False

    def input(self, request: Request) -> Any:
        return _named(self.assembler)(request)

    def run(self, given: Any, options: Mapping[str, Any], on_progress: OnProgress) -> Any:
        """The Result. Raises `OptionError` for a wrong option."""
        with watched(on_progress, Progress("Fitting the first model")) as watch:
            return _named(self.function)(given, self.options.of(options), watch)

    def report(self, result: Result) -> Report:
        report: Report = _named(self.reporter)(result)
        return report


@dataclass(frozen=True, kw_only=True)
class Learner(Analysis):
    """An analysis that can predict: its result is a LearnedResult, with a `predictor` of a class.

    A `shortcut` gives that Predictor without the rest of the result. It `chooses` if the data
    decides what it `gives`, and is then `described_by` a function for a methods paragraph. Its
    Study adjusts for a group, or is `suited_by` a function. Its models are `examined_by` another
    analysis.
    """

    predictor: str
    shortcut: str = ""
    chooses: bool = True
    gives: Literal["model", "average", "tree", "smoothed model"] = "model"
    described_by: str = ""
    suited_by: str = ""
    examined_by: str = ""

    def learn(self, study: Study, options: Options) -> Any:
        """The Predictor."""
        # This is a step of some other work, whose own parts are the ones to share and keep.
        with working_with(Crew()):
            if self.shortcut:
                return _named(self.shortcut)(study, options)
            return _named(self.function)(study, options, unwatched).predictor()

    def suit(self, study: Study, options: Options) -> Study:
        return _named(self.suited_by)(study, options) if self.suited_by else adjusted(study)

    def describe(self, study: Study, options: Options) -> list[str]:
        return list(_named(self.described_by)(study, options)) if self.described_by else []

    def stored_predictor(self, stored: dict[str, Any]) -> Any:
        return resolve_name(f"engine.{self.predictor}").of(stored)


def _named(name: str) -> Any:
    return resolve_name(f"engine.analyses.{name}")
