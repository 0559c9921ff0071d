"""The options of model averaging, with their defaults and checks."""

from dataclasses import dataclass, fields

from engine.analyses import checks
from engine.analyses.posterior.options import WindowOptions
from engine.analyses.search.options import (
    Direction,
    Models,
    Prefer,
    Reference,
    SearchOptions,
    SortBy,
    StateSearchOptions,
)
from engine.errors import OptionError

DEFAULT_BUDGET = 10_000
STATE_OPTIONS = ("max_order", "reference_model")
BEAM_OPTIONS = ("direction", "start", "width", "levels")


@dataclass(frozen=True)
class AverageOptions(WindowOptions):
    """With `exhaustive` at None, a small class is enumerated unless one of `BEAM_OPTIONS` is given.

    `budget` is the most models that completing the window may fit. The rest are a search's.
    """

    exhaustive: bool | None = None
    complete_window: bool = False
    budget: int = DEFAULT_BUDGET
    state_based: bool = False
    models: Models = "all"
    max_order: int | None = None
    direction: Direction | None = None
    start: str | None = None
    reference: Reference | None = None
    reference_model: str | None = None
    width: int | None = None
    levels: int | None = None
    sort_by: SortBy = "bic"
    prefer: Prefer | None = None
    inverse_notation: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.whole_number("budget", self.budget or 0, 1)
        for option in STATE_OPTIONS:
            if getattr(self, option) is not None and not self.state_based:
                raise OptionError("This applies only to state-based models.", option=option)
        self.of_search()

    def of_search(self) -> SearchOptions:
        kind = StateSearchOptions if self.state_based else SearchOptions
        return kind(
            **{f.name: getattr(self, f.name) for f in fields(kind) if hasattr(self, f.name)}
        )
