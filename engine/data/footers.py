"""Finding the notes under a table, and asking about a last row that may be no case."""

import re
from collections.abc import Sequence

import numpy as np

from engine.data.columns import Categorical, TableColumn
from engine.data.gaps import MISSING_SPELLINGS
from engine.data.numerals import is_number, open_end
from engine.data.table import Table
from engine.data.totals import TOTAL
from engine.errors import Question, answer, shorten
from engine.runtime.arrays import Flags, Ints

MOST_NOTES = 20
_ROWS_COMPARED = 200
_NOTE = re.compile(r"(?:(?:foot)?notes?|sources?|legend|key|n\.?b\.?|quelle) ?:|[*†‡©#] ?\w", re.I)
_CAPTION = re.compile(r"(?:(?:foot)?notes?|sources?|legend|key|abbreviations):?", re.IGNORECASE)
_SUMMARY = re.compile(rf"{TOTAL.pattern}|(?:mean|average|median|sd|std|min|max):?", re.I)


def note_rows(columns: Sequence[TableColumn], empty: Sequence[Flags], used: Flags) -> list[int]:
    """The rows at the end that are notes. `empty` flags each column's blank cells."""
    rows, notes = np.flatnonzero(used), list[int]()
    last = rows[-MOST_NOTES - 1 :]
    after_blank = last[1:][np.diff(last) > 1]
    for row in last[:0:-1].tolist():
        filled = [column for column, blank in zip(columns, empty, strict=True) if not blank[row]]
        above = rows[rows < row][-_ROWS_COMPARED:]
        apart = len(after_blank) > 0 and row >= after_blank[-1] and 2 * len(filled) <= len(columns)
        if not isinstance(first := filled[0], Categorical):
            break
        full = np.sum([~blank[above] for blank in empty[:_ROWS_COMPARED]], axis=0) > 1
        values = set(map(str.strip, first.take(above[full]).texts())) - MISSING_SPELLINGS
        # Among a few categories one word is odd enough, unless the row lacks just one value.
        few = len(columns) > 2 and 2 * len(values) <= len(above)
        text, alone = first.labels[first.codes[row]].strip(), len(filled) == 1
        if not _is_note(text, values, alone, apart, extra_words=-1 if few else len(columns) == 2):
            break
        notes.append(row)
    return sorted({*notes, *_under_a_caption(columns[0], empty, last[1:])})


def _under_a_caption(first: TableColumn, empty: Sequence[Flags], rows: Ints) -> list[int]:
    """The rest of these ascending rows, from one that says only Notes, Key or the like."""
    if isinstance(first, Categorical):
        for row, text in zip(rows, first.take(rows).texts(), strict=True):
            alone = _CAPTION.fullmatch(text.strip()) and all(blank[row] for blank in empty[1:])
            if alone and np.count_nonzero(first.codes == first.codes[row]) == 1:
                return list(rows[rows >= row].tolist())
    return []


def _is_note(text: str, values: set[str], alone: bool, apart: bool, extra_words: int) -> bool:
    """Whether a row's first text is no value of its column, which has these `values` above it.

    It is `alone` in its row, or the row is sparse and set `apart` by a blank one. Alone, it must
    have more than `extra_words` beyond the longest value's.
    """
    if text in values or text in MISSING_SPELLINGS or is_number(text) or open_end(text):
        return False
    if _NOTE.match(text) and sum(bool(_NOTE.match(value)) for value in values) <= len(values) / 2:
        return True
    if TOTAL.fullmatch(text) and not alone:
        return False  # that depends on its numbers
    wordier = all(
        is_number(value) or text.count(" ") > value.count(" ") + extra_words for value in values
    )
    return apart or (alone and (wordier or bool(TOTAL.fullmatch(text))))


def about_last_rows(table: Table) -> Question | None:
    """A question, if the table ends in rows such as Mean, or a Total that is not the sum.

    A row that is as complete as the others is a case, whatever it is called.
    """
    first, row = next(iter(table.columns.values())), len(table)
    if not isinstance(first, Categorical):
        return None
    uses = first.tally()
    while row > 2 and (code := first.codes[row - 1]) >= 0:
        if uses[code + 1] > 1 or not _SUMMARY.fullmatch(first.labels[code]):
            break
        row -= 1
    if row == len(table):
        return None
    gaps = (column.missing for column in table.columns.values())
    lacking = any(missing[row] and missing[:row].mean() < 0.5 for missing in gaps)
    if not lacking and not all(map(is_number, first.take(np.arange(row)[-100:]).texts())):
        return None
    label = shorten(first.labels[first.codes[row]])
    return is_it_a_case(
        table, row, f'{shorten(next(iter(table.columns)))} has "{label}" under the table.'
    )


def is_it_a_case(table: Table, row: int, finding: str) -> Question:
    """Ask whether the cases end above this row."""
    before, last = (int(table.lines[at]) or at + 1 for at in (row - 1, len(table) - 1))
    return table.question(
        row,
        f"{finding} Is that row a case?",
        answer("No, the cases end above it", last_row=before),
        answer("Yes, it is a case", last_row=last),
    )
