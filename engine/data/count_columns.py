"""Telling a column that gives each row's number of cases from a variable with such a name."""

import math
from collections.abc import Collection
from itertools import accumulate
from operator import mul
from typing import Literal

import numpy as np

from engine.data.columns import Numeric, TableColumn, combinations
from engine.data.numerals import COUNT_NAMES, is_number
from engine.data.table import Table
from engine.data.type_inference import is_measurement, words_in

Verdict = Literal["counts", "open", "variable"]

_ROWS_SAMPLED = 2000  # which usually settle it
_REPEATS_BY_CHANCE = 3  # if as many were to be expected, their absence is no accident
_NEARLY_ALL = 0.8
_MOST_WORDS = 3  # such as <5, where small counts are suppressed


def looks_like_counts(name: str, column: TableColumn) -> bool:
    """Whether the column is called count, freq or n, and its values could be counts."""
    if name.lower() not in COUNT_NAMES:
        return False
    if not isinstance(column, Numeric):
        words = sum(not is_number(label) for label in column.labels)
        return 0 < words <= _MOST_WORDS and 2 * words < len(column.labels)
    return not (column.values < 0).any() and (name.lower() != "n" or _has_whole_numbers(column))


def may_be_counts(name: str, column: TableColumn) -> bool:
    """Whether it has whole numbers, under a name such as "Number of applicants"."""
    named = not words_in(name).isdisjoint({*COUNT_NAMES, "number", "cases", "total"})
    return named and _has_whole_numbers(column)


def as_counts(table: Table, name: str, categories: list[str], ignored: Collection[str]) -> Verdict:
    """Judge whether a column that is named like a count gives each row's number of cases.

    It can only if the `categories`, which are the columns less identifiers and formulas, have one
    row for each combination. With many columns or a measurement that happens by chance.
    """
    column = table.columns[name]
    others = {each: table.columns[each] for each in categories if each != name}
    is_tnm_stage = name.upper() == "N" and table.lookup("T") and table.lookup("M")
    if not others or is_tnm_stage or len(table) < 2:
        return "variable"
    used = [other for each, other in others.items() if each not in ignored]
    crossed = len(used) < len(others) and len(used) > 1 and is_cross_table(used)
    verdict = _verdict(name, column, used if crossed else list(others.values()))
    plausible = verdict == "variable" and looks_like_counts(name, column)
    if plausible and not _is_n_with_zeros(name, column):
        # A table may give percentages or rates beside its counts.
        core = [each for each in used if not isinstance(each, Numeric) or _has_whole_numbers(each)]
        return "open" if 1 < len(core) < len(used) and is_cross_table(core) else verdict
    whole = isinstance(column, Numeric) and not column.missing.any()
    return "open" if verdict == "counts" and not whole else verdict


def is_cross_table(columns: list[TableColumn]) -> bool:
    """Whether no combination of the columns' states repeats, and most possible ones occur."""
    return _is_full(columns) and _share_of_different_rows(columns) == 1


def _verdict(name: str, column: TableColumn, others: list[TableColumn]) -> Verdict:
    full, measured = _is_full(others), any(map(is_measurement, others))
    if not looks_like_counts(name, column):
        crossed = full and len(others) > 1 and not measured
        return "open" if crossed and _share_of_different_rows(others) == 1 else "variable"
    is_n, from_r = name.lower() == "n", name == "Freq"  # as R's as.data.frame names it
    deliberate = from_r or full or (not is_n and _repeats_expected(others) >= _REPEATS_BY_CHANCE)
    if not deliberate and measured:
        return "variable"
    if (share := _share_of_different_rows(others)) < 1:  # a cell may have been entered twice
        return "open" if share >= _NEARLY_ALL and full and not (is_n or measured) else "variable"
    if deliberate:  # beside just one measurement, they may be a series of counts
        return "open" if measured and len(others) == 1 and not from_r else "counts"
    return "variable" if _is_n_with_zeros(name, column) else "open"


def _is_n_with_zeros(name: str, column: TableColumn) -> bool:
    """Whether it is an N with zeros, and so a score: a table would omit all its empty cells."""
    return name.lower() == "n" and bool((column.numbers.values == 0).any())


def _has_whole_numbers(column: TableColumn) -> bool:
    if not isinstance(column, Numeric):
        return False
    return bool(((column.values >= 0) & (column.values == np.rint(column.values))).all())


def _share_of_different_rows(columns: list[TableColumn]) -> float:
    """Distinct rows over all rows. A low share among the first rows stands for the whole."""
    for stop in (_ROWS_SAMPLED, None):
        rows = np.arange(len(columns[0]))[:stop]
        states = (column.take(rows).words for column in columns)
        if (share := (combinations(states, len(rows)).max() + 1) / len(rows)) < _NEARLY_ALL:
            break
    return float(share)


def _is_full(columns: list[TableColumn]) -> bool:
    """Whether most of the combinations of their states have a row."""
    # A column that is nearly unique fills half of its table with any column of two states.
    most = len(columns[0]) / (0.67 if any(map(is_measurement, columns)) else 0.5)
    cells = accumulate((int(np.count_nonzero(column.words.tally())) for column in columns), mul)
    return all(count <= most for count in cells)


def _repeats_expected(columns: list[TableColumn]) -> float:
    """The number of pairs of rows that would be alike if the columns were independent."""
    rows = len(columns[0])
    alike = math.prod(float(((column.words.tally() / rows) ** 2).sum()) for column in columns)
    return math.comb(rows, 2) * alike
