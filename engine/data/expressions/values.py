"""What an expression computes with, and the limits on its work."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from engine.data.columns import Categorical, Numeric, TableColumn
from engine.runtime.arrays import Flags, Floats

MISPLACED_LIST = "A list can only follow %in%, as in x %in% c(1, 2)."
LONGEST_TEXT = 1000
_MOST_TEXTS = 3_000_000
_MOST_CHARACTERS = 200_000_000


class Misuse(Exception):  # noqa: N818
    """A wrong use of a function or an operator. The evaluator adds the position."""


@dataclass(frozen=True, eq=False)
class Value:
    """One value, a list, or one for each row. Logical values are the numbers 0 and 1.

    `source` is the name of the column that this is, if it is one.
    """

    column: TableColumn
    shape: Literal["one", "list", "rows"] = "one"
    logical: bool = False
    source: str = ""

    @property
    def is_text(self) -> bool:
        return isinstance(self.column, Categorical)

    @property
    def numbers(self) -> Floats:
        if isinstance(self.column, Categorical):
            what = self.source or "This"
            raise Misuse(f"{what} is text, where a number is needed. as.numeric() converts it.")
        return self.column.values

    @property
    def truth(self) -> Floats:
        return known(self.numbers != 0, self.column.missing)


def known(flags: Flags, missing: Flags) -> Floats:
    """The flags as 0 and 1, with NaN where they are missing."""
    return np.where(missing, np.nan, flags)


def result(column: TableColumn | Floats | Flags, *given: Value, logical: bool = False) -> Value:
    """The Value of a row-by-row function. It has the shape "rows" if any argument has."""
    column = Numeric(np.asarray(column, np.float64)) if isinstance(column, np.ndarray) else column
    return Value(column, "rows" if any(v.shape == "rows" for v in given) else "one", logical)


@dataclass
class Context:
    """What one evaluation shares: each row's frequency, the notices, and the work on text."""

    weights: Floats
    notices: list[str] = field(default_factory=list)
    _texts: int = 0
    _characters: int = 0

    def text(self, value: Value) -> Categorical:
        """The value as text, as R's as.character gives it."""
        if isinstance(value.column, Categorical):
            return value.column
        self.spend(len(np.unique(value.column.values)))
        words = value.column.words
        if value.logical:
            return words.renamed(["FALSE" if label == "0" else "TRUE" for label in words.labels])
        return words.renamed([f"{float(x):.15g}".replace("inf", "Inf") for x in words.labels])

    def by_distinct(
        self, function: Callable[..., str | None], *columns: Categorical
    ) -> Categorical:
        """Apply a function once to each distinct row of the columns, with None for missing."""
        keys = np.zeros(max(map(len, columns)), np.int64)
        for column in columns:
            if len(column) > 1:
                self.spend(len(keys) // 20)
                keys = keys * (len(column.labels) + 1) + column.codes
                keys = np.unique(keys, return_inverse=True)[1]
        firsts = np.unique(keys, return_index=True)[1]
        self.spend(len(firsts) * len(columns))
        cells = [np.array([*c.labels, None], object)[c.codes[firsts % len(c)]] for c in columns]
        mapped = Categorical.of(self._checked(function(*each)) for each in zip(*cells, strict=True))
        return mapped.take(keys)

    def spend(self, texts: int) -> None:
        self._texts += texts
        if self._texts > _MOST_TEXTS or self._characters > _MOST_CHARACTERS:
            raise Misuse("This takes too much work on text for a table of this size.")

    def _checked(self, text: str | None) -> str | None:
        if text and len(text) > LONGEST_TEXT:
            raise Misuse(f"A computed text can have at most {LONGEST_TEXT:,} characters.")
        self._characters += len(text or "")
        self.spend(0)
        return text
