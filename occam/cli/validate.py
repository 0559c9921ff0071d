"""`occam validate`."""

from typing import Annotated

from engine.analyses.search import options as defaults
from engine.analyses.search.options import SearchOptions, StateSearchOptions
from engine.analyses.validate.options import (
    DEFAULT_FOLDS,
    USUAL_PERMUTATIONS,
    FoldMethod,
    Validated,
)
from occam import validating
from occam.cli import averaging, search
from occam.cli.averaging import RegressionOptions, WindowOptions
from occam.cli.optimal import AttributeOptions, TreeOptions
from occam.cli.options import DataFile, flag, only_given, option, options_among, taking
from occam.cli.recipe import RecipeOptions
from occam.cli.running import run
from occam.cli.writing import ExportR, Save, Writing
from occam.reading import read


@taking(
    writing=Writing,
    window=WindowOptions,
    regression=RegressionOptions,
    tree=TreeOptions,
    chosen=AttributeOptions,
    recipe=RecipeOptions,
)
def validate(
    file: DataFile,
    recipe: RecipeOptions,
    writing: Writing,
    window: WindowOptions,
    regression: RegressionOptions,
    tree: TreeOptions,
    chosen: AttributeOptions,
    analysis: Annotated[
        Validated, option("What to validate, with that command's options.")
    ] = "search",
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
    models: Annotated[
        defaults.Models | None, option("The models to consider.", "loopless; all for an average")
    ] = None,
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
    exhaustive: averaging.Exhaustive = None,
    complete_window: averaging.CompleteWindow = False,
    budget: Annotated[int | None, option("As for average or logistic.")] = None,
    save: Save = None,
    export_r: ExportR = None,
) -> None:
    """Measure how well a search, an average or a tree predicts cases that it never saw.

    The bins, and all else that is learned, are found afresh in each fold.
    """
    given = locals()
    searching = options_among(given, StateSearchOptions)
    asked = {n: value for n, value in searching.items() if value != getattr(SearchOptions, n, None)}
    asked |= {"models": models, "complete_window": complete_window or None}
    asked |= {name: given[name] for name in ("negative_state", "threshold", "exhaustive", "budget")}
    run(
        lambda on_progress: validating.validate(
            read(file, **recipe.keywords()),
            model,
            analysis=analysis,
            state_based=state_based,
            folds=folds,
            fold_method=fold_method,
            permutations=permutations,
            on_progress=on_progress,
            **only_given(asked),
            **window.keywords(),
            **regression.keywords(),
            **tree.keywords(),
            **chosen.keywords(),
        ),
        [file],
        writing,
        save,
        export_r,
        arguments=("models",) if model else (),
    )
