"""Finding the margins of a table: rows that are called a total, and are the sum of others."""

import re
from collections.abc import Iterator, Mapping
from itertools import compress

import numpy as np

from engine.data.columns import Categorical, Numeric, TableColumn, combinations
from engine.data.unicode import normalized
from engine.runtime.arrays import Flags, Floats, Ints

_SUM = (
    r"(?:grand |sub-?)?(?:totals?|totale|totaal|sum|summe|gesamt|insgesamt|итого|всего|合计|合計)"
)
_ALL = r"\(?(?:all|overall|both|combined)\)?"
TOTAL = re.compile(rf"{_SUM}:?", re.IGNORECASE)
_EXACT = re.compile(rf"(?:{_SUM}|{_ALL}):?", re.IGNORECASE)
_LOOSE = re.compile(rf"(?:{_SUM}|{_ALL})\b.*|.* {_SUM}", re.IGNORECASE)
_MOST_LABELS = 5000  # in a column that is searched whole; of a longer one, only the last is
_MOST_TRIED = 20  # columns of numbers, and single labels
_LEAST_RATIO = 1.1  # of the totals' mean to the cases', which spares most tables the rest
_ROUNDING = 1e-3


def total_rows(columns: Mapping[str, TableColumn]) -> Flags | None:
    """The rows that are totals, if there are any."""
    categorical = [column for column in columns.values() if isinstance(column, Categorical)]
    numeric = [column for column in columns.values() if isinstance(column, Numeric)]
    if not categorical or not numeric:
        return None
    for marked, labels in _candidates(categorical):
        for summed in numeric[::-1][:_MOST_TRIED]:
            others = [column for column in numeric if column is not summed]
            if _add_up(summed.values, marked, categorical, labels, others):
                return marked
    return None


def _candidates(columns: list[Categorical]) -> Iterator[tuple[Flags, set[str]]]:
    """Sets of rows that may be the totals, the largest first, with the labels that say so.

    "Total hip replacement" or "All" may be a state of a table that also has real totals.
    """
    loose = {
        label
        for column in columns
        for label in column.labels[-1 if len(column.labels) > _MOST_LABELS else 0 :]
        if _LOOSE.fullmatch(normalized(label, "NFKC"))
    }
    exact = sorted(filter(_EXACT.fullmatch, loose))
    sets = [sorted(loose), exact, filter(TOTAL.fullmatch, exact), *zip(exact[:_MOST_TRIED])]
    for labels in filter(None, dict.fromkeys(map(tuple, sets))):
        yield np.logical_or.reduce([column.has(labels) for column in columns]), set(labels)
    last = [column.labels[column.codes[-1]] for column in columns if column.codes[-1] >= 0]
    if not last or not loose.isdisjoint(last):
        yield np.arange(len(columns[0])) == len(columns[0]) - 1, loose


def _add_up(
    values: Floats, marked: Flags, keys: list[Categorical], labels: set[str], numeric: list[Numeric]
) -> bool:
    """Whether each marked row is the sum of its own part of the others, and they cover them all."""
    cases = np.where(marked, 0, np.nan_to_num(values))
    with np.errstate(all="ignore"):
        total, times = cases.sum(), values[marked].sum() / cases.sum()
        larger = values[marked].mean() > _LEAST_RATIO * total / np.count_nonzero(~marked)
        if not (larger and total > cases.max() and times > 0.5):
            return False
        if not _equal(times, np.rint(times), values):
            return False
    repeated = [x.words for x in numeric if _occurs_among_cases(x.words, marked)[marked].all()]
    return (
        _are_margins(values, cases, marked, keys, labels)
        or (bool(repeated) and _are_margins(values, cases, marked, keys + repeated, labels))
        or _are_subtotals(values, cases, marked)
    )


def _are_margins(
    values: Floats, cases: Floats, marked: Flags, keys: list[Categorical], labels: set[str]
) -> bool:
    """Whether each marked row sums the cases that agree with it wherever it names a real state.

    R's addmargins writes such rows. Those that name states of the same `keys` must cover all cases.
    """
    rows = np.flatnonzero(marked)
    named = np.array(
        [(_occurs_among_cases(key, marked) & ~key.has(labels))[rows] for key in keys]
    ).T
    if len(rows) == 1:  # whose blanks are no states
        named &= [not key.missing[rows[0]] for key in keys]
    for pattern in np.unique(named, axis=0):
        margin = rows[(named == pattern).all(axis=1)]
        parts = combinations(compress(keys, pattern), len(cases))
        if not (
            _equal(values[margin], np.bincount(parts, cases)[parts[margin]], values)
            and _equal(values[margin].sum(), cases.sum(), values)
            and np.bincount(parts, cases != 0)[parts[margin]].max() > 1
        ):
            return False
    return True


def _are_subtotals(values: Floats, cases: Floats, marked: Flags) -> bool:
    """Whether each marked row sums the rows since the marked one before it, or else all rows."""
    blocks: Ints = np.cumsum(marked) - marked
    sums, sizes = np.bincount(blocks, cases), np.bincount(blocks, cases != 0)
    closed = blocks[marked]
    wanted = np.where(sizes[closed] > 0, sums[closed], cases.sum())
    return bool(sizes.max() > 1 and marked[-1]) and _equal(values[marked], wanted, values)


def _occurs_among_cases(key: Categorical, marked: Flags) -> Flags:
    occurs: Flags = key.take(~marked).tally() > 0
    return occurs[key.codes + 1]


def _equal(a: Floats | float, b: Floats | float, values: Floats) -> bool:
    """Whether two sums of these values agree: exactly for whole ones, or else up to rounding."""
    whole = not np.nan_to_num(values % 1).any()
    return bool(np.allclose(a, b, rtol=1e-12 if whole else _ROUNDING, atol=0))
