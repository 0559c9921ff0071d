"""Tables whose cells have types already, as those of pandas' DataFrames do."""

import datetime
from collections.abc import Collection, Sequence
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from engine.data.columns import Categorical, Numeric, TableColumn, number_label
from engine.data.recipe import Reading
from engine.data.scales import in_natural_order, steps_on_a_scale
from engine.data.table import Table, distinct_names
from engine.errors import DataError, shorten
from engine.io.tables import layout
from engine.io.tables.cells import Habits, tidy, typed
from engine.io.tables.headings import qualtrics_labels

if TYPE_CHECKING:
    import pandas


def cell_text(cell: object) -> str:
    if isinstance(cell, str):
        return str(cell)  # the commonest, and the other checks are slow
    if isinstance(cell, bool | np.bool_):
        return str(cell).upper()
    if isinstance(cell, int | np.integer):
        return str(cell)
    if isinstance(cell, Real):
        return number_label(float(cell))
    if isinstance(cell, datetime.datetime):
        return cell.isoformat(" ").removesuffix(" 00:00:00")
    return str(cell)


def column_names(headings: Sequence[object]) -> list[str]:
    return distinct_names([tidy(cell_text(heading)) for heading in headings])


def read_frame(
    frame: "pandas.DataFrame",
    name: str,
    reading: Reading,
    *,
    declared: bool = False,
    every_row: bool = False,
    usual_mark: str = ".",
) -> Table:
    """Read a DataFrame, less its index, and less any totals unless `every_row` must stay.

    A word such as NA is a state in a column of categories, or if the source has `declared` what is
    missing. `usual_mark` is the decimal mark to expect in numbers that are text.
    """
    frame = frame if every_row else frame.iloc[: reading.last_row]
    layout.check_size(*frame.shape)
    if not frame.size:
        raise DataError("The table has no rows, or no columns.")
    names = column_names(list(frame.columns))
    first_rows = [list(map(cell_text, row)) for row in frame.iloc[:2].to_numpy(object)]
    labels, skipped = qualtrics_labels(names, [] if every_row or len(frame) < 3 else first_rows)
    frame = frame.iloc[skipped:]
    columns = {heading: _column(frame.iloc[:, at]) for at, heading in enumerate(names)}
    written = Table(
        shorten(name, 255),
        columns,
        np.zeros(len(frame), np.int64),
        ("The first rows are Qualtrics' headings, and no cases.",) if skipped else (),
        descriptions=dict(zip(names, map(tidy, labels), strict=False)),
    )
    ordered = {x for x, each in columns.items() if isinstance(each, Categorical) and each.ordered}
    known: Collection[str] = columns if declared else ordered
    with_types = typed if every_row else layout.without_totals
    return with_types(written, reading, Habits(usual_mark, declared=known))


def _column(series: "pandas.Series[Any]") -> TableColumn:
    from pandas.api.types import infer_dtype

    if series.dtype == "category":
        labels = list(map(cell_text, series.cat.categories))
        if not series.cat.ordered and labels == sorted(labels) and steps_on_a_scale(labels):
            series = series.cat.reorder_categories(labels := in_natural_order(labels))
        return Categorical(np.asarray(series.cat.codes, np.int32), tuple(labels), ordered=True)
    # Older releases of pandas call floats mixed if a None is among them.
    kind = infer_dtype(series.dropna() if series.dtype == object else series)
    if kind == "floating" or (series.dtype.kind in "iu" and not (series > 2**53).any()):
        return Numeric(series.to_numpy(np.float64, na_value=np.nan))
    if kind.startswith(("mixed", "unknown")):  # pandas takes True for 1, and can't count lists
        series = series.map(cell_text, na_action="ignore")
    codes, distinct = series.factorize()
    return Categorical(codes.astype(np.int32), tuple(map(cell_text, distinct)))
