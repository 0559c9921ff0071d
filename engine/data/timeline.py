"""Times as periods, and the row that lies so many periods before another."""

import re

import numpy as np

from engine.data.columns import Categorical, Numeric, TableColumn, number_in, number_label
from engine.errors import OptionError, shorten
from engine.runtime.arrays import Floats, Ints

_OFF_THE_GRID = 0.2  # of a period; months as years with two decimals are within it
_WEEK = 7 * 86_400
_MONTHS = re.compile(r"([1-9][0-9]{0,3}) months?")


def instants(column: TableColumn) -> Floats:
    """Numbers as they are, and dates as seconds since 1970."""
    if isinstance(column, Numeric) or (column.numbers.missing == column.missing).all():
        return column.numbers.values
    import pandas

    dates = pandas.to_datetime(list(column.labels), format="ISO8601", utc=True, errors="coerce")
    seconds = np.asarray((dates - pandas.Timestamp(0, tz="UTC")).total_seconds(), np.float64)
    values = np.append(seconds, np.nan)[column.codes]
    if (wrong := np.isnan(values) & ~column.missing).any():
        label = shorten(column.labels[column.codes[wrong.argmax()]])
        cause = f'A time must be a number, or a date such as 2024-03-31, and one is "{label}".'
        raise OptionError(cause, option="time")
    return values


def period_of(column: TableColumn) -> str:
    """The least step between two times: a number, or so many months if each month has one date."""
    times = np.unique(instants(column)[~column.missing])
    if len(times) < 2:
        raise OptionError("Every row has the same time.", option="time")
    steps = np.diff(times)
    if _are_dates(column) and steps.min() >= 4 * _WEEK and (steps % _WEEK).any():
        months = np.diff(_months(times))
        if months.min() > 0:
            return f"{np.gcd.reduce(months.astype(np.int64))} months"
    # The mean of the least steps, since times such as 1990.083 are rounded.
    return number_label(steps[steps < steps.min() * 1.2].mean())


def _keys(time: TableColumn, by: TableColumn | None, period: str) -> tuple[Ints, Ints]:
    """The rows that have a time, in order, after a key that counts their group's periods."""
    times, months = instants(time), _MONTHS.fullmatch(period)
    step = int(months[1]) if months else number_in(period)
    if not step > 0:
        raise OptionError(
            f'"{shorten(period)}" is no step, such as 7 or "3 months".', option="time"
        )
    known = np.flatnonzero(~np.isnan(times))
    times = _months(times[known]) if months else times[known]
    distinct, places = np.unique(times, return_inverse=True)
    steps = np.diff(distinct, prepend=distinct[:1]) / step
    if (np.abs(steps - steps.round()) > _OFF_THE_GRID).any() or steps.sum() > 2**31:
        raise OptionError(
            "The times are not whole periods apart, so there is no telling which is a lag. Round "
            "them by a formula, or use the number of each visit.",
            option="time",
        )
    groups = np.zeros(len(time), np.int64) if by is None else by.words.codes.astype(np.int64) + 1
    keys = groups[known] * 2**33 + steps.round().cumsum().astype(np.int64)[places]
    order = np.argsort(keys, kind="stable")
    if len(twice := np.flatnonzero(np.diff(keys[order]) == 0)):
        first, second = known[order[twice[0] : twice[0] + 2]] + 1
        advice = (
            "in one group" if by else "so name the column that tells the series apart as the group"
        )
        raise OptionError(
            f"Rows {first:,} and {second:,} have the same time, {advice}.", option="time"
        )
    return keys[order], known[order]


def shifted(
    column: TableColumn, periods: int, time: TableColumn, by: TableColumn | None, period: str
) -> TableColumn:
    """Each row's value so many periods later in its group, or missing if no row has that time."""
    keys, rows = _keys(time, by, period)
    places = np.searchsorted(keys, keys + periods).clip(max=max(0, len(keys) - 1))
    sources, found = np.full(len(column), -1), keys[places] == keys + periods
    sources[rows[found]] = rows[places[found]]
    if isinstance(column, Categorical):
        return Categorical(
            np.append(column.codes, np.int32(-1))[sources], column.labels, column.ordered
        )
    return Numeric(np.append(column.values, np.nan)[sources])


def _are_dates(column: TableColumn) -> bool:
    return bool((column.numbers.missing != column.missing).any())


def _months(seconds: Floats) -> Floats:
    return seconds.astype("datetime64[s]").astype("datetime64[M]").astype(np.float64)
