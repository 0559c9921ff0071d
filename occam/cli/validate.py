"""`occam validate`."""

from typing import Annotated, Any

from engine.analyses.search import options as defaults
from engine.analyses.search.options import SearchOptions, StateSearchOptions
from engine.analyses.validate.options import DEFAULT_FOLDS, USUAL_PERMUTATIONS, FoldMethod
from occam import functions
from occam.cli import search
from occam.cli.recipe import RecipeOptions, taking
from occam.cli.running import (
    DataFile,
    ExportR,
    FormatOption,
    Output,
    Save,
    TableOption,
    flag,
    option,
    options_among,
    run,
)
from occam.reading import read


@taking(RecipeOptions)
def validate(
    file: DataFile,
    recipe: RecipeOptions,
    folds: Annotated[
        int | None, option("The number of folds.", f"{DEFAULT_FOLDS}, or one for each group")
    ] = None,
    fold_method: Annotated[
        FoldMethod | None, option("How cases are dealt.", "stratified, or group with --group")
    ] = None,
    permutations: Annotated[
        int, option(f"Shuffles of the outcome, for a p-value. {USUAL_PERMUTATIONS} is usual.")
    ] = 0,
    model: Annotated[str | None, option("Validate this one model, and not a search.")] = None,
    state_based: Annotated[bool, flag("--state-based", "Use state-based models.")] = False,
    models: Annotated[defaults.Models, option("The models to consider.")] = SearchOptions.models,
    max_order: search.MaxOrder = None,
    direction: search.Direction = None,
    start: search.Start = None,
    reference: search.Reference = None,
    width: search.Width = None,
    levels: search.Levels = None,
    sort_by: search.SortBy = SearchOptions.sort_by,
    prefer: search.Prefer = None,
    alpha_threshold: search.AlphaThreshold = None,
    negative_state: Annotated[
        str | None, option("With --model: the state that counts as no.")
    ] = None,
    threshold: Annotated[float | None, option("With --model: predict yes above this.")] = None,
    save: Save = None,
    export_r: ExportR = None,
    file_format: FormatOption = None,
    table: TableOption = None,
    output: Output = None,
) -> None:
    """Measure how well a search predicts cases that it never saw.

    The bins, the search and the choice of model are all redone in each fold.
    """
    given = locals()
    asked = options_among(given, StateSearchOptions) | {
        "negative_state": negative_state,
        "threshold": threshold,
    }
    options: dict[str, Any] = {
        name: value for name, value in asked.items() if value != getattr(SearchOptions, name, None)
    }
    run(
        lambda on_progress: functions.validate(
            read(file, **recipe.keywords()),
            model,
            state_based=state_based,
            folds=folds,
            fold_method=fold_method,
            permutations=permutations,
            on_progress=on_progress,
            **options,
        ),
        [file],
        given,
    )
