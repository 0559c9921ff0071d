"""The public functions. They load the kernels when called, so that importing `occam` is quick."""

import os
from collections.abc import Sequence
from pathlib import Path

from engine.analyses.search.options import (
    Direction,
    Models,
    Prefer,
    Reference,
    ReportOrder,
    ReportSort,
    SearchOptions,
    SortBy,
)
from engine.data.dataset import Dataset
from engine.progress import OnProgress, unwatched
from occam.results import SearchResult


def read(path: str | os.PathLike[str], *, function_values: bool = False) -> Dataset:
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
    given = {name: value for name, value in locals().items() if name not in ("data", "on_progress")}
    if not isinstance(data, Dataset):
        raise TypeError(f"data must be a Dataset from occam.read(), not {type(data).__name__}")
    options = SearchOptions(**given)

    from engine.analyses.search import beam

    return SearchResult(beam.search(data, options, on_progress))
