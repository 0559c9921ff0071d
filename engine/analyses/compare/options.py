"""The options of Compare."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from engine.analyses.presentation import PRINT_SETTINGS
from engine.analyses.search.options import BEAM, LEVELS, MODELS, WIDTH, Direction, Models
from engine.options import Options, Tick, option

Criterion = Literal["bic", "aic"]
Select = Literal["min-h", "max-df", "min-daic", "min-dbic"]
Statistic = Literal["df-data", "h-data", "aic", "bic", "df-model", "h-model"]
Distance = Literal["absolute", "euclidean", "maximum", "hellinger", "kullback-leibler"]

_SELECTIONS = {
    "min-h": "min(H)",
    "max-df": "max(DF)",
    "min-daic": "min(dAIC)",
    "min-dbic": "min(dBIC)",
}
_COLUMNS = {
    "df-data": ("DF(data)", "Degrees of freedom of the top."),
    "h-data": ("H(data)", "Entropy of the data."),
    "aic": ("dAIC(model)", "Fit less a light charge for complexity."),
    "bic": ("dBIC(model)", "Fit less a heavier charge."),
    "df-model": ("DF(model)", "Degrees of freedom."),
    "h-model": ("H(model)", "Entropy of the fit."),
    "absolute": ("Absolute dist", "Sum of the cells' differences."),
    "euclidean": ("Euclidean dist", "Root of the sum of their squares."),
    "maximum": ("Maximum dist", "The largest of them."),
    "hellinger": ("Hellinger dist", "Between the probabilities' roots."),
    "kullback-leibler": ("Kullback-Leibler dist", "From the selected model to the other."),
}


@dataclass(frozen=True)
class CompareOptions(Options):
    models: Models = MODELS("loopless", field="type")
    width: int | None = WIDTH(None, field="")
    levels: int | None = LEVELS(None, field="")
    beam: bool = BEAM(False)
    direction: Direction = option(
        "up",
        "Starting Model and Search Direction",
        "Up from the bottom, or down from the top. Models are measured against the bottom.",
        labels={"up": "Bottom, up", "down": "Top, down"},
        words={"up": "bottom up", "down": "top down"},
    )
    sort_by: Criterion = option(
        "bic",
        "During Search, Sort By",
        "The measure by which a model is best.",
        field="sort by",
        labels={"bic": "dBIC", "aic": "dAIC"},
        words={"bic": "BIC", "aic": "AIC"},
    )
    select: Select = option(
        "min-h",
        "Pairwise selection function",
        "Picks the model from which the Kullback-Leibler distance is taken.",
        field="selection function",
        labels=_SELECTIONS,
        words=_SELECTIONS,
    )
    columns: Sequence[Literal[Statistic, Distance]] = option(
        ("h-data", "h-model", "aic", "absolute"),
        "Report settings",
        "The statistics and distances to show.",
        ticks={column: Tick(name, name, text) for column, (name, text) in _COLUMNS.items()},
    )
    all_columns: bool = option(False, "", "Show every statistic and distance.")
    print_settings: bool = PRINT_SETTINGS(True)
