"""From cells as they were written to numbers, words and missing values."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from engine.data import numerals
from engine.data.columns import Categorical, Numeric, TableColumn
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
    """Less outer and doubled spaces, and less any NUL, which PostgreSQL can't store."""
    return " ".join(normalized(text).replace("\0", "").split())


def typed(table: Table, reading: Reading, habits: Habits) -> Table:
    """The table with its gaps missing, and with numbers where its words are numbers.

    Words with an order of their own stay words.
    """
    written = {name: _tidied(name, column, reading) for name, column in table.columns.items()}
    gaps, notices = Gaps(reading, habits.declared), list[str]()
    columns, questions = gaps.marked(written, habits.spellings), dict[str, Question]()
    free = {
        name: column
        for name, column in columns.items()
        if isinstance(column, Categorical) and not column.ordered and not reading.is_text(name)
    }
    found = {name: own for name, words in free.items() if (own := _numerals(name, words, reading))}
    shown = set(habits.marks).union(*(numerals.marks_shown(own.plain) for own in found.values()))
    known, usual_mark = reading.decimal or (shown.pop() if len(shown) == 1 else None), habits.usual
    for name, words in free.items():
        if name in found:
            own = found[name]
            if _are_choices(name, own, reading, known or usual_mark):
                notices.append(
                    f"{shorten(name)} is read as lists of choices, and not as numbers with a "
                    "decimal comma."
                )
            elif len(own.marks) > 1 and not known and (doubt := _other_mark(own, usual_mark)):
                questions[name] = _which_mark(table, name, words, doubt)
            else:
                mark = min(own.marks) if len(own.marks) == 1 else known or usual_mark
                columns[name] = _measured(name, words, own, mark, reading.is_numbers(name), notices)
        elif reading.is_numbers(name) and any(map(numerals.is_number, words.labels)):
            columns[name] = numerals.with_plain_numbers(words, known or usual_mark)
        elif all(label.upper() in ("TRUE", "FALSE") for label in words.labels):
            columns[name] = words.renamed([label.upper() for label in words.labels])
        elif _may_have_north_america(name, written[name].words, words, reading):
            questions[name] = _is_it_a_place(table, name, written[name].words)
    for name, column in columns.items():
        if isinstance(column, Numeric):
            numbers = gaps.without_codes(name, column)
            columns[name] = numbers.words if reading.is_text(name) else numbers
    told = (*table.notices, *gaps.notices(), *notices)
    return replace(
        table,
        columns=columns,
        notices=told,
        questions=questions,
        gap_spellings=gaps.taken,
        decimal_mark=known or usual_mark,
    )


def _tidied(name: str, column: TableColumn, reading: Reading) -> TableColumn:
    if isinstance(column, Numeric):
        return column
    together = " ".join(filter(None, column.labels))  # a million names are checked at once
    words = column if tidy(together) == together else column.renamed(list(map(tidy, column.labels)))
    if zeros := reading.values("zero", name):
        return words.renamed(["0" if label in zeros else label for label in words.labels])
    return words


def _numerals(name: str, words: Categorical, reading: Reading) -> _Numerals | None:
    """None unless every label is a number, or is an open-ended value of a measurement."""
    plain, ends = list(words.labels), dict[str, tuple[str, int]]()
    if not (marks := numerals.marks_that_fit(plain)):
        plain = []
        for label in words.labels:
            if numerals.is_number(label):
                plain.append(label)
            elif (end := numerals.open_end(label)) and len(ends) < _MOST_OPEN_ENDS:
                ends[label] = end
            else:
                return None
        measures = (
            len(plain) > limits.MOST_STATES_UNBINNED and name.lower() not in numerals.COUNT_NAMES
        )
        if not measures and not reading.is_numbers(name):
            return None
        marks = numerals.marks_that_fit([*plain, *(bound for bound, _ in ends.values())])
    if not marks or any(map(numerals.CODE.fullmatch, plain)):
        return None
    return _Numerals(plain, ends, marks)


def _are_choices(name: str, own: _Numerals, reading: Reading, mark: str) -> bool:
    if reading.decimal == "," or reading.is_numbers(name) or own.marks != {","}:
        return False
    return numerals.are_choices(own.plain) if mark == "," else numerals.could_be_choices(own.plain)


def _other_mark(own: _Numerals, usual: str) -> str | None:
    """A label such as 1,234 in a file whose decimals would usually have a dot."""
    other = numerals.MARKS.replace(usual, "")
    return next((label for label in (*own.plain, *own.ends) if other in label), None)


def _which_mark(table: Table, name: str, words: Categorical, label: str) -> Question:
    sign, other, word = (",", ".", "comma") if "," in label else (".", ",", "dot")
    return table.question(
        int(words.has([label]).argmax()),
        f"In {shorten(name)}, the {word} of {shorten(label)} could mark thousands or decimals. "
        "Which is it?",
        answer("Thousands", decimal=other),
        answer("Decimals", decimal=sign),
        answer("Neither: these are codes", text=[name]),
    )


def _measured(
    name: str, words: Categorical, own: _Numerals, mark: str, surely: bool, notices: list[str]
) -> TableColumn:
    """The column as numbers, unless that would merge codes or misplace an open-ended value.

    If it is `surely` numbers, it is that regardless.
    """
    plain = numerals.values_of(own.plain, mark)
    ends = {label: numerals.beyond(bound, side, mark) for label, (bound, side) in own.ends.items()}
    value_of = dict(zip(own.plain, plain.tolist(), strict=True)) | ends if ends else None
    values = np.append([value_of[x] for x in words.labels] if value_of else plain, np.nan)
    values = values[words.codes]
    alike = numerals.spellings_of_one_number(own.plain, plain, mark)
    if alike and not ends and not surely and numerals.could_be_codes(name, values):
        notices.append(
            f"In {shorten(name)}, {listing(alike)} are different states. If they are one number, "
            "have the column read as numbers."
        )
        return words
    if ends:
        exact = values[~words.has(ends) & ~words.missing]
        for label, (_, side) in () if surely else own.ends.items():
            if np.mean(exact > ends[label] if side > 0 else exact < ends[label]) > (
                _SHARE_PAST_AN_OPEN_END
            ):
                return words
        told = ", ".join(f'"{shorten(label)}" as {value:.10g}' for label, value in ends.items())
        notices.append(f"In {shorten(name)}, open-ended values join the outer bins: {told}.")
    return Numeric(values)


def _may_have_north_america(
    name: str, written: Categorical, words: Categorical, reading: Reading
) -> bool:
    """Whether NA was taken for missing among the codes of places, and nobody said so."""
    return (
        not _BESIDE_NORTH_AMERICA.isdisjoint(words.labels)
        and "NA" in written.labels
        and "NA" not in (*words.labels, *reading.values("missing", name))
    )


def _is_it_a_place(table: Table, name: str, written: Categorical) -> Question:
    return table.question(
        int(written.has(["NA"]).argmax()),
        f'{shorten(name)} has "NA" among the codes of places. Is it one of them, or missing?',
        answer("It is a place", not_missing=[f"{name}=NA"]),
        answer("It is missing", missing=[f"{name}=NA"]),
    )
