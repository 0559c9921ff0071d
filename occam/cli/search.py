"""`occam search` and `occam sb-search`."""

from collections.abc import Callable
from typing import Annotated, Any

from engine.analyses.search import options as defaults
from engine.analyses.search.options import SearchOptions, StateSearchOptions
from occam import functions
from occam.cli.recipe import RecipeOptions, taking
from occam.cli.running import (
    DataFile,
    ExportR,
    FormatOption,
    FunctionValues,
    Output,
    PrintSettings,
    PrintVariables,
    TableOption,
    flag,
    option,
    options_among,
    run,
)
from occam.reading import read
from occam.results import SearchResult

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
ReportSort = Annotated[defaults.ReportSort, option("The table's order.")]
ReportOrder = Annotated[defaults.ReportOrder, option("Which end comes first.")]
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
AllColumns = Annotated[bool, flag("--all-columns", "Add H and dLR.")]
Columns = Annotated[str, option("The optional columns to show; also h and dlr.")]


@taking(recipe=RecipeOptions)
def search(
    file: DataFile,
    recipe: RecipeOptions,
    models: Annotated[defaults.Models, option("The models to consider.")] = SearchOptions.models,
    direction: Direction = None,
    start: Start = None,
    reference: Reference = None,
    width: Width = None,
    levels: Levels = None,
    sort_by: SortBy = SearchOptions.sort_by,
    prefer: Prefer = None,
    alpha_threshold: AlphaThreshold = None,
    function_values: FunctionValues = False,
    report_sort: ReportSort = SearchOptions.report_sort,
    report_order: ReportOrder = SearchOptions.report_order,
    inverse_notation: InverseNotation = False,
    all_columns: AllColumns = False,
    columns: Columns = _USUAL_COLUMNS,
    print_settings: PrintSettings = True,
    print_variables: PrintVariables = True,
    export_r: ExportR = None,
    file_format: FormatOption = None,
    table: TableOption = None,
    output: Output = None,
) -> None:
    """Search for the simplest model that explains the data.

    An option that you leave out takes the file's own setting, if it has one.
    """
    _search(functions.search, locals())


@taking(recipe=RecipeOptions)
def sb_search(
    file: DataFile,
    recipe: RecipeOptions,
    models: Annotated[defaults.StateModels, option("The models to consider.")] = "loopless",
    max_order: MaxOrder = None,
    reference_model: ReferenceModel = None,
    direction: Direction = None,
    start: Start = None,
    reference: Reference = None,
    width: Width = None,
    levels: Levels = None,
    sort_by: SortBy = SearchOptions.sort_by,
    prefer: Prefer = None,
    alpha_threshold: AlphaThreshold = None,
    function_values: FunctionValues = False,
    report_sort: ReportSort = SearchOptions.report_sort,
    report_order: ReportOrder = SearchOptions.report_order,
    all_columns: AllColumns = False,
    columns: Columns = _USUAL_COLUMNS,
    print_settings: PrintSettings = True,
    print_variables: PrintVariables = True,
    export_r: ExportR = None,
    file_format: FormatOption = None,
    table: TableOption = None,
    output: Output = None,
) -> None:
    """Search for the particular states that matter.

    An option that you leave out takes the file's own setting, if it has one.
    """
    _search(functions.sb_search, locals())


def _search(function: Callable[..., SearchResult], given: dict[str, Any]) -> None:
    run(
        lambda on_progress: function(
            read(
                given["file"],
                function_values=given["function_values"],
                **given["recipe"].keywords(),
            ),
            on_progress=on_progress,
            **options_among(given, StateSearchOptions),
        ),
        [given["file"]],
        given,
    )
