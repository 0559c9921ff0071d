"""`occam fit` and `occam sb-fit`."""

from collections.abc import Callable
from typing import Annotated

import typer

from engine.analyses.fit.options import FitOptions
from engine.report.blocks import Layout
from occam import fitting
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
from occam.cli.writing import ExportR, Save, Writing
from occam.fitting import FitResult
from occam.reading import read


def _command(function: Callable[..., FitResult], explanation: str) -> Callable[..., None]:
    def command(
        file: DataFile,
        recipe: RecipeOptions,
        writing: Writing,
        models: Annotated[
            list[str] | None, typer.Argument(help="Models' names. By default, the file's own.")
        ] = None,
        default_model: Annotated[
            str | None, option("A simpler model, which decides ties and unseen rows.")
        ] = None,
        negative_state: Annotated[
            str | None, option("The DV state that counts as no. Adds confusion matrices.")
        ] = None,
        threshold: Annotated[
            float | None, option("Predict the positive state where its probability is above this.")
        ] = None,
        expected_dv: Annotated[
            bool, flag("--expected-dv", "Add the DV's mean and squared error.")
        ] = False,
        full_table: Annotated[
            bool, flag("--full-table", "Add a neutral model's table over all variables.")
        ] = False,
        ivi_tables: Annotated[
            bool, flag("--ivi-tables", "Add a table for each variable in no relation.")
        ] = False,
        function_values: FunctionValues = False,
        graph: Annotated[bool, option("Draw the graph, in HTML and in a zip.")] = True,
        gephi: Annotated[bool, flag("--gephi", "Add Gephi's tables of nodes and edges.")] = False,
        graph_only: Annotated[bool, flag("--graph-only", "Don't fit the model.")] = False,
        layout: Annotated[
            Layout, typer.Option(help="How nodes are placed.", case_sensitive=False)
        ] = FitOptions.layout,
        hide_isolated: Annotated[bool, option("Hide variables that no edge touches.")] = True,
        hide_dv: Annotated[bool, flag("--hide-dv", "Leave the DV out of the graph.")] = False,
        full_names: Annotated[bool, flag("--full-names", "Label nodes with full names.")] = False,
        graph_width: Annotated[int, option("In pixels.")] = FitOptions.graph_width,
        graph_height: Annotated[int, option("In pixels.")] = FitOptions.graph_height,
        font_size: Annotated[int, option("Of the graph's labels.")] = FitOptions.font_size,
        node_size: Annotated[int, option("The least diameter of a node.")] = FitOptions.node_size,
        print_settings: PrintSettings = True,
        print_variables: PrintVariables = True,
        save: Save = None,
        export_r: ExportR = None,
    ) -> None:
        options = options_among(locals(), FitOptions) | {"models": models or []}
        run(
            lambda on_progress: function(
                read(file, function_values=function_values, **recipe.keywords()),
                on_progress=on_progress,
                **options,
            ),
            [file],
            writing,
            save,
            export_r,
            arguments=("models",),
        )

    command.__doc__ = (
        f"{explanation}\n\nText and CSV have OCCAM's tables. HTML, JSON and zip add the graph, "
        "risks, odds ratios and the ROC curve. For one of those tables alone, try --table risks "
        "or --table odds_ratios."
    )
    return taking(writing=Writing, recipe=RecipeOptions)(command)


fit = _command(fitting.fit, "Examine models, such as IV:AZ:BZ.")
sb_fit = _command(fitting.sb_fit, "Examine state-based models, such as IV:A1B2Z:Z.")
