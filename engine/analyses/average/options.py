"""The options of model averaging."""

from dataclasses import dataclass, replace
from typing import Annotated

from engine.analyses.posterior.options import WindowOptions
from engine.analyses.search.options import (
    MODELS,
    BeamOptions,
    InverseNotation,
    Models,
    SearchOptions,
    StateOptions,
    StateSearchOptions,
)
from engine.errors import OptionError
from engine.options import Option, whole

BEAM_OPTIONS = ("direction", "start", "width", "levels")  # any of which asks for a search


@dataclass(frozen=True)
class AverageOptions(WindowOptions, StateOptions, BeamOptions):
    models: Annotated[
        Models, replace(MODELS, help="Loopless models alone understate how probable a variable is.")
    ] = "all"
    exhaustive: Annotated[
        bool | None,
        Option(
            "Enumerate Every Model",
            "Fit the whole class, in place of a search.",
            usual="if they are few, and you set no width, levels, start or direction",
            labels={None: "Automatic", True: "Yes", False: "No, search"},
        ),
    ] = None
    complete_window: Annotated[
        bool,
        Option(
            "Complete the window",
            "After a search, go on to the parents and children of those kept, until none is new.",
            "completewindow",
        ),
    ] = False
    budget: Annotated[
        int, whole(1), Option("Budget", "The most models that completing the window may fit.")
    ] = 10_000
    state_based: Annotated[
        bool, Option("Use state-based models", "As in SB-Search and SB-Fit.", "statebased")
    ] = False
    inverse_notation: InverseNotation = False

    def __post_init__(self) -> None:
        if self.state_based:
            StateSearchOptions.checked("models", self.models)
        for option in StateOptions.fields():
            if getattr(self, option) is not None and not self.state_based:
                raise OptionError("This applies only to state-based models.", option=option)

    def of_search(self) -> SearchOptions:
        kind = StateSearchOptions if self.state_based else SearchOptions
        return kind(**{name: getattr(self, name) for name in kind.fields() if hasattr(self, name)})
