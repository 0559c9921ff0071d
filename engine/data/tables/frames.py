"""Tables whose cells have types already: pandas' DataFrames, and SPSS and Stata files."""

import datetime
import io
from collections.abc import Mapping
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from engine import limits
from engine.data.recipe import Reading
from engine.data.tables import layout
from engine.data.tables.cells import cleaned, typed
from engine.data.tables.columns import Column, Numbers, Words, number_in, number_label
from engine.data.tables.table import DataTable, distinct_names
from engine.errors import DataError, listing, shorten

if TYPE_CHECKING:
    import pandas

# By pyreadstat, when columns have no names, rows outnumber the header's count, and the like.
_LET_THROUGH = (IndexError, OverflowError, TypeError, UnicodeError)


def cell_text(cell: object) -> str:
    if isinstance(cell, bool | np.bool_):
        return str(cell).upper()
    if isinstance(cell, int | np.integer):
        return str(cell)
    if isinstance(cell, Real):
        return number_label(float(cell))
    if isinstance(cell, datetime.datetime):
        return cell.isoformat(" ").removesuffix(" 00:00:00")
    return str(cell)


def read_frame(frame: "pandas.DataFrame", name: str, reading: Reading) -> DataTable:
    """Every row keeps its place. The index is not a column."""
    layout.check_size(*frame.shape)
    if not frame.size:
        raise DataError("The table has no rows, or no columns.")
    names = distinct_names([" ".join(cell_text(heading).split()) for heading in frame.columns])
    columns = {heading: _column(frame.iloc[:, at]) for at, heading in enumerate(names)}
    lines, notices = np.zeros(len(frame), np.int64), list[str]()
    free = {n: c for n, c in columns.items() if not (isinstance(c, Words) and c.ordered)}
    found = {
        n: cleaned(c.words, reading, keep_dashes=True) for n, c in columns.items() if n not in free
    }
    found_free = typed(free, lines, reading, ".", notices)
    return DataTable(shorten(name, 255), columns | found | found_free, lines, tuple(notices))


def _column(series: "pandas.Series[Any]") -> Column:
    if series.dtype == "category":
        labels = tuple(map(cell_text, series.cat.categories))
        return Words(np.asarray(series.cat.codes, np.int32), labels, ordered=True)
    if series.dtype.kind in "iuf" and not (series.dtype.kind != "f" and series.max() > 2**53):
        return Numbers(series.to_numpy(np.float64, na_value=np.nan))
    try:
        codes, distinct = series.factorize()
    except TypeError:  # such as lists
        codes, distinct = series.map(str, na_action="ignore").factorize()
    return Words(codes.astype(np.int32), tuple(map(cell_text, distinct)))


def read_labelled(content: bytes, name: str, program: str, reading: Reading) -> DataTable:
    """`program` is SPSS or Stata. Value labels become states, and missing codes are heeded."""
    import pandas
    import pyreadstat

    read: Any = pyreadstat.read_sav if program == "SPSS" else pyreadstat.read_dta
    try:
        about = read(io.BytesIO(content), metadataonly=True)[1]
        layout.check_size(about.number_rows or 0, about.number_columns)
        most = limits.TABLE_CELLS // max(1, about.number_columns) + 1
        frame, about = read(io.BytesIO(content), row_limit=most if not about.number_rows else 0)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, *_LET_THROUGH):
        raise DataError(f"The {program} file is damaged, or has a password.") from None
    notices = []
    for heading, kind in about.readstat_variable_types.items():
        if kind == "float" and frame[heading].dtype.kind == "f":  # single precision: 0.1 is 0.1
            frame[heading] = frame[heading].astype(np.float32).astype(str).astype(np.float64)
    for heading, labels in about.variable_value_labels.items():
        frame[heading] = frame[heading].mask(
            frame[heading].isin([*reading.missing, *map(number_in, reading.missing)])
        )
        present = sorted(frame[heading].dropna().unique())
        if 2 * sum(value in labels for value in present) > len(
            present
        ):  # and not just a scale's ends
            states = distinct_names(
                [str(labels.get(value) or cell_text(value)) for value in present]
            )
            frame[heading] = pandas.Categorical(frame[heading], present).rename_categories(
                dict(zip(present, states, strict=True))
            )
        elif coded := _labelled(present, labels):
            notices.append(
                f"{shorten(heading)} is read as numbers, with {listing(coded)} among them. "
                "If those stand for no answer, list them as missing."
            )
    table = read_frame(frame, name, reading)
    return DataTable(table.name, table.columns, table.lines, (*table.notices, *notices))


def _labelled(present: list[Any], labels: Mapping[Any, str]) -> list[str]:
    return [f"{cell_text(value)} ({labels[value]})" for value in present if value in labels]
