"""The Table: what every reader of tables makes, and what a recipe is applied to."""

from collections import ChainMap, Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import cache, cached_property

import numpy as np

from engine.data.columns import Categorical, Numeric, TableColumn, number_in, number_label, stacked
from engine.data.dataset import MISSING, Dataset, FileSettings, Variable
from engine.data.unicode import normalized
from engine.errors import Answer, DataError, OptionError, Question, listing, shorten
from engine.runtime.arrays import Flags, Floats, Ints

_MOST_SEARCHED = 2000  # for a name that is nearly right


@dataclass(frozen=True, eq=False)
class Declared:
    """What a file in OCCAM's format says about its own columns and rows.

    `coded` has the codes as they were read, unless the table's rows or roles have changed since.
    """

    abbreviations: dict[str, str]
    weights: Floats
    in_test: Flags
    settings: FileSettings
    rebinning: dict[str, dict[str, str]]
    coded: Dataset | None


@dataclass(frozen=True, eq=False)
class Table:
    """Named columns. `lines` has each row's line in the file, or 0 if there is none to name.

    `descriptions` has the labels that the file gives its columns. A column in `questions` can't be
    used until that is answered. `weighted_by` is the column that SPSS was told to weight by.
    `gap_spellings` has the words that were taken for missing in each column, blanks aside.
    `decimal_mark` is the one that its numbers are written with. `outcome` is the column that the
    file makes the outcome, as OCCAM's and PLINK's do.
    """

    name: str
    columns: Mapping[str, TableColumn]
    lines: Ints
    notices: tuple[str, ...] = ()
    declared: Declared | None = field(default=None, repr=False)
    descriptions: Mapping[str, str] = field(default_factory=dict)
    questions: Mapping[str, Question] = field(default_factory=dict)
    weighted_by: str | None = None
    gap_spellings: Mapping[str, Sequence[str]] = field(default_factory=dict)
    decimal_mark: str = "."
    outcome: str | None = None

    def __len__(self) -> int:
        return len(self.lines)

    def is_text(self, name: str) -> bool:
        column = self.columns[name]
        return isinstance(column, Categorical) and not column.is_logical

    @property
    def coded(self) -> Dataset | None:
        """The file's own codes, if it is in OCCAM's format."""
        return self.declared.coded if self.declared else None

    def lookup(self, name: str) -> str | None:
        """The column of this name, ignoring case and outer spaces; or of this abbreviation."""
        name = normalized(" ".join(name.split()))
        if name in self.columns:
            return name
        return self._by_folded_text.get(name.casefold())

    @cached_property
    def _by_folded_text(self) -> dict[str, str]:
        """The columns by unambiguous, case-folded name or abbreviation. A name wins."""
        found: dict[str, str] = {}
        short = self.declared.abbreviations if self.declared else {}
        for known in (short, {name: name for name in self.columns}):
            uses = Counter(map(str.casefold, known.values()))
            found |= {x.casefold(): name for name, x in known.items() if uses[x.casefold()] == 1}
        return found

    def find(self, name: str, option: str) -> str:
        """The column of this name. Raises `OptionError` for the option if there is none."""
        if (found := self.lookup(name)) is None:
            raise OptionError(self.no_column(name), option=option)
        return found

    def no_column(self, name: str) -> str:
        names = list(self.columns)
        close = get_close_matches(name[:100], [each[:100] for each in names[:_MOST_SEARCHED]], 1)
        hint = f'Did you mean "{shorten(close[0])}"?' if close else f"It has {listing(names, 12)}."
        return f'The table has no column "{shorten(name)}". {hint}'

    def error(self, row: int, cause: str) -> DataError:
        if line := int(self.lines[row]):
            return DataError(cause, line=line)
        return DataError(f"Row {row + 1:,}: {cause}")

    def question(self, row: int, text: str, *answers: Answer) -> Question:
        """A question about something that this row is the first to show."""
        line = int(self.lines[row]) or None
        place = "" if line else f"Row {row + 1:,}: "
        return {"text": place + text, "line": line, "answers": list(answers)}

    def with_columns(self, more: Mapping[str, TableColumn]) -> "Table":
        both: ChainMap[str, TableColumn] = ChainMap(more, self.columns)  # type: ignore[arg-type]
        return replace(self, columns=both) if more else self

    def take(self, rows: Ints) -> "Table":
        whole = self.declared
        declared = whole and replace(
            whole, weights=whole.weights[rows], in_test=whole.in_test[rows], coded=None
        )
        columns = {name: column.take(rows) for name, column in self.columns.items()}
        return replace(self, columns=columns, lines=self.lines[rows], declared=declared)


class LazyColumns(Mapping[str, TableColumn]):
    """Columns that are made when they are first asked for."""

    def __init__(self, names: Sequence[str], make: Callable[[int], TableColumn]) -> None:
        self._places, self._make = {name: at for at, name in enumerate(names)}, cache(make)

    def __reduce__(self) -> tuple[type, tuple[list[str], Callable[[int], TableColumn]]]:
        return type(self), (list(self), self._make.__wrapped__)

    def __getitem__(self, name: str) -> TableColumn:
        return self._make(self._places[name])

    def __contains__(self, name: object) -> bool:
        return name in self._places

    def __iter__(self) -> Iterator[str]:
        return iter(self._places)

    def __len__(self) -> int:
        return len(self._places)


def joined(first: Table, second: Table) -> Table:
    """One below the other, with gaps where the second lacks a column, and with no test set."""
    gaps = Numeric(np.full(len(second), np.nan))
    rows, declared = len(first) + len(second), first.declared
    columns = {
        name: stacked([upper, second.columns[found] if (found := second.lookup(name)) else gaps])
        for name, upper in first.columns.items()
    }
    if declared:
        theirs = second.declared.weights if second.declared else np.ones(len(second))
        weights = np.append(declared.weights, theirs)
        declared = replace(declared, weights=weights, in_test=np.zeros(rows, np.bool_), coded=None)
    asked = {name: second.questions.get(second.lookup(name) or "") for name in first.columns}
    questions = {name: x for name, x in asked.items() if x} | dict(first.questions)
    lines = np.zeros(rows, np.int64)
    return replace(
        first, columns=columns, lines=lines, notices=(), declared=declared, questions=questions
    )


def distinct_names(names: list[str]) -> list[str]:
    """The names made distinct, by numbering each one that was used before."""
    taken: dict[str, None] = {}
    uses: dict[str, int] = {}
    for name in names:
        numbered = name
        while numbered in taken:
            uses[name] = uses.get(name, 1) + 1
            numbered = f"{name} ({uses[name]})"
        taken[numbered] = None
    return list(taken)


def column_names(data: Dataset) -> list[str]:
    """What its variables are called in a table, where no two names are the same."""
    return distinct_names([" ".join(variable.name.split()) for variable in data.variables])


def is_numbered(variable: Variable) -> bool:
    """Whether each of its states is a number, written as we would write it."""
    labels = (label for label in variable.labels if label != MISSING)
    return all(label == number_label(number_in(label)) != "nan" for label in labels)


def declared_states(coded: Dataset, place: int) -> Categorical:
    """One variable's states as a column: the training rows, and then any test rows."""
    labels, blocks = coded.variables[place].labels, filter(None, [coded.training, coded.test])
    codes = np.concatenate([block.codes[place] for block in blocks]).astype(np.int32)
    return Categorical(codes, labels).renamed([None if x == MISSING else x for x in labels])


def declared_table(coded: Dataset) -> Table:
    """The table of a file in OCCAM's format, with its test rows at the end. No code is copied."""
    names = column_names(coded)
    variables = dict(zip(names, coded.variables, strict=True))

    def column(place: int) -> TableColumn:
        states = declared_states(coded, place)
        return Numeric(states.numbers.values) if is_numbered(coded.variables[place]) else states

    weights = coded.training.weights
    weights = np.append(weights, coded.test.weights) if coded.test else weights
    in_test = np.zeros(len(weights), np.bool_)
    in_test[len(coded.training.weights) :] = True
    declared = Declared(
        abbreviations={name: variable.abbreviation for name, variable in variables.items()},
        weights=weights,
        in_test=in_test,
        settings=coded.settings,
        rebinning={name: dict(x.rebinning) for name, x in variables.items() if x.rebinning},
        coded=coded,
    )
    lines = np.zeros(len(weights), np.int64)
    columns, outcome = LazyColumns(names, column), None if coded.dv is None else names[coded.dv]
    return Table(coded.name, columns, lines, coded.notices, declared, outcome=outcome)
