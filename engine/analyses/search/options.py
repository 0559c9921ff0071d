"""The options of Search and SB-Search."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Literal

from engine.analyses.presentation import EchoOptions
from engine.options import PROBABILITY, Option, Options, Tick, whole

Models = Literal["loopless", "all", "disjoint", "chain"]
StateModels = Literal["loopless", "all", "disjoint"]
Direction = Literal["up", "down"]
Reference = Literal["bottom", "top", "start"]
SortBy = Literal["bic", "aic", "information", "alpha", "pct-correct"]
Prefer = Literal["larger", "smaller"]
ReportSort = Literal["information", "alpha", "ddf", "level", "pct-correct", "bic", "aic"]
ReportOrder = Literal["descending", "ascending"]
Column = Literal[
    "h", "dlr", "alpha", "pct-dh", "aic", "bic", "inc-alpha", "pct-correct", "pct-cover", "pct-miss"
]

DEFAULT_WIDTH = 3
DEFAULT_LEVELS = 7
DEFAULT_ALPHA_THRESHOLD = 0.05
EXTRA_COLUMNS = ("h", "dlr")

_EITHER_END = "bottom going up, and top going down"
_MEASURES = {"bic": "dBIC", "aic": "dAIC", "information": "Information", "alpha": "Alpha"}
_OCCAMS_WORDS = {None: "default", "start": "starting", "pct-correct": "pct_correct_data"}
_COLUMNS: dict[Column, Tick] = {
    "h": Tick("show_h", "H", "Entropy of the fit."),
    "dlr": Tick("show_dlr", "dLR", "Likelihood-ratio chi-square."),
    "alpha": Tick("show_alpha", "Alpha", "p-value against the reference."),
    "pct-dh": Tick("show_pct_dh", "% dH(DV)", "Uncertainty removed from the DV."),
    "aic": Tick("show_aic", "dAIC", "Fit less a light charge for complexity."),
    "bic": Tick("show_bic", "dBIC", "Fit less a heavier charge."),
    "inc-alpha": Tick("show_incr_a", "Incremental Alpha", "p-value of the last step."),
    "pct-correct": Tick("show_pct", "% Correct", "Cases predicted correctly."),
    "pct-cover": Tick("show_pct_cover", "% Coverage of Data", "Combinations that occur."),
    "pct-miss": Tick("show_pct_miss", "% Missing in Test", "Test cases never seen in training."),
}

MODELS = Option(
    "Models to Consider",
    "Loopless is quickest, and picks out the variables that matter. All also tells separate "
    "effects from joint ones.",
    "searchtype",
)
WIDTH = Option(
    "Search Width", "Models kept at each level.", "searchwidth", usual=DEFAULT_WIDTH, in_file=True
)
LEVELS = Option(
    "Search Levels", "Steps beyond the start.", "searchlevels", usual=DEFAULT_LEVELS, in_file=True
)
InverseNotation = Annotated[
    bool,
    Option(
        "Use inverse notation for models",
        "Name each component by the variables that it lacks.",
        "inversenotation",
        presentation=True,
    ),
]
AlphaThreshold = Annotated[
    float | None,
    PROBABILITY,
    Option(
        "Alpha Threshold",
        "The significance level that earns a step its asterisk.",
        "alpha-threshold",
        usual=DEFAULT_ALPHA_THRESHOLD,
        in_file=True,
    ),
]


@dataclass(frozen=True)
class BeamOptions(Options):
    """What steers a beam search. None leaves an option to the data file, or else its default."""

    models: Annotated[Models, MODELS] = "loopless"
    width: Annotated[int | None, whole(1), WIDTH] = None
    levels: Annotated[int | None, whole(0), LEVELS] = None
    start: Annotated[
        str | None,
        Option(
            "Starting Model",
            "A model's name, such as IV:AZ, or top or bottom.",
            "model",
            metavar="MODEL",
            usual=_EITHER_END,
            in_file=True,
        ),
    ] = None
    direction: Annotated[
        Direction | None,
        Option(
            "Search Direction",
            "Up adds terms, and down removes them.",
            "searchdir",
            usual="up",
            in_file=True,
            labels={None: "Default", "up": "Up", "down": "Down"},
            words=_OCCAMS_WORDS,
        ),
    ] = None
    reference: Annotated[
        Reference | None,
        Option(
            "Reference Model",
            "What models are measured against.",
            "refmodel",
            usual=_EITHER_END,
            in_file=True,
            labels={None: "Default", "top": "Top", "bottom": "Bottom", "start": "Starting Model"},
            words=_OCCAMS_WORDS,
        ),
    ] = None
    sort_by: Annotated[
        SortBy,
        Option(
            "During Search, Sort By",
            "The measure that decides which models are kept.",
            "sortby",
            labels=_MEASURES | {"pct-correct": "% Correct"},
            words=_OCCAMS_WORDS,
        ),
    ] = "bic"
    prefer: Annotated[
        Prefer | None,
        Option(
            "When Searching, Prefer",
            "Which values of that measure to keep.",
            "searchsortdir",
            usual="larger, but a smaller alpha unless the reference is top",
            labels={None: "Automatic", "larger": "Larger Values", "smaller": "Smaller Values"},
            words={"larger": "descending", "smaller": "ascending"},
        ),
    ] = None


@dataclass(frozen=True)
class StateOptions(Options):
    """What a search of state-based models has besides."""

    max_order: Annotated[
        int | None,
        whole(1),
        Option(
            "Maximum Order",
            "The most variables besides the DV that a new component may name.",
            "maxorder",
            usual="no limit",
        ),
    ] = None
    reference_model: Annotated[
        str | None,
        Option(
            "Specific Reference Model",
            "Any model to measure against, in place of the reference.",
            "specificrefmodel",
            metavar="MODEL",
        ),
    ] = None


@dataclass(frozen=True)
class SearchOptions(EchoOptions, BeamOptions):
    alpha_threshold: AlphaThreshold = None
    report_sort: Annotated[
        ReportSort,
        Option(
            "In Report, Sort By",
            "The order of the table, which also sets the models' IDs.",
            "sortreportby",
            labels=_MEASURES | {"ddf": "dDF", "level": "Level", "pct-correct": "% Correct"},
            words=_OCCAMS_WORDS,
        ),
    ] = "information"
    report_order: Annotated[
        ReportOrder, Option("In Report, Sort", "Descending puts the largest first.", "sortdir")
    ] = "descending"
    columns: Annotated[
        Sequence[Column], Option("Include in Report", "The optional columns.", ticks=_COLUMNS)
    ] = tuple(column for column in _COLUMNS if column not in EXTRA_COLUMNS)
    all_columns: Annotated[bool, Option("", "Add H and dLR.")] = False
    inverse_notation: InverseNotation = False


@dataclass(frozen=True)
class StateSearchOptions(StateOptions, SearchOptions):
    models: Annotated[
        StateModels,
        replace(
            MODELS,
            help="All adds one combination of states at each level. Loopless and disjoint also "
            "widen components to whole variables.",
        ),
    ] = "loopless"
    inverse_notation: bool = False  # which state-based names don't have
