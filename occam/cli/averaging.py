"""`occam average` and `occam logistic`."""

from dataclasses import dataclass
from typing import Annotated, Any

from engine.analyses.average.options import AverageOptions
from engine.analyses.logistic.options import DEFAULT_PRIOR, LogisticOptions, Stepwise
from engine.analyses.posterior.options import DEFAULT_ODDS
from engine.analyses.search.options import Models
from engine.errors import OptionError, shorten
from occam import averaging
from occam.cli import search
from occam.cli.options import (
    Categorical,
    DataFile,
    Texts,
    flag,
    named_option,
    only_given,
    option,
    options_among,
    split_setting,
    taking,
)
from occam.cli.recipe import RecipeOptions
from occam.cli.running import run
from occam.cli.writing import ExportR, Save, Writing
from occam.reading import read

Exhaustive = Annotated[
    bool | None, option("Enumerate every model.", "if they are few, and no search is set")
]
CompleteWindow = Annotated[
    bool, flag("--complete-window", "Go on to the parents and children of the models kept.")
]


@dataclass(frozen=True)
class WindowOptions:
    odds: Annotated[
        float | None, option("Drop a model if the best is this much likelier.", f"{DEFAULT_ODDS:g}")
    ] = None
    no_window: Annotated[bool, flag("--no-window", "Keep every model.")] = False
    strict: Annotated[
        bool, flag("--strict", "Also drop those with a better one nested in them.")
    ] = False

    def keywords(self) -> dict[str, Any]:
        window = False if self.no_window else None
        return only_given({"odds": self.odds, "window": window, "strict": self.strict or None})


@dataclass(frozen=True)
class RegressionOptions:
    event: Annotated[
        str | None,
        named_option("STATE", "The outcome whose odds are modelled.  [default: as in fit]"),
    ] = None
    categorical: Categorical = None
    numeric: Annotated[
        Texts, named_option("COLUMN", "Fit a line to a column of up to ten whole values.")
    ] = None
    baseline: Annotated[
        Texts, named_option("COLUMN=STATE", "The state to compare with.  [default: the first]")
    ] = None
    prior: Annotated[
        Texts,
        named_option(
            "[COLUMN=]P", f"The prior probability of inclusion.  [default: {DEFAULT_PRIOR}]"
        ),
    ] = None
    force: Annotated[Texts, named_option("COLUMN", "A predictor for every model to have.")] = None

    def keywords(self) -> dict[str, Any]:
        priors = {}
        for column, _, number in (text.rpartition("=") for text in self.prior or ()):
            try:
                priors[column.strip()] = float(number)
            except ValueError:
                raise OptionError(f'"{shorten(number)}" is not a number.', option="prior") from None
        baselines = dict(split_setting(text, "=", "baseline") for text in self.baseline or ())
        own = {"event": self.event, "prior": priors.pop("", None), "priors": priors}
        lists = {"categorical": self.categorical, "force": self.force, "baselines": baselines}
        return only_given(own | lists | {"numeric": self.numeric})


@taking(writing=Writing, window=WindowOptions, recipe=RecipeOptions)
def average(
    file: DataFile,
    recipe: RecipeOptions,
    writing: Writing,
    window: WindowOptions,
    models: Annotated[Models, option("The models to consider.")] = AverageOptions.models,
    exhaustive: Exhaustive = None,
    complete_window: CompleteWindow = False,
    budget: Annotated[
        int, option("The most models that completing may fit.")
    ] = AverageOptions.budget,
    state_based: Annotated[bool, flag("--state-based", "Use state-based models.")] = False,
    max_order: search.MaxOrder = None,
    direction: search.Direction = None,
    start: search.Start = None,
    reference: search.Reference = None,
    reference_model: search.ReferenceModel = None,
    width: search.Width = None,
    levels: search.Levels = None,
    sort_by: search.SortBy = AverageOptions.sort_by,
    prefer: search.Prefer = None,
    inverse_notation: search.InverseNotation = False,
    save: Save = None,
    export_r: ExportR = None,
) -> None:
    """Say how sure each variable and relation is, by weighing all the models of a search."""
    options = options_among(locals(), AverageOptions)
    del options["window"]
    run(
        lambda on_progress: averaging.average(
            read(file, **recipe.keywords()), on_progress=on_progress, **options, **window.keywords()
        ),
        [file],
        writing,
        save,
        export_r,
    )


@taking(writing=Writing, regression=RegressionOptions, window=WindowOptions, recipe=RecipeOptions)
def logistic(
    file: DataFile,
    recipe: RecipeOptions,
    writing: Writing,
    regression: RegressionOptions,
    window: WindowOptions,
    stepwise: Annotated[
        Stepwise, option("The selection by AIC to show beside it.")
    ] = LogisticOptions.stepwise,
    budget: Annotated[
        int, option("The most passes over the data that the search may take.")
    ] = LogisticOptions.budget,
    save: Save = None,
    export_r: ExportR = None,
) -> None:
    """Say how sure each predictor of a two-state outcome is, by averaging logistic regressions.

    Measurements are used as they are, and up to ten whole values as categories. Bins apply only
    to a column that is categorical.
    """
    run(
        lambda on_progress: averaging.logistic(
            read(file, **recipe.keywords()),
            stepwise=stepwise,
            budget=budget,
            on_progress=on_progress,
            **regression.keywords(),
            **window.keywords(),
        ),
        [file],
        writing,
        save,
        export_r,
    )
