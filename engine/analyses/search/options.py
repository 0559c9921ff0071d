"""The options of Search and SB-Search."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal

from annotated_types import Interval

from engine.analyses.presentation import EchoOptions
from engine.analyses.structural_zeros import IMPOSSIBLE
from engine.options import PROBABILITY, Options, Tick, option, whole
from engine.runtime import limits

Models = Literal["loopless", "all", "disjoint", "chain"]
StateModels = Literal["loopless", "all", "disjoint"]
Direction = Literal["up", "down"]
Reference = Literal["bottom", "top", "start"]
SortBy = Literal["bic", "aic", "information", "alpha", "pct-correct"]
Prefer = Literal["larger", "smaller"]
ReportSort = Literal["information", "alpha", "ddf", "level", "pct-correct", "bic", "aic"]
ReportOrder = Literal["descending", "ascending"]
Column = Literal[
    "h", "dlr", "alpha", "pct-dh", "aic", "bic", "inc-alpha", "pct-correct", "pct-cover",
    "pct-miss", "transmission", "aic-whole", "bic-whole", "aicc", "length", "auc", "power", "beta",
]  # fmt: skip

DEFAULT_WIDTH = 3
DEFAULT_LEVELS = 7
DEFAULT_ALPHA_THRESHOLD = 0.05
MOST_EFFORT = 10**6
EXTRA_COLUMNS = ("h", "dlr")
FURTHER_COLUMNS = (
    "transmission",
    "aic-whole",
    "bic-whole",
    "aicc",
    "length",
    "auc",
    "power",
    "beta",
)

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
    "transmission": Tick(
        "show_transmission", "Transmission", "What the model leaves out, in bits."
    ),
    "aic-whole": Tick("show_aic_whole", "AIC", "Itself, and not against the reference."),
    "bic-whole": Tick("show_bic_whole", "BIC", "Likewise."),
    "aicc": Tick("show_aicc", "AICc", "AIC, corrected for a small sample."),
    "length": Tick("show_length", "Description length", "Of the model and the data, in bits."),
    "auc": Tick("show_auc", "AUC", "The area under the ROC curve."),
    "power": Tick("show_power", "Power", "Of the test against the reference."),
    "beta": Tick("show_beta", "Beta", "1 less the power."),
}

MODELS = partial(
    option,
    label="Models to Consider",
    help="Loopless is quickest, and picks out the variables that matter. All also tells separate "
    "effects from joint ones.",
    field="searchtype",
)
WIDTH = partial(
    option,
    label="Search Width",
    help="Models kept at each level.",
    field="searchwidth",
    usual=DEFAULT_WIDTH,
    in_file=True,
    bounds=whole(1),
)
LEVELS = partial(
    option,
    label="Search Levels",
    help="Steps beyond the start.",
    field="searchlevels",
    usual=f"as many as improve the model; {DEFAULT_LEVELS} in OCCAM's beam",
    in_file=True,
    bounds=whole(0),
)
BEAM = partial(
    option,
    label="Only OCCAM's beam",
    help="Stop after the levels, as giving a width or levels also does. Otherwise a search up by "
    "dBIC or dAIC goes on until nothing near its best model is better.",
)
EFFORT = partial(
    option,
    label="Effort",
    help="A thorough search among loops is cut short after several seconds' work. This "
    "multiplies that allowance.",
    bounds=Interval(gt=0, le=MOST_EFFORT),
)
INVERSE_NOTATION = partial(
    option,
    label="Use inverse notation for models",
    help="Name each component by the variables that it lacks.",
    field="inversenotation",
    presentation=True,
)
ALPHA_THRESHOLD = partial(
    option,
    label="Alpha Threshold",
    help="The significance level that earns a step its asterisk.",
    field="alpha-threshold",
    usual=DEFAULT_ALPHA_THRESHOLD,
    in_file=True,
    bounds=PROBABILITY,
)


@dataclass(frozen=True)
class BeamOptions(Options):
    """What steers a beam search. None leaves an option to the data file, or else its default."""

    models: Models = MODELS("loopless")
    width: int | None = WIDTH(None)
    levels: int | None = LEVELS(None)
    beam: bool = BEAM(False)
    start: str | None = option(
        None,
        "Starting Model",
        "A model's name, such as IV:AZ, or its formula, or top or bottom.",
        field="model",
        metavar="MODEL",
        usual=_EITHER_END,
        in_file=True,
    )
    direction: Direction | None = option(
        None,
        "Search Direction",
        "Up adds terms, and down removes them.",
        field="searchdir",
        usual="up",
        in_file=True,
        labels={None: "Default", "up": "Up", "down": "Down"},
        words=_OCCAMS_WORDS,
    )
    reference: Reference | None = option(
        None,
        "Reference Model",
        "What models are measured against.",
        field="refmodel",
        usual=_EITHER_END,
        in_file=True,
        labels={None: "Default", "top": "Top", "bottom": "Bottom", "start": "Starting Model"},
        words=_OCCAMS_WORDS,
    )
    sort_by: SortBy = option(
        "bic",
        "During Search, Sort By",
        "The measure that decides which models are kept.",
        field="sortby",
        labels=_MEASURES | {"pct-correct": "% Correct"},
        words=_OCCAMS_WORDS,
    )
    prefer: Prefer | None = option(
        None,
        "When Searching, Prefer",
        "Which values of that measure to keep.",
        field="searchsortdir",
        usual="larger, but a smaller alpha unless the reference is top",
        labels={None: "Automatic", "larger": "Larger Values", "smaller": "Smaller Values"},
        words={"larger": "descending", "smaller": "ascending"},
    )


@dataclass(frozen=True)
class StateOptions(Options):
    """What a search of state-based models has besides."""

    max_order: int | None = option(
        None,
        "Maximum Order",
        "The most variables besides the DV that a new component may name.",
        bounds=whole(1),
        field="maxorder",
        usual="no limit",
    )
    reference_model: str | None = option(
        None,
        "Specific Reference Model",
        "Any model to measure against, in place of the reference.",
        field="specificrefmodel",
        metavar="MODEL",
    )


@dataclass(frozen=True)
class SearchOptions(EchoOptions, BeamOptions):
    effort: float = EFFORT(1.0)
    alpha_threshold: float | None = ALPHA_THRESHOLD(None)
    impossible: str = IMPOSSIBLE("")
    bootstrap: int = option(
        0,
        "Bootstrap",
        "Repeat the search on this many resamples of the cases, or of any clusters, and say how "
        "often each term is chosen. 200 is usual.",
        bounds=whole(0, limits.PERMUTATIONS),
        metavar="B",
        presentation=True,
    )
    report_sort: ReportSort = option(
        "information",
        "In Report, Sort By",
        "The order of the table, which also sets the models' IDs.",
        field="sortreportby",
        labels=_MEASURES | {"ddf": "dDF", "level": "Level", "pct-correct": "% Correct"},
        words=_OCCAMS_WORDS,
    )
    report_order: ReportOrder = option(
        "descending", "In Report, Sort", "Descending puts the largest first.", field="sortdir"
    )
    columns: Sequence[Column] = option(
        tuple(column for column in _COLUMNS if column not in (*EXTRA_COLUMNS, *FURTHER_COLUMNS)),
        "Include in Report",
        "The optional columns.",
        ticks=_COLUMNS,
    )
    all_columns: bool = option(False, "", "Add H and dLR.")
    inverse_notation: bool = INVERSE_NOTATION(False)


@dataclass(frozen=True)
class StateSearchOptions(StateOptions, SearchOptions):
    models: StateModels = MODELS(
        "loopless",
        help="All adds one combination of states at each level. Loopless and disjoint also "
        "widen components to whole variables.",
    )
    inverse_notation: bool = False  # which state-based names don't have
    impossible: str = ""  # with which the moves would not be of one degree of freedom
