"""Which cells are missing values. A file's own way of marking gaps decides it."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np

from engine.data.columns import Categorical, Numeric, TableColumn, number_in, number_label
from engine.data.numerals import is_number
from engine.data.recipe import Reading
from engine.errors import listing, shorten

BLANKS = frozenset({"", "."})
DASHES = frozenset({"-", "--", "---", "–", "—"})
_ALWAYS_GAPS = BLANKS | {"<NA>", "NaN", "nan", "NaT", "\\N"}
_ERRORS = frozenset({"#N/A", "#NV", "#NULL!", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?"})
# Each of these can be a real state. The earlier a family, the likelier it is to mark gaps.
_FAMILIES = (
    frozenset({"NA", "na", "N/A", "n/a", "N/a", "N.A.", "n.a.", "NAN"}),
    frozenset({"NULL", "null", "Null"}),
    frozenset({"?"}),
    frozenset({"MISSING", "missing", "Missing"}),
    DASHES,
)
DOUBTFUL = frozenset[str]().union(*_FAMILIES)
MISSING_SPELLINGS = _ALWAYS_GAPS | _ERRORS | DOUBTFUL
_NO_NUMBER = frozenset(
    spelling
    for word in ("unknown", "dk", "refused", "inf", "-inf")
    for spelling in (word, word.title(), word.upper())
)
_GAPS_AMONG_NUMBERS = MISSING_SPELLINGS | _NO_NUMBER
_LABELS_SAMPLED = 2000
_MOST_COUNTED = 12


@dataclass
class Gaps:
    """Marks a table's missing values, and counts how each was spelt.

    `declared` are the columns whose source has said what is missing in them. By column, `taken` has
    the words that were taken for missing, and `kept` those that stayed states.
    """

    reading: Reading
    declared: Collection[str] = ()
    counts: Counter[str] = field(default_factory=Counter)
    taken: dict[str, list[str]] = field(default_factory=dict)
    kept: dict[str, list[str]] = field(default_factory=dict)

    def marked(
        self, columns: Mapping[str, TableColumn], spellings: Mapping[str, str]
    ) -> dict[str, TableColumn]:
        """The columns, with each cell that spells a gap made missing.

        `spellings` has how the gaps were written in the columns that are numbers already.
        """
        free = {
            name: column
            for name, column in columns.items()
            if isinstance(column, Categorical) and name not in self.declared
            if not self.reading.is_text(name)
        }
        numeric = {name for name, words in free.items() if _mostly_numbers(words.labels)}
        shown = set[str]()
        for name, column in columns.items():
            if isinstance(column, Categorical):
                shown |= _evident_spellings(column, name in numeric)
            elif count := int(np.count_nonzero(column.missing)):
                shown |= {spelling := spellings.get(name, "")} - _ERRORS
                self.counts[spelling] += count
                self._note_taken(name, {spelling})
        usual = _families_in_use(shown, free.values())
        marked = dict(columns)
        for name, column in columns.items():
            if isinstance(column, Categorical):
                taken = usual if name in free else frozenset()
                if name in numeric:
                    taken = _GAPS_AMONG_NUMBERS
                elif _dash_means_no(column.labels):
                    taken -= DASHES
                marked[name] = self._with_gaps(name, column, taken)
        return marked

    def without_codes(self, name: str, numbers: Numeric) -> Numeric:
        """The column with its listed missing codes, and any infinities, made missing."""
        absent = np.isinf(numbers.values)
        self.counts["inf"] += int(np.count_nonzero(absent))
        for code in self._missing_codes(name):
            coded = numbers.values == code
            self.counts[number_label(code)] += int(np.count_nonzero(coded))
            absent |= coded
        return Numeric(np.where(absent, np.nan, numbers.values)) if absent.any() else numbers

    def notices(self) -> list[str]:
        notices = []
        if counts := [(x, count) for x, count in sorted(self.counts.items()) if x and count]:
            tallies = (
                f'"{shorten(x)}" in {count:,} {"cell" if count == 1 else "cells"}'
                for x, count in counts[:_MOST_COUNTED]
            )
            notices.append(f"Read as missing: {', '.join(tallies)}.")
        if self.kept:
            spellings = sorted({label for labels in self.kept.values() for label in labels})
            notices.append(
                f"The file marks its gaps another way, so {listing(spellings)} is a state in "
                f"{listing(list(self.kept))}."
            )
        return notices

    def _note_taken(self, name: str, spellings: set[str]) -> None:
        if words := sorted(spellings & (DOUBTFUL | _NO_NUMBER)):
            self.taken[name] = words

    def _missing_codes(self, name: str) -> set[float]:
        listed, real = (self.reading.values(x, name) for x in ("missing", "not_missing"))
        codes = set(map(number_in, listed)) - set(map(number_in, real))
        return {code for code in codes if not np.isnan(code)}

    def _with_gaps(self, name: str, column: Categorical, taken: frozenset[str]) -> Categorical:
        """The column with the `taken` spellings made missing, and those that always are gaps."""
        labels, real = set(column.labels), self.reading.values("not_missing", name)
        listed = self.reading.values("missing", name)
        absent = labels & {*_ALWAYS_GAPS, *_ERRORS, *taken, *listed}
        if codes := self._missing_codes(name):
            absent |= {label for label in labels if number_in(label) in codes}
        absent -= real - BLANKS
        kept = (labels & DOUBTFUL) - absent - real
        if taken and (kept := kept - DASHES if _dash_means_no(column.labels) else kept):
            self.kept[name] = sorted(kept)
        if not absent:
            return column
        self._note_taken(name, absent - listed)
        sizes = zip(column.labels, column.tally()[1:].tolist(), strict=True)
        self.counts.update({label: int(size) for label, size in sizes if label in absent})
        return column.renamed([None if label in absent else label for label in column.labels])


def _mostly_numbers(labels: tuple[str, ...]) -> bool:
    others = [label for label in labels[:_LABELS_SAMPLED] if label not in _GAPS_AMONG_NUMBERS]
    return 2 * sum(map(is_number, others)) > len(others)


def _evident_spellings(column: Categorical, numeric: bool) -> set[str]:
    """The spellings that this column shows to be the file's way of marking gaps.

    A blank in a column of comments shows nothing.
    """
    spellings = set(MISSING_SPELLINGS.intersection(column.labels)) - _ERRORS
    if column.codes.min(initial=0) < 0:
        spellings.add("")
    if numeric or not spellings:
        return spellings
    filled = len(column) - np.count_nonzero(column.missing | column.has(spellings))
    recurring = 0 < 2 * len(set(column.labels) - spellings) <= filled
    return spellings - DOUBTFUL if recurring else set()


def _families_in_use(shown: set[str], columns: Iterable[Categorical]) -> frozenset[str]:
    """The spellings of gaps in categorical columns: the families shown, or else the likeliest."""
    if not shown:
        present = {label for words in columns for label in DOUBTFUL.intersection(words.labels)}
        shown = next((present & family for family in _FAMILIES if present & family), set())
    return _ALWAYS_GAPS.union(*(family for family in _FAMILIES if family & shown))


def _dash_means_no(labels: tuple[str, ...]) -> bool:
    """Whether there is a dash beside a plus, or as the only alternative to one word."""
    if DASHES.isdisjoint(labels):
        return False
    others = [label for label in labels[:_LABELS_SAMPLED] if label not in MISSING_SPELLINGS]
    return len(others) == 1 or any("+" in label for label in others)
