"""`occam compare`."""

from pathlib import Path
from typing import Annotated

import typer

from engine.analyses.compare.options import DISTANCES, STATISTICS, CompareOptions, Criterion, Select
from engine.analyses.search.options import Direction, Models
from occam import comparing
from occam.cli.options import PrintSettings, flag, option, options_among, taking
from occam.cli.recipe import RecipeOptions
from occam.cli.running import run
from occam.cli.search import Levels, Width
from occam.cli.writing import Writing


@taking(writing=Writing, recipe=RecipeOptions)
def compare(
    file: Annotated[
        Path,
        typer.Argument(help="A zip of pairs, such as eastA.txt and eastB.txt; or a data file."),
    ],
    recipe: RecipeOptions,
    writing: Writing,
    second_file: Annotated[
        Path | None, typer.Argument(help="The data file to compare the first with.")
    ] = None,
    models: Annotated[Models, option("The models to consider.")] = CompareOptions.models,
    direction: Annotated[
        Direction, option("Up from the bottom, or down from the top.")
    ] = CompareOptions.direction,
    width: Width = None,
    levels: Levels = None,
    sort_by: Annotated[
        Criterion, option("The measure by which a model is best.")
    ] = CompareOptions.sort_by,
    select: Annotated[
        Select, option("The model from which the Kullback-Leibler distance is taken.")
    ] = CompareOptions.select,
    all_columns: Annotated[
        bool, flag("--all-columns", "Show every statistic and distance.")
    ] = False,
    columns: Annotated[str, option(f"Any of {', '.join(STATISTICS + DISTANCES)}.")] = ", ".join(
        CompareOptions.columns
    ),
    print_settings: PrintSettings = True,
) -> None:
    """Measure how far apart the best models of two samples are."""
    options = options_among(locals(), CompareOptions)
    run(
        lambda on_progress: comparing.compare(
            file, second_file, on_progress=on_progress, **options, **recipe.keywords()
        ),
        [file, second_file] if second_file else [file],
        writing,
    )
