"""The two kinds of column that a Table has: Numeric and Categorical."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.data.dataset import NUMBER
from engine.data.scales import in_natural_order
from engine.runtime.arrays import Flags, Floats, Ids, Ints

_NUMBER = re.compile(NUMBER)
_FEW = 32


def number_label(value: float) -> str:
    """The shortest text that reads back as the value."""
    return repr(float(value) + 0.0).removesuffix(".0")


def number_in(label: str) -> float:
    return float(label) if _NUMBER.fullmatch(label) else np.nan


@dataclass(frozen=True, eq=False)
class Numeric:
    """A column of numbers, in which NaN is a missing value."""

    values: Floats

    def __len__(self) -> int:
        return len(self.values)

    @property
    def missing(self) -> Flags:
        return np.isnan(self.values)

    @property
    def numbers(self) -> "Numeric":
        return self

    @cached_property
    def words(self) -> "Categorical":
        import pandas

        codes, distinct = pandas.factorize(self.values + 0.0, sort=True)
        return Categorical(codes.astype(np.int32), tuple(map(number_label, distinct)), ordered=True)

    def take(self, rows: Ints | Flags) -> "Numeric":
        return Numeric(self.values[rows])


@dataclass(frozen=True, eq=False)
class Categorical:
    """A column of codes into `labels`, −1 if missing. Reports keep an `ordered` one's order."""

    codes: Ids
    labels: tuple[str, ...]
    ordered: bool = False

    @classmethod
    def of(cls, cells: Iterable[str | None]) -> "Categorical":
        places: dict[str, int] = {}
        codes = [-1 if cell is None else places.setdefault(cell, len(places)) for cell in cells]
        return cls(np.array(codes, np.int32), tuple(places))

    def __len__(self) -> int:
        return len(self.codes)

    @property
    def missing(self) -> Flags:
        return self.codes < 0

    @property
    def is_logical(self) -> bool:
        return {"TRUE", "FALSE"}.issuperset(self.labels)

    @cached_property
    def numbers(self) -> Numeric:
        """The labels read as numbers. Any other label becomes missing."""
        return Numeric(np.array([*map(number_in, self.labels), np.nan])[self.codes])

    @property
    def words(self) -> "Categorical":
        return self

    def take(self, rows: Ints | Flags) -> "Categorical":
        return Categorical(self.codes[rows], self.labels, self.ordered)

    def renamed(self, labels: Sequence[str | None]) -> "Categorical":
        """The column with these labels. Equal ones merge their states, and None is missing."""
        if tuple(labels) == self.labels:
            return self
        new = Categorical.of([*labels, None])
        return Categorical(new.codes[self.codes], new.labels, self.ordered)

    def has(self, labels: Iterable[str]) -> Flags:
        wanted = set(labels)
        return np.array([*(label in wanted for label in self.labels), False])[self.codes]

    def tally(self, weights: Floats | None = None) -> Floats:
        """The weight of the missing values, and then of each label."""
        return np.asarray(np.bincount(self.codes + 1, weights, len(self.labels) + 1), np.float64)

    def in_order(self, labels: Iterable[str]) -> list[str]:
        """Sort some of its labels for display. If it is `ordered`, they stay as given."""
        return list(labels) if self.ordered else in_natural_order(labels)

    def texts(self, missing: str = "") -> list[str]:
        cells: list[str] = np.array([*self.labels, missing], object)[self.codes].tolist()
        return cells


class FewNumbers(Numeric):
    """A column of a few numbers, held as its `words`. As floats, 50,000 SNPs take a gigabyte."""

    _distinct: Floats

    def __init__(self, codes: Ids, distinct: Floats) -> None:
        """The `distinct` numbers ascend, and each has a case."""
        words = Categorical(codes, tuple(map(number_label, distinct.tolist())), ordered=True)
        vars(self).update(words=words, _distinct=np.array([*distinct.tolist(), np.nan]))

    def __len__(self) -> int:
        return len(self.words)

    @property
    def values(self) -> Floats:
        return self._distinct.take(self.words.codes)

    @property
    def missing(self) -> Flags:
        return self.words.missing


def numbers_of(words: Categorical, values: Floats) -> Numeric:
    """The column in which each label stands for its value."""
    if len(values) > _FEW or not np.isfinite(values).all() or not words.tally()[1:].all():
        return Numeric(np.append(values, np.nan)[words.codes])
    distinct = sorted(set(listed := (values + 0.0).tolist()))
    return FewNumbers(_recoded(words.codes, [*map(distinct.index, listed), -1]), np.array(distinct))


TableColumn = Numeric | Categorical


def stacked(columns: Sequence[TableColumn]) -> TableColumn:
    """The columns joined end to end. The result is Numeric only if all of them are."""
    if all(isinstance(column, Numeric) for column in columns):
        return Numeric(np.concatenate([column.numbers.values for column in columns]))
    places: dict[str, int] = {}
    codes = []
    for words in (column.words for column in columns):
        new_codes = [places.setdefault(label, len(places)) for label in words.labels]
        codes.append(_recoded(words.codes, [*new_codes, -1]))
    return Categorical(np.concatenate(codes), tuple(places), columns[0].words.ordered)


def combinations(columns: Iterable[Categorical], rows: int) -> Ints:
    """Number the rows, so that those with the same states in all the columns share a number."""
    keys = np.zeros(rows, np.int64)
    for column in columns:
        keys = np.unique(keys * (len(column.labels) + 1) + column.codes, return_inverse=True)[1]
        if keys.max(initial=0) == rows - 1:
            break  # no two are alike already
    return keys


def _recoded(codes: Ids, new: list[int]) -> Ids:
    return codes if new[:-1] == list(range(len(new) - 1)) else np.array(new, np.int32)[codes]
