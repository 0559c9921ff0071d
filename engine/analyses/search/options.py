"""The options of Search and SB-Search, with their defaults and checks."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from engine.analyses import checks
from engine.errors import OptionError

Models = Literal["all", "loopless", "disjoint", "chain"]
StateModels = Literal["all", "loopless", "disjoint"]
Direction = Literal["up", "down"]
Reference = Literal["bottom", "top", "start"]
SortBy = Literal["bic", "aic", "information", "alpha", "pct-correct"]
Prefer = Literal["larger", "smaller"]
ReportSort = Literal["information", "alpha", "ddf", "level", "pct-correct", "bic", "aic"]
ReportOrder = Literal["descending", "ascending"]

DEFAULT_WIDTH = 3
DEFAULT_LEVELS = 7
DEFAULT_ALPHA_THRESHOLD = 0.05
EXTRA_COLUMNS = ("h", "dlr")
USUAL_COLUMNS = (
    "alpha",
    "pct-dh",
    "aic",
    "bic",
    "inc-alpha",
    "pct-correct",
    "pct-cover",
    "pct-miss",
)


@dataclass(frozen=True)
class SearchOptions:
    """None leaves an option to the data file, or failing that to its default."""

    models: Models = "loopless"
    direction: Direction | None = None
    start: str | None = None
    reference: Reference | None = None
    width: int | None = None
    levels: int | None = None
    sort_by: SortBy = "bic"
    prefer: Prefer | None = None
    alpha_threshold: float | None = None
    report_sort: ReportSort = "information"
    report_order: ReportOrder = "descending"
    inverse_notation: bool = False
    all_columns: bool = False
    columns: Sequence[str] = USUAL_COLUMNS
    print_settings: bool = True
    print_variables: bool = True

    def __post_init__(self) -> None:
        for option, accepted in (
            ("models", Models),
            ("direction", Direction),
            ("reference", Reference),
            ("sort_by", SortBy),
            ("prefer", Prefer),
            ("report_sort", ReportSort),
            ("report_order", ReportOrder),
        ):
            value = getattr(self, option)
            required = getattr(SearchOptions, option) is not None
            checks.one_of(option, str(value) if required else value, get_args(accepted))
        checks.whole_number("width", self.width, 1)
        checks.whole_number("levels", self.levels, 0)
        checks.probability("alpha_threshold", self.alpha_threshold)
        if not isinstance(self.start, str | None):
            raise OptionError("Must be a model's name, top or bottom.", option="start")
        for column in self.columns:
            checks.one_of("columns", column, EXTRA_COLUMNS + USUAL_COLUMNS)


@dataclass(frozen=True)
class StateSearchOptions(SearchOptions):
    max_order: int | None = None
    reference_model: str | None = None

    def __post_init__(self) -> None:
        checks.one_of("models", str(self.models), get_args(StateModels))
        checks.whole_number("max_order", self.max_order, 1)
        super().__post_init__()
