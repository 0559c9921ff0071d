"""The public functions. They load the kernels when called, so that importing `occam` is quick."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypedDict, Unpack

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
from engine.data.dataset import Dataset
from engine.data.pairs import Pairs, read_pairs
from engine.errors import naming
from engine.progress import OnProgress, unwatched
from engine.report.blocks import Layout
from occam.results import CompareResult, FitResult, SearchResult

File = str | os.PathLike[str]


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


def read(path: File, *, function_values: bool = False) -> Dataset:
    """Read a file in OCCAM's format, plain, zipped or gzipped.

    With `function_values`, the weights are the values of a function and not counts.
    Raises `DataError`, with the line and the cause, if the file can't be read in exactly one way.
    """
    from engine.data.occam_file import read_occam

    file = Path(path).expanduser()
    return read_occam(file.read_bytes(), file.name, function_values=function_values)


def search(
    data: Dataset,
    *,
    models: Models = SearchOptions.models,
    direction: Direction | None = None,
    start: str | None = None,
    reference: Reference | None = None,
    width: int | None = None,
    levels: int | None = None,
    sort_by: SortBy = SearchOptions.sort_by,
    prefer: Prefer | None = None,
    alpha_threshold: float | None = None,
    report_sort: ReportSort = SearchOptions.report_sort,
    report_order: ReportOrder = SearchOptions.report_order,
    inverse_notation: bool = False,
    all_columns: bool = False,
    columns: Sequence[str] = SearchOptions.columns,
    print_settings: bool = True,
    print_variables: bool = True,
    on_progress: OnProgress = unwatched,
) -> SearchResult:
    """Search the lattice of models for the simplest that explains the data.

    From `start`, each level tries the neighbours of the models kept so far, and keeps the best
    `width` by `sort_by`. The keywords are the options of `occam search`. One left at None takes
    the file's setting, or else its default: up from the bottom, width 3, 7 levels, threshold 0.05.

    Raises `OptionError` for an invalid option, and `TooLargeError` for a level that can't finish.
    """
    return SearchResult(_run("search", **locals()))


def sb_search(
    data: Dataset,
    *,
    models: StateModels = "loopless",
    max_order: int | None = None,
    reference_model: str | None = None,
    direction: Direction | None = None,
    start: str | None = None,
    reference: Reference | None = None,
    width: int | None = None,
    levels: int | None = None,
    sort_by: SortBy = SearchOptions.sort_by,
    prefer: Prefer | None = None,
    alpha_threshold: float | None = None,
    report_sort: ReportSort = SearchOptions.report_sort,
    report_order: ReportOrder = SearchOptions.report_order,
    all_columns: bool = False,
    columns: Sequence[str] = SearchOptions.columns,
    print_settings: bool = True,
    print_variables: bool = True,
    on_progress: OnProgress = unwatched,
) -> SearchResult:
    """Search state-based models, whose components may name single states, as in IV:A1B2Z:Z.

    `max_order` is the most variables besides the DV that a new component may name. The other
    keywords are those of `search`. If there are too many components to try, the `TooLargeError`
    has a `max_order` that would work as its `suggestion`.
    """
    return SearchResult(_run("sb-search", **locals()))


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
    return FitResult(_run("fit", data, on_progress, models=_names(models), **options))


def sb_fit(
    data: Dataset,
    models: str | Sequence[str] = (),
    *,
    on_progress: OnProgress = unwatched,
    **options: Unpack[FitKeywords],
) -> FitResult:
    """As `fit`, for state-based models such as IV:A1B2Z:Z."""
    return FitResult(_run("sb-fit", data, on_progress, models=_names(models), **options))


def compare(
    a: File | Dataset,
    b: File | Dataset | None = None,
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
) -> CompareResult:
    """Find the best model of each of two samples, and measure how far apart they are.

    Give two datasets or files, or the path of a zip archive of pairs such as eastA.txt and
    eastB.txt. The keywords are the options of `occam compare`.
    """
    given = {
        name: value for name, value in locals().items() if name in CompareOptions.__annotations__
    }
    if b is not None:
        pairs = Pairs.of(_dataset(a), _dataset(b))
    elif isinstance(a, Dataset):
        raise TypeError("compare takes two datasets, or the path of a zip archive")
    else:
        pairs = read_pairs(Path(a).expanduser().read_bytes(), Path(a).name)
    result: Any = ANALYSES["compare"].run(pairs, given, on_progress)
    return CompareResult(result)


def _run(analysis: str, data: Dataset, on_progress: OnProgress, **options: Any) -> Any:
    if not isinstance(data, Dataset):
        raise TypeError(f"data must be a Dataset from occam.read(), not {type(data).__name__}")
    return ANALYSES[analysis].run(data, options, on_progress)


def _names(models: str | Sequence[str]) -> list[str]:
    return [models] if isinstance(models, str) else list(models)


def _dataset(source: File | Dataset) -> Dataset:
    if isinstance(source, Dataset):
        return source
    with naming(Path(source).name):
        return read(source)
