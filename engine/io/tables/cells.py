"""From cells as they were written to Numeric and Categorical columns, with their gaps missing."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from engine.data import numerals
from engine.data.columns import Categorical, Numeric, TableColumn, numbers_of
from engine.data.gaps import Gaps
from engine.data.recipe import DEFAULT_BINS, Reading
from engine.data.table import Table
from engine.data.unicode import normalized
from engine.errors import Question, answer, listing, shorten
from engine.runtime import limits

_BESIDE_NORTH_AMERICA = frozenset({"EU", "EMEA", "APAC", "LATAM", "ZA"})  # the last, Namibia
_MOST_OPEN_ENDS = 20
_SHARE_PAST_AN_OPEN_END = 1 / DEFAULT_BINS  # or it would not lie in the outer bin


@dataclass(frozen=True)
class Habits:
    """What a reader knows of how its file is written.

    `usual` is the decimal mark that files like this have. `declared` are the columns whose source
    has said what is missing in them. A reader may have parsed some columns as numbers already: then
    `marks` has the decimal marks that it saw in them, and `spellings` how each wrote its gaps.
    """

    usual: str = "."
    marks: Collection[str] = ()
    spellings: Mapping[str, str] = field(default_factory=dict)
    declared: Collection[str] = ()


class _Numerals(NamedTuple):
    """A column's labels that are numbers, its open-ended ones, and the marks that fit them all."""

    plain: list[str]
    ends: dict[str, tuple[str, int]]
    marks: set[str]


def tidy(text: str) -> str:
    """Normalize text, and drop outer and doubled spaces, and NULs, which PostgreSQL can't store."""
    return " ".join(normalized(text).replace("\0", "").split())


def typed(table: Table, reading: Reading, habits: Habits) -> Table:
    """The table with its gaps missing, and each unordered column of numerals made Numeric."""
    written = {name: _tidied(name, column, reading) for name, column in table.columns.items()}
    gaps, notices = Gaps(reading, habits.declared), list[str]()
    columns, questions = gaps.marked(written, habits.spellings), dict[str, Question]()
    free = {
        name: column
        for name, column in columns.items()
        if isinstance(column, Categorical) and not column.ordered and not reading.is_text(name)
    }
    numeric = {name: x for name, words in free.items() if (x := _numerals(name, words, reading))}
    shown = set(habits.marks).union(*(numerals.marks_shown(x.plain) for x in numeric.values()))
    known = reading.decimal or (shown.pop() if len(shown) == 1 else None)
    file_mark = known or habits.usual
    for name, words in free.items():
        if cells := numeric.get(name):
            if _are_choices(name, cells, reading, file_mark):
                notices.append(
                    f"{shorten(name)} is read as lists of choices, and not as numbers with a "
                    "decimal comma."
                )
            elif len(cells.marks) > 1 and not known and (doubt := _other_mark(cells, file_mark)):
                questions[name] = _ask_which_mark(table, name, words, doubt)
            else:
                mark = min(cells.marks) if len(cells.marks) == 1 else file_mark
                surely = reading.is_numbers(name)
                columns[name] = _as_numeric(name, words, cells, mark, surely, notices)
        elif reading.is_numbers(name) and any(map(numerals.is_number, words.labels)):
            columns[name] = numerals.with_plain_numbers(words, file_mark)
        elif all(label.upper() in ("TRUE", "FALSE") for label in words.labels):
            columns[name] = words.renamed([label.upper() for label in words.labels])
        elif _may_have_north_america(name, written[name].words, words, reading):
            questions[name] = _ask_if_a_place(table, name, written[name].words)
    for name, column in columns.items():
        if isinstance(column, Numeric):
            numbers = gaps.without_codes(name, column)
            columns[name] = numbers.words if reading.is_text(name) else numbers
    return replace(
        table,
        columns=columns,
        notices=(*table.notices, *gaps.notices(), *notices),
        questions=questions,
        gap_spellings=gaps.taken,
        decimal_mark=file_mark,
    )


def _tidied(name: str, column: TableColumn, reading: Reading) -> TableColumn:
    if isinstance(column, Numeric):
        return column
    together = " ".join(filter(None, column.labels))  # a million names are checked at once
    if tidy(together) != together:
        column = column.renamed(list(map(tidy, column.labels)))
    if zeros := reading.values("zero", name):
        return column.renamed(["0" if label in zeros else label for label in column.labels])
    return column


def _numerals(name: str, column: Categorical, reading: Reading) -> _Numerals | None:
    """The column's numerals, or None unless each label is a number or a measurement's open end."""
    plain, ends = list(column.labels), dict[str, tuple[str, int]]()
    if not (marks := numerals.marks_that_fit(plain)):
        plain = []
        for label in column.labels:
            if numerals.is_number(label):
                plain.append(label)
            elif (end := numerals.open_end(label)) and len(ends) < _MOST_OPEN_ENDS:
                ends[label] = end
            else:
                return None
        few = len(plain) <= limits.MOST_STATES_UNBINNED
        if (few or name.lower() in numerals.COUNT_NAMES) and not reading.is_numbers(name):
            return None
        marks = numerals.marks_that_fit([*plain, *(bound for bound, _ in ends.values())])
    if not marks or any(map(numerals.CODE.fullmatch, plain)):
        return None
    return _Numerals(plain, ends, marks)


def _are_choices(name: str, written: _Numerals, reading: Reading, mark: str) -> bool:
    if reading.decimal == "," or reading.is_numbers(name) or written.marks != {","}:
        return False
    test = numerals.are_choices if mark == "," else numerals.could_be_choices
    return test(written.plain)


def _other_mark(written: _Numerals, usual: str) -> str | None:
    """The first label with the mark that is not the usual one, such as 1,234 among dots."""
    other = numerals.MARKS.replace(usual, "")
    return next((label for label in (*written.plain, *written.ends) if other in label), None)


def _ask_which_mark(table: Table, name: str, column: Categorical, label: str) -> Question:
    sign, other, word = (",", ".", "comma") if "," in label else (".", ",", "dot")
    return table.question(
        int(column.has([label]).argmax()),
        f"In {shorten(name)}, the {word} of {shorten(label)} could mark thousands or decimals. "
        "Which is it?",
        answer("Thousands", decimal=other),
        answer("Decimals", decimal=sign),
        answer("Neither: these are codes", text=[name]),
    )


def _as_numeric(
    name: str, column: Categorical, written: _Numerals, mark: str, surely: bool, notices: list[str]
) -> TableColumn:
    """The column made Numeric, unless that would merge codes or misplace an open-ended value.

    If it is `surely` numbers, it is made Numeric regardless.
    """
    plain = numerals.values_of(written.plain, mark)
    ends = {label: numerals.beyond(*end, mark) for label, end in written.ends.items()}
    value_of = dict(zip(written.plain, plain.tolist(), strict=True)) | ends if ends else None
    numbers = numbers_of(
        column, np.array([value_of[x] for x in column.labels]) if value_of else plain
    )
    alike = numerals.spellings_of_one_number(written.plain, plain, mark)
    if alike and not ends and not surely and numerals.could_be_codes(name, numbers.values):
        notices.append(
            f"In {shorten(name)}, {listing(alike)} are different states. If they are one number, "
            "have the column read as numbers."
        )
        return column
    if ends:
        exact = numbers.values[~column.has(ends) & ~column.missing]
        for label, (_, side) in () if surely else written.ends.items():
            past = exact > ends[label] if side > 0 else exact < ends[label]
            if np.mean(past) > _SHARE_PAST_AN_OPEN_END:
                return column
        readings = ", ".join(f'"{shorten(label)}" as {value:.10g}' for label, value in ends.items())
        notices.append(f"In {shorten(name)}, open-ended values join the outer bins: {readings}.")
    return numbers


def _may_have_north_america(
    name: str, written: Categorical, marked: Categorical, reading: Reading
) -> bool:
    """Whether NA was taken for missing among the codes of places, and nobody said so."""
    return (
        not _BESIDE_NORTH_AMERICA.isdisjoint(marked.labels)
        and "NA" in written.labels
        and "NA" not in (*marked.labels, *reading.values("missing", name))
    )


def _ask_if_a_place(table: Table, name: str, written: Categorical) -> Question:
    return table.question(
        int(written.has(["NA"]).argmax()),
        f'{shorten(name)} has "NA" among the codes of places. Is it one of them, or missing?',
        answer("It is a place", not_missing=[f"{name}=NA"]),
        answer("It is missing", missing=[f"{name}=NA"]),
    )
