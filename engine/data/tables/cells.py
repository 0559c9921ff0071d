"""From cells as they were written to numbers, words and missing values."""

import re
from collections.abc import Sequence

import numpy as np

from engine.arrays import Floats, Ints
from engine.data.recipe import Reading
from engine.data.tables.columns import Column, Numbers, Words, number_in
from engine.data.unicode import normalized
from engine.errors import OptionError, listing, shorten

MISSING_SPELLINGS = frozenset({
    "", ".", "?", "NA", "na", "N/A", "n/a", "N/a", "N.A.", "n.a.", "<NA>", "NaN", "nan",
    "NAN", "NaT", "NULL", "null", "Null", "\\N", "MISSING", "missing", "Missing",
    "#N/A", "#NV", "#NULL!", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?",
})  # fmt: skip
DASHES = frozenset({"-", "--", "---", "–", "—"})  # missing, unless the column also has a plus
_NO_NUMBER = frozenset({"none", "unknown", "nd", "n.d.", "n/d", "dk", "refused"})

_SIGN, _END = r"[-+−]?[$€£]? ?[-−]?", r"(?:[eE][-+]?[0-9]{1,3})? ?[%$€£]?"
_WHOLE = r"(?:[1-9][0-9]{{0,2}}(?:[{} '’][0-9]{{3}})+|[0-9]*)"
WRITTEN = {
    mark: re.compile(rf"{_SIGN}(?=[{mark}]?[0-9]){_WHOLE.format(other)}(?:[{mark}][0-9]*)?{_END}")
    for mark, other in (".,", ",.")
}
"""A number as it may be written with each decimal mark."""
CODE = re.compile(r"0[0-9]+|[0-9]{16,}")  # such as a postcode, whose digits all matter
_ORDINARY = {
    mark: re.compile(rf"(?:-?+(?:0|[1-9][0-9]{{0,14}}+)(?:[{mark}][0-9]++)?+\n)*+") for mark in ".,"
}
_PLAIN = {
    mark: str.maketrans({mark: ".", "−": "-"} | dict.fromkeys(other + " '’$€£%"))
    for mark, other in (".,", ",.")
}


def cleaned(words: Words, reading: Reading, keep_dashes: bool = False) -> Words:
    """Less outer and doubled spaces, and with the missing values known."""
    labels = [" ".join(normalized(label).split()) for label in words.labels]
    absent = MISSING_SPELLINGS.union(reading.missing)
    if codes := {code for code in map(number_in, reading.missing) if not np.isnan(code)}:
        absent |= {label for label in labels if number_in(label) in codes}
    if (
        not keep_dashes
        and not DASHES.isdisjoint(labels)
        and not any("+" in label for label in labels)
    ):
        absent |= DASHES
    if absent.isdisjoint(labels):
        return words.renamed(labels)
    return words.renamed([None if label in absent else label for label in labels])


def marks_that_fit(labels: Sequence[str]) -> set[str]:
    """The decimal marks with which all these are numbers, or words for the lack of one."""
    if all(label.casefold() in _NO_NUMBER for label in labels):
        return set()
    return {
        mark
        for mark, pattern in WRITTEN.items()
        if are_ordinary(labels, mark)
        or all(pattern.fullmatch(each) or each.casefold() in _NO_NUMBER for each in labels)
    }


def are_ordinary(labels: Sequence[str], mark: str) -> bool:
    """Whether all are numbers such as -12.5, and none is a code. It takes just one match."""
    lines = "\n".join(labels) + "\n"
    return lines.count("\n") == len(labels) and bool(_ORDINARY[mark].fullmatch(lines))


def typed(
    columns: dict[str, Column], lines: Ints, reading: Reading, usual: str, notices: list[str]
) -> dict[str, Column]:
    """`usual` is the decimal mark that files like this have, unless they show otherwise."""
    texts = {
        name: cleaned(c, reading, reading.is_text(name))
        for name, c in columns.items()
        if isinstance(c, Words)
    }
    free = {name: words for name, words in texts.items() if not reading.is_text(name)}
    fitting = {name: marks_that_fit(words.labels) for name, words in free.items()}
    shown = {min(marks) for marks in fitting.values() if len(marks) == 1}
    known = reading.decimal or (shown.pop() if len(shown) == 1 else None)
    found = columns | texts
    for name, words in free.items():
        if (marks := fitting[name]) and not any(map(CODE.fullmatch, words.labels)):
            if len(marks) > 1 and not known:
                _check_unambiguous(name, words, lines, usual)
            values = _values(words.labels, min(marks) if len(marks) == 1 else known or usual)
            if alike := _one_number(words.labels, values):
                if not lines.any():  # the source has types, and says that this is text
                    continue
                notices.append(
                    f"In {shorten(name)}, {listing(alike)} were read as one number. If they are "
                    "different codes, have the column read as text."
                )
            found[name] = Numbers(values[words.codes])
            if lacking := [label for label in words.labels if label.casefold() in _NO_NUMBER]:
                notices.append(f"In {shorten(name)}, {listing(lacking)} was read as missing.")
        elif all(label.upper() in ("TRUE", "FALSE") for label in words.labels):
            found[name] = words.renamed([label.upper() for label in words.labels])
    codes = [number_in(text) for text in reading.missing]
    return {name: _without(column, codes) for name, column in found.items()}


def _check_unambiguous(name: str, words: Words, lines: Ints, usual: str) -> None:
    other = "," if usual == "." else "."
    if doubtful := [label for label in words.labels if other in label]:
        raise OptionError(
            f"In {shorten(name)}, the {'comma' if other == ',' else 'dot'} of "
            f"{shorten(doubtful[0])} could mark thousands or decimals. Say which mark "
            "decimals have.",
            line=int(lines[words.has(doubtful[:1]).argmax()]) or None,
            option="decimal",
        )


def _values(labels: Sequence[str], mark: str) -> Floats:
    """And NaN last. By a long file's parser, so that equal text gives equal numbers."""
    import pandas

    plain = np.array([*(label.translate(_PLAIN[mark]) for label in labels), ""], object)
    return np.asarray(pandas.to_numeric(plain, errors="coerce"), np.float64)


def _one_number(labels: Sequence[str], values: Floats) -> list[str]:
    """Two spellings of the same value, such as the diagnoses 250.1 and 250.10."""
    order = np.argsort(values)
    same = np.flatnonzero(values[order[1:]] == values[order[:-1]])
    return [labels[at] for at in order[same[0] : same[0] + 2]] if len(same) else []


def _without(column: Column, codes: list[float]) -> Column:
    """Numbers that stand for a missing value, such as −99, and those too large for a float."""
    if isinstance(column, Words):
        return column
    absent = np.isinf(column.values)
    for code in codes:
        absent |= column.values == code
    return Numbers(np.where(absent, np.nan, column.values)) if absent.any() else column
