"""Finding the table on a sheet: its headings, and the titles, notes and blanks around it."""

import re
from collections.abc import Sequence
from functools import reduce

import numpy as np

from engine import limits
from engine.arrays import Flags, Ints
from engine.data.recipe import Reading
from engine.data.tables.cells import MISSING_SPELLINGS, WRITTEN, typed
from engine.data.tables.columns import Column, Words
from engine.data.tables.table import DataTable, distinct_names
from engine.data.unicode import normalized
from engine.errors import DataError, OptionError, TooLargeError, listing, shorten

UNNAMED = "column {}"
_TOTAL = re.compile(r"(grand )?(totals?\b.*|sum|summe|gesamt):?", re.IGNORECASE)
_MOST_NOTES = 20


def check_size(rows: int, columns: int) -> None:
    if columns > limits.VARIABLES:
        raise TooLargeError(f"The table has {columns:,} columns, over {limits.VARIABLES:,}.")
    if rows * columns > limits.TABLE_CELLS:
        raise TooLargeError(
            f"The table has {rows:,} rows of {columns:,} columns, and the limit is "
            f"{limits.TABLE_CELLS:,} cells."
        )


def find_headings(rows: Sequence[Sequence[str]], lines: Sequence[int], reading: Reading) -> int:
    """Among the first rows, the place of the first that is about as full as the table's own."""
    filled = [sum(map(bool, map(str.strip, row))) for row in rows]
    used = [at for at, count in enumerate(filled) if count]
    for at in used:  # R and pandas leave the column of row names without a name
        filled[at] += not rows[at][0].strip() and filled[at] == len(rows[at]) - 1
    if not used:
        raise DataError("The file is empty.")
    if reading.header_row:
        if chosen := [at for at in used if lines[at] == reading.header_row]:
            return chosen[0]
        raise OptionError(f"Line {reading.header_row} has no headings.", option="header_row")
    usual = sorted(filled[at] for at in used)[(3 * len(used) - 1) // 4]
    full = [at for at in used if filled[at] >= min(usual, max(2, 0.7 * usual))]
    if len(full) > 1 and filled[full[0]] < min(filled[full[1]], usual) and _is_text(rows[full[1]]):
        del full[0]  # a title in several cells, or headings over groups of columns
    while len(full) > 1 and rows[full[0]][0].startswith("#") and _is_text(rows[full[1]]):
        del full[0]  # a comment
    at = full[0]
    _check_headings(rows[at], rows[at + 1 :], lines[at])
    return at


def _is_text(row: Sequence[str]) -> bool:
    return not any(_is_number(cell) or cell in MISSING_SPELLINGS for cell in row)


def _is_number(cell: str) -> bool:
    return any(pattern.fullmatch(cell.strip()) for pattern in WRITTEN.values())


def _check_headings(headings: Sequence[str], below: Sequence[Sequence[str]], line: int) -> None:
    rows = [row for row in below if list(row) != list(headings)]
    named = [(at, cell) for at, cell in enumerate(headings) if cell.strip()]
    cells = {each for row in rows for each in enumerate(row[: len(headings)])}
    like_data = [cell for at, cell in named if _is_number(cell) or (at, cell) in cells]
    if 2 * len(like_data) > len(named):
        raise OptionError(
            f"The first row must name the columns, but it has {listing(like_data, 4)}. Add a row "
            "of names, or say which line has them. A file in OCCAM's format starts with :nominal.",
            line=line,
            option="header_row",
        )


def assemble(
    name: str,
    headings: Sequence[str],
    columns: Sequence[Column],
    lines: Ints,
    reading: Reading,
    usual_mark: str = ".",
    notices: Sequence[str] = (),
) -> DataTable:
    """From the columns under the headings, as they were written."""
    told, empty = list(notices), [blanks(column) for column in columns]
    names = [normalized(" ".join(heading.split())) for heading in headings]
    places = [at for at, heading in enumerate(names) if heading or not empty[at].all()]
    keep = ~reduce(np.logical_and, empty)
    if len(places) > 1:
        keep &= ~_repeated(headings, columns, places, lines, told)
        keep &= ~_closing(columns[places[0]], [empty[at] for at in places], keep, lines, told)
    if not keep.any():
        raise DataError(
            "No rows follow the headings. A file in OCCAM's format starts with :nominal."
        )
    given = [names[at] or UNNAMED.format(at + 1) for at in places]
    final = distinct_names(given)
    if changed := [new for new, at in zip(final, places, strict=True) if new != names[at]]:
        told.append(f"Columns with no name, or with another's, are called {listing(changed)}.")
    kept = {
        heading: columns[at] if keep.all() else _pruned(columns[at].take(keep))
        for heading, at in zip(final, places, strict=True)
    }
    found = typed(kept, lines := lines[keep], reading, usual_mark, told)
    return DataTable(shorten(name, 255), found, lines, tuple(told))


def skipped_title(rows: Sequence[Sequence[str]], line: int) -> list[str]:
    above = any(cell.strip() for row in rows for cell in row)
    return [f"The headings are on line {line}. What stands above them was skipped."] * above


def blanks(column: Column) -> Flags:
    if isinstance(column, Words) and (empty := [x for x in column.labels if not x.strip()]):
        return column.missing | column.has(empty)
    return column.missing


def _pruned(column: Column) -> Column:
    """Less the labels of rows that were dropped, which could hide that it holds numbers."""
    if not isinstance(column, Words):
        return column
    used = column.tally()[1:].tolist()
    return column.renamed([x if n else None for x, n in zip(column.labels, used, strict=True)])


def _repeated(
    headings: Sequence[str],
    columns: Sequence[Column],
    places: list[int],
    lines: Ints,
    told: list[str],
) -> Flags:
    """Rows that repeat the headings, as where files were joined."""
    same = np.ones(len(lines), np.bool_)
    for at in places:
        column = columns[at]
        if not isinstance(column, Words) or not same.any():
            return np.zeros(len(lines), np.bool_)
        same &= column.has([headings[at], headings[at].strip()])
    if same.any() and lines[0]:
        told.append(f"The headings come again on line {lines[same][0]}, and were skipped.")
    return same & (lines > 0)


def _closing(first: Column, empty: list[Flags], keep: Flags, lines: Ints, told: list[str]) -> Flags:
    """Notes and totals under the table. They start with text that no other row has."""
    closing = np.zeros(len(keep), np.bool_)
    if not isinstance(first, Words) or not lines.any():
        return closing
    uses, rows = first.tally(), np.flatnonzero(keep)
    named_rows = 2 * len(first.labels) > len(rows)
    for row in rows[: -_MOST_NOTES - 1 : -1]:
        text = "" if empty[0][row] else first.labels[first.codes[row]].strip()
        alone = all(blank[row] for blank in empty[1:]) and not _is_number(text)
        note = alone and (" " in text or not named_rows) and text not in MISSING_SPELLINGS
        if uses[first.codes[row] + 1] > 1 or not (note or _TOTAL.fullmatch(text)):
            break
        closing[row] = True
        told.append(f'Line {lines[row]}, "{shorten(text)}", is not a case and was skipped.')
    return closing
