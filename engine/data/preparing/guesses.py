"""What a column looks like, from its name and its values."""

import re

import numpy as np

from engine import limits
from engine.data.tables.cells import WRITTEN
from engine.data.tables.columns import Column, Numbers, Words
from engine.data.tables.table import DataTable

_GLANCE = 2000  # rows, which usually settle it
_WORDS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_OUTCOME = {"class", "outcome", "target", "response", "dv"}
_EVENT = {"case", "dead", "death", "died", "event", "label", "phenotype", "survived"}
_COUNT = {"count", "counts", "freq", "frequency", "n"}
_GROUP = {"site", "subject", "school", "batch", "centre", "center", "cluster", "patient"}
_BESIDE_GROUP = {"id", "no", "number", "code", "name", "study", "trial"}  # but not "tumour site"
_TIME = {"year", "yr", "date", "datetime", "timestamp"}
_IDENTIFIER = {"id", "identifier", "subject", "patient", "participant", "record", "column"}


def _named(name: str, words: set[str]) -> bool:
    return not words.isdisjoint(word.lower() for word in _WORDS.findall(name))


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

    def words(labels: tuple[str, ...]) -> list[str]:
        return [x for x in labels if not any(p.fullmatch(x) for p in WRITTEN.values())]

    glimpsed = column.labels[:_GLANCE]
    numbers = len(glimpsed) - len(words(glimpsed))
    mostly = numbers > max(limits.MOST_STATES_UNBINNED, len(glimpsed) / 2)
    return words(column.labels) if mostly else []


def is_identifier(name: str, column: Column) -> bool:
    """Text, or a running number, that never repeats."""
    named = _named(name, _IDENTIFIER)
    if isinstance(column, Words):
        present = np.count_nonzero(column.codes >= 0)
        enough = present > (1 if named else limits.MOST_STATES_UNBINNED)
        return bool(enough and len(column.labels) == present and not strays(column))
    for values in (column.values[:_GLANCE], column.values):
        values = values[~np.isnan(values)]
        if (values != np.rint(values)).any() or len(np.unique(values)) < len(values):
            return False
    many = len(values) > limits.MOST_STATES_UNBINNED
    running = many and np.ptp(values / 2) < 0.75 * len(values)  # halved, or it could overflow
    return bool(running or (named and len(values) > 1))


def looks_like_counts(name: str, column: Column) -> bool:
    return name.lower() in _COUNT and _is_whole(column)


def may_count_cases(table: DataTable, name: str) -> bool:
    """Such as "Number of applicants", beside one row for each combination of the others."""
    named = _named(name, {*_COUNT, "number", "cases", "total"}) and len(table.columns) > 2
    return named and _is_whole(table.columns[name]) and is_frequency_table(table, name)


def _is_whole(column: Column) -> bool:
    return isinstance(column, Numbers) and bool(
        ((column.values >= 0) & (column.values == np.rint(column.values))).all()
    )


def is_frequency_table(table: DataTable, counts: str) -> bool:
    """Whether the other columns are categories, with one row for each combination."""
    keys = np.zeros(len(table), np.int64)
    for name, column in table.columns.items():
        if name != counts:
            if is_measurement(column):
                return False
            words = column.words
            keys = np.unique(keys * (len(words.labels) + 1) + words.codes, return_inverse=True)[1]
    return bool(keys.max() == len(table) - 1)


def likely_outcome(table: DataTable, among: list[str]) -> tuple[str, str] | None:
    """A column, and why."""
    for name in among:
        if _named(name, _OUTCOME):
            return name, "Its name suggests an outcome."
    for name in among:
        if name.casefold() in _EVENT and distinct(table.columns[name], 2) == 2:
            return name, "Its name suggests an outcome."
    most = limits.MOST_STATES_UNBINNED
    for name in reversed(among):
        if 2 <= distinct(table.columns[name], most) <= most:
            return name, f"It is the last column with 2 to {most} states."
    return None


def looks_like_group(name: str, column: Column) -> bool:
    words = {word.lower() for word in _WORDS.findall(name)}
    named = not words.isdisjoint(_GROUP) and words <= _GROUP | _BESIDE_GROUP
    return named and 1 < len(column.words.labels) < int(np.count_nonzero(~column.missing))


def looks_like_time(name: str, column: Column) -> bool:
    """Named like a year or a date, but not like a rate; or whole numbers that could be years."""
    if _named(name, _TIME) and not _named(name, {"per", "a", *_OUTCOME}):
        return True
    if not isinstance(column, Numbers):
        return False
    for values in (column.values[:_GLANCE], column.values):
        values = values[~np.isnan(values)]
        if ((values < 1900) | (values > 2100) | (values != np.rint(values))).any():
            return False
    return len(values) > 0
