"""The public functions. They load the kernels when called, so that importing `occam` is quick."""

from collections.abc import Sequence
from dataclasses import fields, replace
from os import PathLike
from pathlib import Path
from typing import Any, TypedDict, Unpack, get_args

from engine.analyses import checks
from engine.analyses.compare.options import CompareOptions, Criterion, Select
from engine.analyses.registry import ANALYSES
from engine.analyses.search.options import (
    Direction,
    Models,
    Prefer,
    Reference,
    ReportOrder,
    ReportSort,
    SearchOptions,
    SortBy,
    StateModels,
)
from engine.analyses.validate.options import FoldMethod, Validated
from engine.data.dataset import Dataset
from engine.data.recipe import Recipe
from engine.errors import OptionError, naming
from engine.progress import OnProgress, unwatched
from engine.report.blocks import Layout
from occam.calling import plain_options, run_analysis
from occam.reading import RecipeKeywords, Source, raw_of, read, recipe_of
from occam.reported import Destination, Reported, saved_text
from occam.results import CompareResult, FitResult, SearchResult, ValidationResult


class SearchKeywords(TypedDict, total=False):
    direction: Direction | None
    start: str | None
    reference: Reference | None
    width: int | None
    levels: int | None
    sort_by: SortBy
    prefer: Prefer | None
    alpha_threshold: float | None
    report_sort: ReportSort
    report_order: ReportOrder
    all_columns: bool
    columns: Sequence[str]
    print_settings: bool
    print_variables: bool


class FitKeywords(TypedDict, total=False):
    default_model: str | None
    negative_state: str | None
    threshold: float | None
    expected_dv: bool
    full_table: bool
    ivi_tables: bool
    graph: bool
    gephi: bool
    graph_only: bool
    layout: Layout
    hide_isolated: bool
    hide_dv: bool
    full_names: bool
    graph_width: int
    graph_height: int
    font_size: int
    node_size: int
    print_settings: bool
    print_variables: bool


def search(
    data: Dataset,
    *,
    models: Models = SearchOptions.models,
    inverse_notation: bool = False,
    on_progress: OnProgress = unwatched,
    **options: Unpack[SearchKeywords],
) -> SearchResult:
    """Search the lattice of models for the simplest that explains the data.

    From `start`, each level tries the neighbours of the models kept so far, and keeps the best
    `width` by `sort_by`. The keywords are the options of `occam search`. One left at None takes
    the file's setting, or else its default: up from the bottom, width 3, 7 levels, threshold 0.05.

    Raises `OptionError` for an invalid option, and `TooLargeError` for a level that can't finish.
    """
    own = {"models": models, "inverse_notation": inverse_notation}
    return SearchResult(run_analysis("search", data, on_progress, **own, **options))


def sb_search(
    data: Dataset,
    *,
    models: StateModels = "loopless",
    max_order: int | None = None,
    reference_model: str | None = None,
    on_progress: OnProgress = unwatched,
    **options: Unpack[SearchKeywords],
) -> SearchResult:
    """Search state-based models, whose components may name single states, as in IV:A1B2Z:Z.

    `max_order` is the most variables besides the DV that a new component may name. The other
    keywords are those of `search`. If there are too many components to try, the `TooLargeError`
    has a `max_order` that would work as its `suggestion`.
    """
    own = {"models": models, "max_order": max_order, "reference_model": reference_model}
    return SearchResult(run_analysis("sb-search", data, on_progress, **own, **options))


def fit(
    data: Dataset,
    models: str | Sequence[str] = (),
    *,
    on_progress: OnProgress = unwatched,
    **options: Unpack[FitKeywords],
) -> FitResult:
    """Examine a model, given by name, or a list of them. With none, the file's own is fitted.

    The keywords are the options of `occam fit`, such as `negative_state` for confusion matrices,
    `threshold` for a rare outcome, and `layout` for the graph.

    Raises `OptionError` for an invalid name or option.
    """
    return FitResult(run_analysis("fit", data, on_progress, models=_names(models), **options))


def sb_fit(
    data: Dataset,
    models: str | Sequence[str] = (),
    *,
    on_progress: OnProgress = unwatched,
    **options: Unpack[FitKeywords],
) -> FitResult:
    """As `fit`, for state-based models such as IV:A1B2Z:Z."""
    return FitResult(run_analysis("sb-fit", data, on_progress, models=_names(models), **options))


def compare(
    a: Source,
    b: Source | None = None,
    *,
    models: Models = CompareOptions.models,
    direction: Direction = CompareOptions.direction,
    width: int | None = None,
    levels: int | None = None,
    sort_by: Criterion = CompareOptions.sort_by,
    select: Select = CompareOptions.select,
    all_columns: bool = False,
    columns: Sequence[str] = CompareOptions.columns,
    print_settings: bool = True,
    on_progress: OnProgress = unwatched,
    **recipe: Unpack[RecipeKeywords],
) -> CompareResult:
    """Find the best model of each of two samples, and measure how far apart they are.

    Give two datasets, files or DataFrames, or the path of a zip archive of pairs such as eastA.txt
    and eastB.txt. The keywords are the options of `occam compare`, and those of `read`. Bins are
    cut on both samples together; two datasets must have the same cuts already.
    """
    given = {
        name: value for name, value in locals().items() if name in CompareOptions.__annotations__
    }
    from engine.analyses.compare import inputs
    from engine.data.pairs import Pairs

    whole = recipe_of(recipe)
    if isinstance(a, Dataset) and isinstance(b, Dataset) and not recipe:
        pairs = inputs.already_prepared(a, b)
    elif any(isinstance(each, Dataset) and each.origin for each in (a, b)):
        raise TypeError("compare takes two prepared datasets, or else two tables and a recipe")
    elif b is not None:
        files = _named_raw(a, whole, "A"), _named_raw(b, whole, "B")
        pairs = Pairs.of(*inputs.prepared_alike(*files, whole))
    elif isinstance(a, str | PathLike):
        pairs = inputs.zipped_pairs(Path(a).expanduser().read_bytes(), Path(a).name, whole)
    else:
        raise TypeError("compare takes two datasets, or the path of a zip archive")
    result: Any = ANALYSES["compare"].run(pairs, given, on_progress)
    return CompareResult(result)


def validate(
    data: Dataset,
    model: str | None = None,
    *,
    analysis: Validated = "search",
    state_based: bool = False,
    folds: int | None = None,
    fold_method: FoldMethod | None = None,
    group: str | None = None,
    permutations: int = 0,
    seed: int | None = None,
    on_progress: OnProgress = unwatched,
    **options: Any,
) -> ValidationResult:
    """Cross-validate an `analysis`, redoing all that it learns in each fold; or one fixed `model`.

    `options` are those of the analysis's own function, or with a model those of `fit`. `group` and
    `seed` replace the recipe's own. With `permutations`, the outcome is shuffled so many times for
    a p-value.
    """
    checks.one_of("analysis", analysis, get_args(Validated))
    changes: Any = {
        name: value for name, value in (("group", group), ("seed", seed)) if value is not None
    }
    if changes and isinstance(data, Dataset):
        data = read(data, **changes)
    if analysis == "search":
        learner = "sb-" * state_based + ("fit" if model else "search")
    else:
        learner, given = analysis, {"state_based": state_based, "model": model}
        options |= {name: value for name, value in given.items() if value}
    known = {each.name for each in fields(ANALYSES[learner].options)} - {"models" if model else ""}
    if unfit := sorted(options.keys() - known):
        raise OptionError(f"This doesn't apply to {ANALYSES[learner].title}.", option=unfit[0])
    options = plain_options(options) | ({"models": [model]} if model else {})
    settings = {"folds": folds, "fold_method": fold_method, "permutations": permutations}
    return ValidationResult(
        run_analysis("validate", data, on_progress, analysis=learner, options=options, **settings)
    )


def check(source: Source, **recipe: Unpack[RecipeKeywords]) -> Reported:
    """A report of each column's role, abbreviation and states, and of the checks before fitting."""
    whole, analysis = recipe_of(recipe, source), ANALYSES["check"]
    result: Any = analysis.run(analysis.input([raw_of(source, whole)], whole), {}, unwatched)
    return Reported(result, result.table.name)


def convert(data: Dataset, path: Destination = None) -> str:
    """The data in OCCAM's format, which is also written to `path` if one is given."""
    from engine.data.preparing.occam_text import occam_text

    return saved_text(occam_text(data), path)


def _names(models: str | Sequence[str]) -> list[str]:
    return [models] if isinstance(models, str) else list(models)


def _named_raw(source: Source, recipe: Recipe, letter: str) -> Any:
    if isinstance(source, Dataset):
        return source
    if not isinstance(source, str | PathLike):
        return replace(raw_of(source, recipe), name=f"DataFrame {letter}")
    with naming(Path(source).name):
        return raw_of(source, recipe)
