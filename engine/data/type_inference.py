"""What a column looks like, from its name and its values."""

import re
from functools import lru_cache
from itertools import filterfalse, islice

import numpy as np

from engine.data.columns import Categorical, FewNumbers, Numeric, TableColumn, combinations
from engine.data.numerals import could_be_choices, is_number, names_codes
from engine.data.table import Table
from engine.runtime import limits
from engine.runtime.arrays import Floats

_SAMPLED = 2000  # rows or labels, which usually settle it
_WORDS = re.compile(r"[A-Z]?[a-z]+[0-9]*|[A-Z]+(?![a-z])[0-9]*")
_MOST_STRAYS = 3  # that are like V45; a column with more has codes, and is no measurement

_PERSON = {"subject", "subj", "patient", "participant", "respondent", "person", "mrn", "seqn"}
# Each of these may also head a count or a kind, so it takes many values.
_UNIT = {"household", "family", "student", "pupil", "child", "individual", "user", "customer"}
_UNIT |= {"animal", "mouse", "rat", "chick"}
_FEWEST_UNITS = 15
_JOINED_ID = re.compile(
    r"(?:e|f|i|p|s|pt|pat|patient|sub|subj|subject|usubj|case|person|resp|user|customer|student|child"
    r"|hh|fam|family|study|uu)id|id(?:no|num|code)|identifier"
)
_BESIDE_A_NAME = {"id", "no", "nr", "nbr", "num", "number", "code", "name", "study", "trial"}
_GROUP = {"site", "school", "batch", "centre", "center", "cluster"}
_LONGEST_SCHOOLING = 25
_ROW_NAMES = re.compile(
    r"column [0-9]+|unnamed: [0-9]+|(?:row|record|obs)[ ._]?(?:names?|no|nr|num|number)?", re.I
)
_RUNNING_MEASURES = {"age", "year", "yr", "month", "week", "day", "time", "dose", "height"}
_PERSON_NAME = re.compile(r"(?:(?:full|first|last|sur)[ ._]?)?name", re.IGNORECASE)
_SERIAL = re.compile(r"([^0-9]+)[0-9]+")
NEARLY_UNIQUE = 0.8  # distinct values, as a share of the cells that are not missing
_FEWEST_SERIALS = 30  # more than there are chromosomes, or items in most scales


@lru_cache  # each check of a column asks in turn
def words_in(name: str) -> frozenset[str]:
    """The words of a name such as patientID or n_cases. Digits stay with theirs, as in N0."""
    return frozenset(map(str.lower, _WORDS.findall(name)))


_FOLLOW_UP = re.compile(
    r"(?i)(?:(?:f|fu|s|surv|survival|os|pfs|dfs|rfs|[dre]|event|death)[ _.]?)?times?"
    r"|(?:fu|surv|survival|os|pfs|dfs)[ _.]?(?:days|months|years)"
    r"|.*follow[ _.-]?up(?:[ _.]?(?:time|days|months|years))?"
    r"|(?:time|days|months|years)[ _.]?(?:to|until)[ _.].+|person[ _.-]?(?:years|time)"
)


def distinct(column: TableColumn, most: int) -> int:
    """The number of different values, or any number above `most`."""
    if isinstance(column, Categorical | FewNumbers):
        return len(column.words.labels)
    first = column.values[: _SAMPLED + most]
    sampled = len(np.unique(first[~np.isnan(first)]))
    return sampled if sampled > most else len(column.words.labels)


def is_measurement(column: TableColumn) -> bool:
    """Whether the column is Numeric, with too many values to leave unbinned."""
    most = limits.MOST_STATES_UNBINNED
    return isinstance(column, Numeric) and distinct(column, most) > most


def strays(column: TableColumn) -> list[str]:
    """The few words in what is otherwise a measurement."""
    if isinstance(column, Numeric) or len(column.labels) <= limits.MOST_STATES_UNBINNED:
        return []
    sampled = column.labels[:_SAMPLED]
    numbers = sum(map(is_number, sampled))
    if numbers <= max(limits.MOST_STATES_UNBINNED, len(sampled) / 2):
        return []
    words = [label for label in column.labels if not is_number(label)]
    in_codes = sum(bool(_SERIAL.match(word)) and word[0].isalpha() for word in words) > _MOST_STRAYS
    return [] if in_codes or could_be_choices(column.labels) else words


def is_identifier(name: str, column: TableColumn) -> bool:
    """Whether it names the rows: it is nearly unique, and is text or is called an identifier."""
    many, named = limits.MOST_STATES_UNBINNED, names_rows(name)
    if not named and (isinstance(column, Numeric) or len(column.labels) < NEARLY_UNIQUE * many):
        return False
    if isinstance(column, Numeric):
        values = column.values[~column.missing]
        present, different = len(values), _different_whole_numbers(values)
    else:
        present, different = int(np.count_nonzero(column.codes >= 0)), len(column.labels)
    if present <= many:
        return named and different == present > 1
    return different >= NEARLY_UNIQUE * present and (named or not strays(column))


def is_row_number(table: Table, name: str) -> bool:
    """Whether it is a running number: 1, 2, 3 and so on, or any in the first column.

    Years and ages run too. So may the values of a table that has one other column.
    """
    column, rows = table.columns[name], len(table)
    if not isinstance(column, Numeric) or rows <= limits.MOST_STATES_UNBINNED:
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
    """The number of distinct values, or 0 if any is not whole."""
    if (values != np.rint(values)).any():
        return 0
    return len(values) if (values[1:] > values[:-1]).all() else len(np.unique(values))


def names_rows(name: str) -> bool:
    """Whether this is what a column of identifiers is called."""
    return _has_id(name) or _is_called(name, _PERSON) or bool(_ROW_NAMES.fullmatch(name))


def _has_id(name: str) -> bool:
    return any(word == "id" or _JOINED_ID.fullmatch(word) for word in words_in(name))


def _is_called(name: str, nouns: set[str]) -> bool:
    """Whether the name is one of these nouns, as "Patient no" is and "patient age" is not."""
    words = words_in(name)
    return not words.isdisjoint(nouns) and words <= nouns | _BESIDE_A_NAME


def _names_subjects(name: str) -> bool:
    """Whether it is called id, subject or the like, and nothing more."""
    return _is_called(name, _PERSON) or (_has_id(name) and len(words_in(name)) == 1)


def likeliest_groups(table: Table, names: list[str]) -> list[str]:
    """Those repeating identifiers whose names most suggest a group; just one if they all agree."""
    named = list(filter(_names_subjects, names)) or list(filter(_has_id, names)) or names
    columns = [table.columns[name].words for name in named]
    groups = combinations(columns, len(table)).max() + 1
    same = all(np.count_nonzero(column.tally()) == groups for column in columns)
    return named[:1] if same else named


def marks_groups(name: str, column: TableColumn) -> bool:
    """Whether it is an identifier that repeats, as a patient's does in each visit's row.

    With few values it may be a school subject or a treatment's code, unless it is called no more
    than id or the like, and has numbers.
    """
    many = limits.MOST_STATES_UNBINNED
    bare = _names_subjects(name)
    unit = _is_called(name, _UNIT) and distinct(column, _FEWEST_UNITS) > _FEWEST_UNITS
    if isinstance(column, Numeric):
        whole = (bare or unit or _has_id(name)) and not np.nan_to_num(column.values % 1).any()
        return bool(whole) and distinct(column, many) > (2 if bare else many)
    if len(labels := column.labels) <= many:
        return bare and len(labels) > 2 and all(re.search("[0-9]", label) for label in labels)
    if bare or unit or _has_id(name) or _PERSON_NAME.fullmatch(name):
        return True
    return bool(serial_stem(name, column)) and not names_codes(name)


def serial_stem(name: str, column: TableColumn) -> str:
    """What many codes such as P1 and P2 start with, unless the name says that they are ids."""
    if isinstance(column, Numeric) or len(column.labels) <= _FEWEST_SERIALS or names_rows(name):
        return ""
    stems = {match and match[1] for match in map(_SERIAL.fullmatch, column.labels[:_SAMPLED])}
    return stems.pop() or "" if len(stems) == 1 else ""


def looks_like_group(name: str, column: TableColumn) -> bool:
    """Whether it is called site, school or the like. With two values it may be a kind of one."""
    if not _is_called(name, _GROUP) or _is_schooling(name, column):
        return False
    return 2 < len(column.words.labels) <= int(np.count_nonzero(~column.missing)) / 2


def _is_schooling(name: str, column: TableColumn) -> bool:
    """Whether a column called school has years of it, which heap where a stage of it ends."""
    if words_in(name) != {"school"} or not isinstance(column, Numeric) or column.missing.all():
        return False
    years, counts = np.unique(column.values[~column.missing], return_counts=True)
    heaped = counts.max() > 2 * counts.mean() and years[counts.argmax()] >= 8
    return bool(years[-1] <= _LONGEST_SCHOOLING and (heaped or (years % 1).any()))


def is_follow_up_time(name: str, column: TableColumn) -> bool:
    """Whether it is numbers, and is named like the time until an event."""
    return isinstance(column, Numeric) and bool(_FOLLOW_UP.fullmatch(name))
