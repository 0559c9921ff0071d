"""What a column looks like, from its name and its values."""

import math
import re
from collections.abc import Collection
from itertools import accumulate, filterfalse, islice
from operator import mul
from typing import Literal

import numpy as np

from engine import limits
from engine.arrays import Floats
from engine.data.tables.columns import Column, Numbers, Words, combinations
from engine.data.tables.numerals import could_be_choices, is_number
from engine.data.tables.table import DataTable

_GLANCE = 2000  # rows, which usually settle it
_WORDS = re.compile(r"[A-Z]?[a-z]+[0-9]*|[A-Z]+(?![a-z])[0-9]*")
_MOST_STRAYS = 5  # different words; a column with more has codes, as diagnoses such as V45 are

_PERSON = {"subject", "subj", "patient", "participant", "respondent", "person", "mrn", "seqn"}
_JOINED_ID = re.compile(
    r"(?:p|s|pt|pat|patient|sub|subj|subject|usubj|case|person|resp|user|customer|student|child"
    r"|hh|fam|family|study|uu)id|id(?:no|num|code)|identifier"
)
_BESIDE_A_NAME = {"id", "no", "nr", "num", "number", "code", "name", "study", "trial"}
_GROUP = {"site", "school", "batch", "centre", "center", "cluster"}
_ROW_NAMES = re.compile(
    r"column [0-9]+|unnamed: [0-9]+|(?:row|record|obs)[ ._]?(?:names?|no|nr|num|number)?", re.I
)
_RUNNING_MEASURES = {"age", "year", "yr", "month", "week", "day", "time", "dose", "height"}
_PERSON_NAME = re.compile(r"(?:(?:full|first|last|sur)[ ._]?)?name", re.IGNORECASE)
_SERIAL = re.compile(r"([^0-9]+)[0-9]+")
_NEARLY_UNIQUE = 0.8  # different values for each one that is there
_FEWEST_SERIALS = 30  # more than there are chromosomes, or items in most scales

_COUNT = {"count", "counts", "freq", "frequency", "n"}
_REPEATS_BY_CHANCE = 3  # if as many were to be expected, their absence is no accident

Counts = Literal["counts", "open", "variable"]


def words_in(name: str) -> set[str]:
    """The words of a name such as patientID or n_cases. Digits stay with theirs, as in N0."""
    return {word.lower() for word in _WORDS.findall(name)}


def distinct(column: Column, most: int) -> int:
    """The number of different values, or any number above `most`."""
    if isinstance(column, Words):
        return len(column.labels)
    first = column.values[: _GLANCE + most]
    glimpsed = len(np.unique(first[~np.isnan(first)]))
    return glimpsed if glimpsed > most else len(column.words.labels)


def is_measurement(column: Column) -> bool:
    most = limits.MOST_STATES_UNBINNED
    return isinstance(column, Numbers) and distinct(column, most) > most


def strays(column: Column) -> list[str]:
    """The few words in what is otherwise a measurement."""
    if isinstance(column, Numbers) or len(column.labels) <= limits.MOST_STATES_UNBINNED:
        return []
    glimpsed = column.labels[:_GLANCE]
    numbers = sum(map(is_number, glimpsed))
    if numbers <= max(limits.MOST_STATES_UNBINNED, len(glimpsed) / 2):
        return []
    words = [label for label in column.labels if not is_number(label)]
    in_codes = sum(any(map(str.isdigit, word)) for word in words) > _MOST_STRAYS
    return [] if in_codes or could_be_choices(column.labels) else words


def is_identifier(name: str, column: Column) -> bool:
    """Whether it names the rows: it is nearly unique, and is text or is called an identifier."""
    many, named = limits.MOST_STATES_UNBINNED, names_rows(name)
    if isinstance(column, Numbers):
        values = column.values[~column.missing] if named else np.empty(0)
        present, different = len(values), _different_whole_numbers(values)
    else:
        present, different = int(np.count_nonzero(column.codes >= 0)), len(column.labels)
    if present <= many:
        return named and different == present > 1
    return different >= _NEARLY_UNIQUE * present and (named or not strays(column))


def is_row_number(table: DataTable, name: str) -> bool:
    """Whether it is a running number: 1, 2, 3 and so on, or any in the first column.

    Years and ages run too. So may the values of a table that has one other column.
    """
    column, rows = table.columns[name], len(table)
    if not isinstance(column, Numbers) or rows <= limits.MOST_STATES_UNBINNED:
        return False
    values, first = column.values, name == next(iter(table.columns))
    if not first and not (values[0] in (0, 1) and values[-1] == values[0] + rows - 1):
        return False
    others = islice(filterfalse(names_rows, table.columns), 3)
    if len(list(others)) < 3 or not words_in(name).isdisjoint(_RUNNING_MEASURES):
        return False
    dense = np.ptp(values / 2) < 0.75 * rows  # halved, or it could overflow
    return bool(dense) and _different_whole_numbers(values) == rows


def _different_whole_numbers(values: Floats) -> int:
    """How many there are, or 0 if any is not whole."""
    if (values != np.rint(values)).any():
        return 0
    return len(values) if (values[1:] > values[:-1]).all() else len(np.unique(values))


def names_rows(name: str) -> bool:
    """Whether this is what a column of identifiers is called."""
    return _has_id(name) or _is_a_person(name) or bool(_ROW_NAMES.fullmatch(name))


def _has_id(name: str) -> bool:
    return any(word == "id" or _JOINED_ID.fullmatch(word) for word in words_in(name))


def _is_a_person(name: str) -> bool:
    """Such as "Patient no", but not "patient age"."""
    words = words_in(name)
    return not words.isdisjoint(_PERSON) and words <= _PERSON | _BESIDE_A_NAME


def _names_subjects(name: str) -> bool:
    """Whether it is called id, subject or the like, and nothing more."""
    return _is_a_person(name) or (_has_id(name) and len(words_in(name)) == 1)


def likeliest_groups(table: DataTable, names: list[str]) -> list[str]:
    """Of identifiers that repeat, those that are most plainly so named, less any duplicates."""
    named = list(filter(_names_subjects, names)) or list(filter(_has_id, names)) or names
    columns = [table.columns[name].words for name in named]
    together = combinations(columns, len(table)).max() + 1
    same = all(np.count_nonzero(column.tally()) == together for column in columns)
    return named[:1] if same else named


def marks_groups(name: str, column: Column) -> bool:
    """Whether it is an identifier that repeats, as a patient's does in each visit's row.

    With few values it may be a school subject or a treatment's code, unless it is called no more
    than id or the like, and has numbers.
    """
    many = limits.MOST_STATES_UNBINNED
    bare = _names_subjects(name)
    if isinstance(column, Numbers):
        whole = (bare or _has_id(name)) and not np.nan_to_num(column.values % 1).any()
        return bool(whole) and distinct(column, many) > (2 if bare else many)
    if len(labels := column.labels) <= many:
        return bare and len(labels) > 2 and all(re.search("[0-9]", label) for label in labels)
    if bare or _has_id(name) or _PERSON_NAME.fullmatch(name):
        return True
    stems = {found and found[1] for found in map(_SERIAL.fullmatch, labels[:_GLANCE])}
    return len(labels) > _FEWEST_SERIALS and len(stems) == 1 and None not in stems


def looks_like_group(name: str, column: Column) -> bool:
    """Whether it is called site, school or the like. With two values it may be a kind of one."""
    words = words_in(name)
    named = not words.isdisjoint(_GROUP) and words <= _GROUP | _BESIDE_A_NAME
    return named and 2 < len(column.words.labels) <= int(np.count_nonzero(~column.missing)) / 2


def looks_like_counts(name: str, column: Column) -> bool:
    """Whether it is called count, freq or n, and could be that."""
    if name.lower() not in _COUNT or not isinstance(column, Numbers):
        return False
    return not (column.values < 0).any() and (name.lower() != "n" or _is_whole(column))


def may_be_counts(name: str, column: Column) -> bool:
    """Whether it has whole numbers, under a name such as "Number of applicants"."""
    words = words_in(name)
    return not words.isdisjoint({*_COUNT, "number", "cases", "total"}) and _is_whole(column)


def _is_whole(column: Column) -> bool:
    return isinstance(column, Numbers) and bool(
        ((column.values >= 0) & (column.values == np.rint(column.values))).all()
    )


def as_counts(table: DataTable, name: str, identifiers: Collection[str]) -> Counts:
    """Whether a column with such a name has each row's number of cases, or that is left open.

    It can only if the other columns, identifiers aside, have one row for each combination. With
    many columns or a measurement that happens by chance, and then proves nothing.
    """
    column = table.columns[name].numbers
    others = [own for x, own in table.columns.items() if x != name and x not in identifiers]
    is_stage = name.upper() == "N" and table.lookup("T") and table.lookup("M")
    if not others or is_stage or len(table) < 2:
        return "variable"
    verdict = _if_rows_differ(name, column, others)
    return "variable" if verdict == "variable" or _has_repeated_rows(others) else verdict


def _if_rows_differ(name: str, column: Numbers, others: list[Column]) -> Counts:
    full, measured = _is_full(others), any(map(is_measurement, others))
    if not looks_like_counts(name, column):
        return "open" if full and len(others) > 1 and not measured else "variable"
    if measured and len(others) == 1 and name != "Freq":  # a distribution, or a series of counts
        return "open"
    deliberate = full or (name.lower() != "n" and _repeats_expected(others) >= _REPEATS_BY_CHANCE)
    if deliberate or name == "Freq":  # as R calls it
        return "open" if column.missing.any() else "counts"
    # Whoever omits empty cells omits them all.
    return "variable" if measured or (column.values == 0).any() else "open"


def is_cross_table(columns: list[Column]) -> bool:
    """Whether they have one row for each combination, and for most of those that there could be."""
    return not _has_repeated_rows(columns) and _is_full(columns)


def _has_repeated_rows(columns: list[Column]) -> bool:
    for stop in (_GLANCE, None):
        rows = np.arange(len(columns[0]))[:stop]
        states = (column.take(rows).words for column in columns)
        if combinations(states, len(rows)).max() < len(rows) - 1:
            return True
    return False


def _is_full(columns: list[Column]) -> bool:
    """Whether most of the combinations of their states have a row."""
    # A column that is nearly unique fills half of its table with any column of two states.
    most = len(columns[0]) / (0.67 if any(map(is_measurement, columns)) else 0.5)
    cells = accumulate((int(np.count_nonzero(own.words.tally())) for own in columns), mul)
    return all(count <= most for count in cells)


def _repeats_expected(columns: list[Column]) -> float:
    """The number of pairs of rows that would be alike if the columns were independent."""
    rows = len(columns[0])
    alike = math.prod(float(((column.words.tally() / rows) ** 2).sum()) for column in columns)
    return math.comb(rows, 2) * alike
