"""`occam search` and `occam sb-search`."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated

from engine.analyses.search import options as defaults
from engine.analyses.search.options import SearchOptions
from occam import searching
from occam.cli.options import (
    DataFile,
    FunctionValues,
    PrintSettings,
    PrintVariables,
    flag,
    option,
    options_among,
    taking,
)
from occam.cli.recipe import RecipeOptions
from occam.cli.running import run
from occam.cli.writing import ExportR, Writing
from occam.reading import read
from occam.searching import SearchResult

_EITHER_END = "bottom going up, top going down"
_USUAL_COLUMNS = ", ".join(SearchOptions.columns)

Direction = Annotated[
    defaults.Direction | None, option("Up adds terms, and down removes them.", "up")
]
Start = Annotated[str | None, option("A model's name, top or bottom.", _EITHER_END)]
Reference = Annotated[
    defaults.Reference | None, option("The model to measure against.", _EITHER_END)
]
Width = Annotated[int | None, option("Models kept per level.", defaults.DEFAULT_WIDTH)]
Levels = Annotated[int | None, option("Steps beyond the start.", defaults.DEFAULT_LEVELS)]
SortBy = Annotated[defaults.SortBy, option("The measure by which models are kept.")]
Prefer = Annotated[
    defaults.Prefer | None,
    option("Which values to keep.", "larger; smaller for alpha, unless against top"),
]
AlphaThreshold = Annotated[
    float | None, option("The significance level of a step.", defaults.DEFAULT_ALPHA_THRESHOLD)
]
MaxOrder = Annotated[
    int | None,
    option("The most variables besides the DV that a new component may name.", "no limit"),
]
ReferenceModel = Annotated[
    str | None, option("Any model to measure against, in place of --reference.")
]
InverseNotation = Annotated[
    bool, flag("--inverse-notation", "Name components by the variables they lack.")
]


@dataclass(frozen=True)
class BeamOptions:
    """Those that both kinds of search have."""

    direction: Direction = None
    start: Start = None
    reference: Reference = None
    width: Width = None
    levels: Levels = None
    sort_by: SortBy = SearchOptions.sort_by
    prefer: Prefer = None
    alpha_threshold: AlphaThreshold = None
    function_values: FunctionValues = False
    report_sort: Annotated[defaults.ReportSort, option("The table's order.")] = (
        SearchOptions.report_sort
    )
    report_order: Annotated[defaults.ReportOrder, option("Which end comes first.")] = (
        SearchOptions.report_order
    )
    all_columns: Annotated[bool, flag("--all-columns", "Add H and dLR.")] = False
    columns: Annotated[str, option("The optional columns to show; also h and dlr.")] = (
        _USUAL_COLUMNS
    )
    print_settings: PrintSettings = True
    print_variables: PrintVariables = True
    export_r: ExportR = None


@taking(beam=BeamOptions, writing=Writing, recipe=RecipeOptions)
def search(
    file: DataFile,
    recipe: RecipeOptions,
    writing: Writing,
    beam: BeamOptions,
    models: Annotated[defaults.Models, option("The models to consider.")] = SearchOptions.models,
    inverse_notation: InverseNotation = False,
) -> None:
    """Search for the simplest model that explains the data.

    An option that you leave out takes the file's own setting, if it has one.
    """
    function = partial(searching.search, models=models, inverse_notation=inverse_notation)
    _search(function, file, recipe, writing, beam)


@taking(beam=BeamOptions, writing=Writing, recipe=RecipeOptions)
def sb_search(
    file: DataFile,
    recipe: RecipeOptions,
    writing: Writing,
    beam: BeamOptions,
    models: Annotated[defaults.StateModels, option("The models to consider.")] = "loopless",
    max_order: MaxOrder = None,
    reference_model: ReferenceModel = None,
) -> None:
    """Search for the particular states that matter.

    An option that you leave out takes the file's own setting, if it has one.
    """
    function = partial(
        searching.sb_search, models=models, max_order=max_order, reference_model=reference_model
    )
    _search(function, file, recipe, writing, beam)


def _search(
    function: Callable[..., SearchResult],
    file: Path,
    recipe: RecipeOptions,
    writing: Writing,
    beam: BeamOptions,
) -> None:
    run(
        lambda on_progress: function(
            read(file, function_values=beam.function_values, **recipe.keywords()),
            on_progress=on_progress,
            **options_among(vars(beam), SearchOptions),
        ),
        [file],
        writing,
        export_r=beam.export_r,
    )
