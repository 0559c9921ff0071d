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
_BY_PROGRAMS = BLANKS | {"<NA>", "NaN", "nan", "NaT", "\\N"}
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
MISSING_SPELLINGS = _BY_PROGRAMS | _ERRORS | DOUBTFUL
_NO_NUMBER = frozenset(
    spelling
    for word in ("unknown", "dk", "refused", "inf", "-inf")
    for spelling in (word, word.title(), word.upper())
)
_GLANCE = 2000  # labels
_MOST_COUNTED = 12


@dataclass
class Gaps:
    """Makes cells missing, and counts each spelling.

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
        """The columns with their gaps missing.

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
                self._note(name, {spelling})
        usual = _families_in_use(shown, free.values())
        found = dict(columns)
        for name, column in columns.items():
            if isinstance(column, Categorical):
                taken = usual if name in free else frozenset()
                if name in numeric:
                    taken = MISSING_SPELLINGS | _NO_NUMBER
                elif _dash_means_no(column.labels):
                    taken -= DASHES
                found[name] = self._without_words(name, column, taken)
        return found

    def without_codes(self, name: str, numbers: Numeric) -> Numeric:
        """Less the numbers listed as missing, and those too large for a float."""
        absent = np.isinf(numbers.values)
        self.counts["inf"] += int(np.count_nonzero(absent))
        for code in self._codes(name):
            self.counts[number_label(code)] += int(np.count_nonzero(own := numbers.values == code))
            absent |= own
        return Numeric(np.where(absent, np.nan, numbers.values)) if absent.any() else numbers

    def notices(self) -> list[str]:
        found = []
        if counts := [(x, count) for x, count in sorted(self.counts.items()) if x and count]:
            told = (
                f'"{shorten(x)}" in {count:,} {"cell" if count == 1 else "cells"}'
                for x, count in counts[:_MOST_COUNTED]
            )
            found.append(f"Read as missing: {', '.join(told)}.")
        if self.kept:
            spellings = sorted({label for labels in self.kept.values() for label in labels})
            found.append(
                f"The file marks its gaps another way, so {listing(spellings)} is a state in "
                f"{listing(list(self.kept))}."
            )
        return found

    def _note(self, name: str, spellings: set[str]) -> None:
        if words := sorted(spellings & (DOUBTFUL | _NO_NUMBER)):
            self.taken[name] = words

    def _codes(self, name: str) -> set[float]:
        listed, real = (self.reading.values(x, name) for x in ("missing", "not_missing"))
        codes = set(map(number_in, listed)) - set(map(number_in, real))
        return {code for code in codes if not np.isnan(code)}

    def _without_words(self, name: str, words: Categorical, taken: frozenset[str]) -> Categorical:
        """`taken` has the spellings that are gaps here, besides those that always are."""
        labels, real = set(words.labels), self.reading.values("not_missing", name)
        absent = labels & {*_BY_PROGRAMS, *_ERRORS, *taken, *self.reading.values("missing", name)}
        if codes := self._codes(name):
            absent |= {label for label in labels if number_in(label) in codes}
        absent -= real - BLANKS
        kept = (labels & DOUBTFUL) - absent - real
        if taken and (kept := kept - DASHES if _dash_means_no(words.labels) else kept):
            self.kept[name] = sorted(kept)
        if not absent:
            return words
        self._note(name, absent - self.reading.values("missing", name))
        sizes = zip(words.labels, words.tally()[1:].tolist(), strict=True)
        self.counts.update({label: int(size) for label, size in sizes if label in absent})
        return words.renamed([None if label in absent else label for label in words.labels])


def _mostly_numbers(labels: tuple[str, ...]) -> bool:
    others = [x for x in labels[:_GLANCE] if x not in MISSING_SPELLINGS and x not in _NO_NUMBER]
    return 2 * sum(map(is_number, others)) > len(others)


def _evident_spellings(words: Categorical, numeric: bool) -> set[str]:
    """The spellings that this column shows to be the file's way of marking gaps.

    A blank in a column of comments shows nothing.
    """
    found = set(MISSING_SPELLINGS.intersection(words.labels)) - _ERRORS
    if words.codes.min(initial=0) < 0:
        found.add("")
    if numeric or not found:
        return found
    filled = len(words) - np.count_nonzero(words.missing | words.has(found))
    recurring = 0 < 2 * len(set(words.labels) - found) <= filled
    return found - DOUBTFUL if recurring else set()


def _families_in_use(shown: set[str], columns: Iterable[Categorical]) -> frozenset[str]:
    """The spellings that mark gaps among words. Where nothing shows them, the likeliest do."""
    if not shown:
        present = {label for words in columns for label in DOUBTFUL.intersection(words.labels)}
        shown = next((present & family for family in _FAMILIES if present & family), set())
    return _BY_PROGRAMS.union(*(family for family in _FAMILIES if family & shown))


def _dash_means_no(labels: tuple[str, ...]) -> bool:
    """Whether there is a dash beside a plus, or as the only alternative to one word."""
    if DASHES.isdisjoint(labels):
        return False
    others = [label for label in labels[:_GLANCE] if label not in MISSING_SPELLINGS]
    return len(others) == 1 or any("+" in label for label in others)
