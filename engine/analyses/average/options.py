"""The options of model averaging."""

from dataclasses import dataclass

from engine.analyses.posterior.options import WindowOptions
from engine.analyses.search.options import (
    INVERSE_NOTATION,
    MODELS,
    BeamOptions,
    Models,
    SearchOptions,
    StateOptions,
    StateSearchOptions,
)
from engine.errors import OptionError
from engine.options import option, whole

BEAM_OPTIONS = ("direction", "start", "width", "levels")  # any of which asks for a search


@dataclass(frozen=True)
class AverageOptions(WindowOptions, StateOptions, BeamOptions):
    models: Models = MODELS(
        "all", help="Loopless models alone understate how probable a variable is."
    )
    exhaustive: bool | None = option(
        None,
        "Enumerate Every Model",
        "Fit the whole class, in place of a search.",
        usual="if they are few, and you set no width, levels, start or direction",
        labels={None: "Automatic", True: "Yes", False: "No, search"},
    )
    complete_window: bool = option(
        False,
        "Complete the window",
        "After a search, go on to the parents and children of those kept, until none is new.",
        field="completewindow",
    )
    budget: int = option(
        10_000, "Budget", "The most models that completing the window may fit.", bounds=whole(1)
    )
    state_based: bool = option(
        False, "Use state-based models", "As in SB-Search and SB-Fit.", field="statebased"
    )
    inverse_notation: bool = INVERSE_NOTATION(False)

    def __post_init__(self) -> None:
        if self.state_based:
            StateSearchOptions.checked("models", self.models)
        for name in StateOptions.fields():
            if getattr(self, name) is not None and not self.state_based:
                raise OptionError("This applies only to state-based models.", option=name)

    def of_search(self) -> SearchOptions:
        kind = StateSearchOptions if self.state_based else SearchOptions
        return kind(**{name: getattr(self, name) for name in kind.fields() if hasattr(self, name)})
