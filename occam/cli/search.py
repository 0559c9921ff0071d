"""`occam search`."""

from typing import Annotated, Any

import typer

from engine.analyses.search import options as defaults
from engine.analyses.search.options import SearchOptions
from occam import functions
from occam.cli.running import DataFile, FormatOption, FunctionValues, Output, run


def _option(explanation: str, default: object = None) -> Any:
    """`default` describes what an option left at None comes to."""
    return typer.Option(help=explanation + (f"  [default: {default}]" if default else ""))


def search(
    file: DataFile,
    models: Annotated[defaults.Models, _option("The models to consider.")] = SearchOptions.models,
    direction: Annotated[
        defaults.Direction | None, _option("Up adds terms, and down removes them.", "up")
    ] = None,
    start: Annotated[
        str | None, _option("A model's name, top or bottom.", "bottom going up, top going down")
    ] = None,
    reference: Annotated[
        defaults.Reference | None,
        _option("The model to measure against.", "bottom going up, top going down"),
    ] = None,
    width: Annotated[int | None, _option("Models kept per level.", defaults.DEFAULT_WIDTH)] = None,
    levels: Annotated[
        int | None, _option("Steps beyond the start.", defaults.DEFAULT_LEVELS)
    ] = None,
    sort_by: Annotated[
        defaults.SortBy, _option("The measure by which models are kept.")
    ] = SearchOptions.sort_by,
    prefer: Annotated[
        defaults.Prefer | None,
        _option("Which values to keep.", "larger; smaller for alpha, unless against top"),
    ] = None,
    alpha_threshold: Annotated[
        float | None, _option("The significance level of a step.", defaults.DEFAULT_ALPHA_THRESHOLD)
    ] = None,
    function_values: FunctionValues = False,
    report_sort: Annotated[
        defaults.ReportSort, _option("The table's order.")
    ] = SearchOptions.report_sort,
    report_order: Annotated[
        defaults.ReportOrder, _option("Which end comes first.")
    ] = SearchOptions.report_order,
    inverse_notation: Annotated[
        bool, typer.Option("--inverse-notation", help="Name components by the variables they lack.")
    ] = False,
    all_columns: Annotated[bool, typer.Option("--all-columns", help="Add H and dLR.")] = False,
    columns: Annotated[str, _option("The optional columns to show; also h and dlr.")] = ", ".join(
        SearchOptions.columns
    ),
    print_settings: Annotated[bool, _option("Echo the settings.")] = True,
    print_variables: Annotated[bool, _option("Echo the variables.")] = True,
    file_format: FormatOption = None,
    output: Output = None,
) -> None:
    """Search for the simplest model that explains the data.

    An option that you leave out takes the file's own setting, if it has one.
    """
    given = {key: value for key, value in locals().items() if key in SearchOptions.__annotations__}
    given["columns"] = columns.replace(",", " ").split()
    run(
        lambda data, on_progress: functions.search(data, on_progress=on_progress, **given),
        file,
        function_values,
        file_format,
        output,
    )
