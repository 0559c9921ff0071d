"""Finding a table's headings among its first rows, and any rows of labels below them."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, filterfalse, pairwise, repeat, zip_longest
from typing import NamedTuple

from engine.data.columns import number_in
from engine.data.gaps import MISSING_SPELLINGS
from engine.data.numerals import is_number, open_end
from engine.data.recipe import Reading
from engine.errors import Answer, DataError, OptionError, QuestionError, answer, listing

Row = Sequence[str]

ROWS_SAMPLED = 500
_COLUMNS_JUDGED = 200
_LONG_SERIES = 6  # numbers in a row, which would seldom ascend by chance
_QUALTRICS_ID = '{"ImportId":'
_QUALTRICS_LABELS = {"response id", "responseid", "start date", "startdate", "recorded date"}
_SURVEYMONKEY_KINDS = ("Response", "Open-Ended Response")
_NAMES_ROWS = re.compile(r"id|name|no|nr|number|.*[_ .]id", re.IGNORECASE)


class Headings(NamedTuple):
    """A table's column names, any longer labels for them, and the row where its cases start."""

    names: Row
    descriptions: Row
    body: int
    notices: list[str]


def find_headings(rows: Sequence[Row], lines: Sequence[int], reading: Reading) -> Headings:
    """The headings, from the row that `reading` names or else from the likeliest one."""
    used = [at for at, row in enumerate(rows) if any(map(str.strip, row))]
    if not used:
        raise DataError("The file is empty.")
    if reading.header_row == 0:
        at = _full_rows(rows, used)[0]
        names: Row = [f"V{number}" for number in range(1, _width(rows[at:]) + 1)]
        skipped = [f"What stands above line {lines[at]} was skipped."] if at > used[0] else []
        return Headings(names, (), at, skipped)
    if reading.header_row:
        if not (chosen := [at for at in used if lines[at] == reading.header_row]):
            raise OptionError(f"Line {reading.header_row} has no headings.", option="header_row")
        at = chosen[0]
    else:
        at = _guess_heading_row(rows, lines, used)
    notices = []
    if at > used[0]:
        notices.append(f"The headings are on line {lines[at]}. What stands above them was skipped.")
    names, descriptions, body = _with_labels(rows, lines, at, guessing=not reading.header_row)
    if body > at + 1:
        extra = " and ".join(str(lines[each]) for each in range(at + 1, body))
        subject = f"Line {extra} describes" if body == at + 2 else f"Lines {extra} describe"
        notices.append(f"{subject} the columns, so the cases start below that.")
    return Headings(names, descriptions, body, notices)


def qualtrics_labels(names: Row, first_rows: Sequence[Row]) -> tuple[Row, int]:
    """Qualtrics' questions, if a DataFrame's first rows have them, and the rows to skip."""
    rows = [names, *first_rows]
    if not _is_qualtrics(rows, 0):
        return (), 0
    return rows[1], 1 + _has_import_ids(rows, 2)


def lacks_first_heading(rows: Sequence[Row], at: int) -> bool:
    """Whether R's write.table wrote this row: all below it start with one more cell, a name."""
    headings, below = rows[at], [row for row in rows[at + 1 :] if any(map(str.strip, row))]
    if not headings or not below or any(len(row) != len(headings) + 1 for row in below):
        return False

    def is_unique(place: int) -> bool:
        return len({row[place] for row in below}) == len(below)

    last_is_unnamed = _NAMES_ROWS.fullmatch(headings[0]) and not is_unique(1)
    has_last = any(row[-1].strip() for row in below)
    return is_unique(0) and has_last and not last_is_unnamed and _is_case(below[0], below[1:])


def _filled(row: Row) -> int:
    return len(row) - list(map(str.strip, row)).count("")


def _width(rows: Sequence[Row]) -> int:
    """The number of cells that most rows have."""
    widths = sorted(len(row) for row in rows if _filled(row))
    return widths[len(widths) // 2]


def _cells_named(row: Row) -> int:
    """The number of filled cells, counting the blank that R and pandas put over row names."""
    filled = _filled(row)
    return filled + (not row[0].strip() and filled == len(row) - 1)


def _full_rows(rows: Sequence[Row], used: list[int]) -> list[int]:
    """The places of the rows that are about as full as the table's own."""
    filled = {at: _cells_named(rows[at]) for at in used}
    usual = sorted(filled.values())[(3 * len(used) - 1) // 4]
    return [at for at in used if filled[at] >= min(usual, max(2, 0.7 * usual))]


def _guess_heading_row(rows: Sequence[Row], lines: Sequence[int], used: list[int]) -> int:
    """The place of the headings: the first full row that is neither a title nor a case."""

    def is_case(at: int) -> bool:
        return _is_case(rows[at], rows[at + 1 :])

    def could_be_headings(at: int) -> bool:
        evidence, cells = _evidence(rows[at], rows[at + 1 :]), filter(None, rows[at])
        words = not any(is_number(cell.strip()) or cell in MISSING_SPELLINGS for cell in cells)
        return bool(evidence.decisive) or (words and len(evidence.values) <= evidence.headings)

    if _is_surveymonkey(rows, used[0]):
        return used[0]
    at, *others = _full_rows(rows, used)
    for below in others:
        # A comment, a title in several cells, or headings over groups of columns.
        lesser = rows[at][0].startswith("#") or _cells_named(rows[at]) < _filled(rows[below])
        if not (lesser and could_be_headings(below)) or _is_qualtrics(rows, at):
            break
        at = below
    if not is_case(at):
        return at
    above = [each for each in used if each < at and _filled(rows[each]) > 1]
    above = [each for each in above if rows[each][0][:1] != "#" or len(rows[each]) == len(rows[at])]
    if above and not is_case(above[-1]):
        return above[-1]  # headings that leave many columns unnamed
    values = _evidence(rows[at], rows[at + 1 :]).values
    raise _question(
        lines[at],
        f"The first row must name the columns, but it has {listing(values, 4)}, like "
        "the rows below it. Is it a case? (A file in OCCAM's format starts with :nominal.)",
        answer("It is a case, and the file has no headings", header_row=0),
        answer("It has the headings", header_row=lines[at]),
    )


def _question(line: int, text: str, *answers: Answer) -> QuestionError:
    return QuestionError.of({"text": text, "line": line, "answers": list(answers)})


class _Evidence(NamedTuple):
    """What suggests that a row is a case, or that it is headings.

    `values` are its cells that are like those below them. `headings` counts those that are unlike
    them, and `decisive` those of them that are a word over a column of numbers.
    """

    values: list[str]
    headings: int
    decisive: int


def _evidence(row: Row, below: Sequence[Row]) -> _Evidence:
    cells = list(_cells_over_columns(row, below))
    numbers = [(cell, column) for cell, column in cells if is_number(cell)]
    series = _is_series([cell for cell, _ in numbers], any(x in under for x, under in numbers))
    values, headings, decisive = [], 0, 0
    for cell, column in cells:
        distinct = set(column)
        if is_number(cell):
            if series:
                headings += 1
            elif not distinct or any(map(is_number, distinct)):
                values.append(cell)
        elif cell in distinct:
            values.append(cell)
        elif distinct and all(map(is_number, distinct)):
            headings += 1
            decisive += not open_end(cell) and cell.casefold() not in ("none", "unknown")
        else:
            headings += 0 < 2 * len(distinct) <= len(column)
    return _Evidence(values, headings, decisive)


def _cells_over_columns(row: Row, below: Sequence[Row]) -> Iterator[tuple[str, Row]]:
    """Each of the row's values, with those below it.

    Where files were joined the headings recur whole, but not as often as a case does.
    """
    others: Sequence[Row] = [each for each in below if list(each) != list(row)]
    if len(below) - len(others) > max(1, len(below) / 10):
        others = below
    columns = zip_longest(*(each[:_COLUMNS_JUDGED] for each in others), fillvalue="")
    for cell, column in zip(row[:_COLUMNS_JUDGED], chain(columns, repeat(())), strict=False):
        if cell.strip() not in MISSING_SPELLINGS:
            written = set(column)
            if not all(x == x.strip() and x not in MISSING_SPELLINGS for x in written):
                column = tuple(filterfalse(MISSING_SPELLINGS.__contains__, map(str.strip, column)))
            yield cell.strip(), column


def _is_series(cells: list[str], recurring: bool) -> bool:
    """Whether the numbers form a series, as the years or doses that head a wide table do."""
    numbers = list(map(number_in, cells))
    steps = [later - earlier for earlier, later in pairwise(numbers)]
    if not steps or not all(step > 0 for step in steps):
        return False
    regular = (len(steps) > 1 and len(set(steps)) == 1) or 1800 <= numbers[0] < numbers[-1] <= 2100
    return len(numbers) >= _LONG_SERIES or (regular and not recurring)


def _is_case(row: Row, below: Sequence[Row]) -> bool:
    evidence = _evidence(row, below)
    return not evidence.decisive and len(evidence.values) > evidence.headings


def _with_labels(
    rows: Sequence[Row], lines: Sequence[int], at: int, guessing: bool
) -> tuple[Row, Row, int]:
    """The names, any descriptions of them, and the place of the first case."""
    body = at + 1
    if _is_surveymonkey(rows, at):
        return *_surveymonkey_names(rows[at], rows[body]), body + 1
    described = _is_qualtrics(rows, at) or (guessing and _has_labels(rows, lines, body))
    descriptions = [cell.strip(" -–—=") for cell in rows[body]] if described else ()
    body += described
    return rows[at], descriptions, body + _has_import_ids(rows, body)


def _has_import_ids(rows: Sequence[Row], at: int) -> bool:
    return at < len(rows) and any(cell.startswith(_QUALTRICS_ID) for cell in rows[at])


def _is_qualtrics(rows: Sequence[Row], at: int) -> bool:
    """Whether the row below this one has the questions of a Qualtrics export."""
    second = rows[at + 1] if at + 1 < len(rows) else ()
    named = not _QUALTRICS_LABELS.isdisjoint(cell.casefold() for cell in second)
    return _has_import_ids(rows, at + 2) or (named and _filled(rows[at]) >= _filled(second))


def _has_labels(rows: Sequence[Row], lines: Sequence[int], at: int) -> bool:
    """Whether this row has questions or units, and no case. Raises a question if in doubt."""
    if at + 2 >= len(rows) or list(rows[at]) == list(rows[at - 1]):
        return False
    row, below = rows[at], rows[at + 1 :]
    if _filled(row) and not "".join(row).strip(" -–—="):
        return True  # a rule, or the units of columns that have none
    if any(is_number(cell.strip()) for cell in row) or (evidence := _evidence(row, below)).values:
        return False
    questions = sum(
        cell.endswith("?") or all(cell.count(" ") > value.count(" ") + 1 for value in set(column))
        for cell, column in _cells_over_columns(row, below)
        if column and 2 * len(set(column)) <= len(column) and not is_number(column[0])
    )
    plain = evidence.decisive or any(cell.strip().endswith("?") for cell in row)
    if evidence.decisive + questions > 1 and not plain:
        raise _question(
            lines[at],
            f"The row has {listing(list(filter(None, row)), 3)}, unlike those below it. "
            "Does it describe the columns?",
            answer("No, it is a case", header_row=lines[at - 1]),
            answer("Yes, leave it out", header_row=lines[at - 1], leave_out="1"),
        )
    return evidence.decisive + questions > 1


def _is_surveymonkey(rows: Sequence[Row], at: int) -> bool:
    """Whether this row has SurveyMonkey's questions, and the next one the kinds of answer."""
    if at + 2 >= len(rows) or _filled(rows[at]) < 2 or not _filled(second := rows[at + 1]):
        return False
    kinds = [
        cell
        for place, cell in enumerate(second)
        if cell in _SURVEYMONKEY_KINDS
        and not any(cell in row[place : place + 1] for row in rows[at + 2 :])
    ]
    respondents = re.sub("[ _]", "", rows[at][0]).casefold() == "respondentid"
    return len(kinds) > 1 or (not second[0].strip() and (respondents or bool(kinds)))


def _surveymonkey_names(first: Row, second: Row) -> tuple[Row, Row]:
    """Names and descriptions from two rows: questions, and under them each column's option."""
    pairs = list(zip_longest(first, second, fillvalue=""))
    names, descriptions, question = [], [], ""
    for place, (heading, option) in enumerate(pairs):
        question = heading or question
        option = "" if option in _SURVEYMONKEY_KINDS else option
        shared = not heading or (place + 1 < len(pairs) and not pairs[place + 1][0])
        whole = f"{question}: {option}" if option else heading
        names.append(whole if shared else heading)
        descriptions.append(whole if second[place : place + 1] != [""] else "")
    return names, descriptions
