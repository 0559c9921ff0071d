"""Making a table of the rows under a sheet's headings, less the blanks, notes and totals."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce

import numpy as np

from engine.data import footers
from engine.data.columns import Categorical, TableColumn
from engine.data.recipe import Reading
from engine.data.table import Table, distinct_names
from engine.data.totals import total_rows
from engine.errors import DataError, QuestionError, TooLargeError, listing, shorten
from engine.io.tables.cells import Habits, tidy, typed
from engine.io.tables.headings import Headings
from engine.runtime import limits
from engine.runtime.arrays import Flags, Ints

UNNAMED = "column {}"
_LINES_NAMED = 6


@dataclass(frozen=True)
class Written:
    """The untyped columns under the headings. Other fields are as in `Habits`, but by place."""

    columns: Sequence[TableColumn]
    usual_mark: str = "."
    marks: Collection[str] = ()
    spellings: Mapping[int, str] = field(default_factory=dict)


def check_size(rows: int, columns: int) -> None:
    if columns > limits.VARIABLES:
        raise TooLargeError(f"The table has {columns:,} columns, over {limits.VARIABLES:,}.")
    if rows * columns > limits.TABLE_CELLS:
        raise TooLargeError(
            f"The table has {rows:,} rows of {columns:,} columns, and the limit is "
            f"{limits.TABLE_CELLS:,} cells."
        )


def assemble(
    name: str,
    headings: Headings,
    written: Written,
    lines: Ints,
    reading: Reading,
    ragged: Mapping[int, DataError] | None = None,
) -> Table:
    """Make the typed Table, less blank rows, repeated headings, notes and totals.

    `ragged` has an error for each malformed line, which is raised unless that line is a note.
    """
    columns, spellings, notices = written.columns, written.spellings, list(headings.notices)
    never = np.zeros(len(lines), np.bool_)
    empty = [never if spellings.get(at) else _blanks(each) for at, each in enumerate(columns)]
    names = list(map(tidy, headings.names))
    places = [at for at, heading in enumerate(names) if heading or not empty[at].all()]
    blank = reduce(np.logical_and, empty)
    keep = ~blank
    if len(places) > 1:
        keep &= ~_repeated_headings(headings.names, columns, places, lines, notices)
    if len(places) > 1 and not reading.last_row:
        used = [columns[at] for at in places]
        notes = footers.note_rows(used, [empty[at] for at in places], keep)
        keep[notes] = False
        notices += _skip_notice("Notes under the table", lines[notes])
    for line, error in (ragged or {}).items():
        if keep[np.searchsorted(lines, line)]:
            raise error
    if not keep.any():
        raise DataError(
            "No rows follow the headings. A file in OCCAM's format starts with :nominal."
        )
    among = slice(keep.argmax(), len(keep) - keep[::-1].argmax())
    notices += _skip_notice("Blank rows", lines[among][blank[among]])
    final = distinct_names([names[at] or UNNAMED.format(at + 1) for at in places])
    placed = dict(zip(final, places, strict=True))
    if changed := [new for new, at in placed.items() if new != names[at]]:
        notices.append(f"Columns with no name, or with another's, are called {listing(changed)}.")
    labels = dict(enumerate(map(tidy, headings.descriptions)))
    whole = Table(
        shorten(name, 255),
        {heading: columns[at] for heading, at in placed.items()},
        lines,
        tuple(notices),
        descriptions={heading: labels[at] for heading, at in placed.items() if labels.get(at)},
    )
    gaps = {heading: spellings.get(at, "") for heading, at in placed.items()}
    habits = Habits(written.usual_mark, written.marks, gaps)
    table = without_totals(_take_rows(whole, keep), reading, habits)
    if not reading.last_row and (question := footers.about_last_rows(table)):
        raise QuestionError.of(question)
    return table


def without_totals(written: Table, reading: Reading, habits: Habits) -> Table:
    """The typed table less its totals. It is retyped, as their labels can hide a Numeric column."""
    table, cases = typed(written, reading, habits), np.ones(len(written), np.bool_)
    for _ in range(2):  # a last row may sum the margins too
        if (totals := total_rows(table.columns)) is None:
            break
        cases[cases] = ~totals
        if written.lines.any():
            notices = _skip_notice("Totals of other rows", written.lines[~cases])
        else:
            notices = _skip_notice("Totals of other rows", np.flatnonzero(~cases) + 1, "row")
        remaining = replace(_take_rows(written, cases), notices=(*written.notices, *notices))
        table = typed(remaining, reading, habits)
    return table


def _skip_notice(what: str, places: Ints, unit: str = "line") -> list[str]:
    if not len(places):
        return []
    shown = ", ".join(map(str, places[:_LINES_NAMED].tolist()))
    more = f" and {len(places) - _LINES_NAMED:,} more" if len(places) > _LINES_NAMED else ""
    units = unit if len(places) == 1 else f"{unit}s"
    return [f"{what} are no cases, and were skipped: {units} {shown}{more}."]


def _blanks(column: TableColumn) -> Flags:
    if isinstance(column, Categorical) and (empty := [x for x in column.labels if not x.strip()]):
        return column.missing | column.has(empty)
    return column.missing


def _take_rows(table: Table, rows: Flags) -> Table:
    """These rows, without the labels that only the others had."""
    if rows.all():
        return table
    columns = {}
    for name, column in table.columns.items():
        columns[name] = taken = column.take(rows)
        if isinstance(taken, Categorical):
            used = zip(taken.labels, taken.tally()[1:].tolist(), strict=True)
            columns[name] = taken.renamed([label if size else None for label, size in used])
    return replace(table, columns=columns, lines=table.lines[rows])


def _repeated_headings(
    headings: Sequence[str],
    columns: Sequence[TableColumn],
    places: list[int],
    lines: Ints,
    notices: list[str],
) -> Flags:
    """Flag the rows that repeat the headings, as where files were joined."""
    same = np.ones(len(lines), np.bool_)
    for at in places:
        column = columns[at]
        if not isinstance(column, Categorical) or not same.any():
            return np.zeros(len(lines), np.bool_)
        same &= column.has([headings[at], headings[at].strip()])
    if same.any():
        notices.append(f"The headings come again on line {lines[same][0]}, and were skipped.")
    return same
