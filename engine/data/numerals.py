"""Numbers as people write them, and the codes that only look like numbers."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np

from engine.data.columns import Categorical, number_label
from engine.runtime import limits
from engine.runtime.arrays import Floats

MARKS = ".,"
COUNT_NAMES = frozenset({"count", "counts", "freq", "frequency", "n"})
MOST_OPTIONS = 30  # of a multiple-choice question
CODE = re.compile(r"0[0-9]+|[0-9]{16,}")  # such as a postcode, whose digits all matter

_SIGN, _END = r"[-+−]?[$€£]? ?[-−]?", r"(?:[eE][-+]?[0-9]{1,3})? ?[%$€£]?"
_WHOLE = r"(?:[1-9][0-9]{{0,2}}(?:[{} '’][0-9]{{3}})+|[0-9]*)"
_WRITTEN = {
    mark: re.compile(rf"{_SIGN}(?=[{mark}]?[0-9]){_WHOLE.format(other)}(?:[{mark}][0-9]*)?{_END}")
    for mark, other in (".,", ",.")
}
_ORDINARY = {
    mark: re.compile(rf"(?:-?+(?:0|[1-9][0-9]{{0,14}}+)(?:[{mark}][0-9]++)?+\n)*+")
    for mark in MARKS
}
_TO_PLAIN = {
    mark: str.maketrans({mark: ".", "−": "-"} | dict.fromkeys(other + " '’$€£%"))
    for mark, other in (".,", ",.")
}
_OPEN_ENDS = {
    side: re.compile(rf"(?:{before}) ?(.{{1,30}})|(.{{1,30}}?) ?(?:{after})", re.IGNORECASE)
    for side, before, after in (
        (-1, "<=?|≤|under|below|less than|up to", "(?:or|and) (?:less|under|below|younger|fewer)"),
        (1, ">=?|≥|over|above|more than", r"\+|plus|(?:or|and) (?:more|over|above|older)"),
    )
}
_LIST = re.compile(r"[1-9]?[0-9](?:, ?[1-9]?[0-9])*+")
_FOR_OTHER = {77, 88, 97, 98, 99}  # options such as "None of these"
_NAME_OF_CODES = re.compile(r"code|icd|(?<![a-z])dx|diag|version|section", re.IGNORECASE)
_MOST_CODES = 1000
_CASES_FOR_EACH_CODE = 1.5
_STEPS_BETWEEN_CODES = 20


@lru_cache(1000)  # a wide table has the same few labels in each column
def is_number(label: str) -> bool:
    """Whether it is a number with either decimal mark."""
    return any(pattern.fullmatch(label) for pattern in _WRITTEN.values())


def marks_that_fit(labels: Sequence[str]) -> set[str]:
    """The decimal marks with which all of these are numbers."""
    if labels and not is_number(labels[0]):
        return set()
    return {
        mark
        for mark, pattern in _WRITTEN.items()
        if are_ordinary(labels, mark) or all(map(pattern.fullmatch, labels))
    }


def marks_shown(labels: Sequence[str]) -> set[str]:
    """The decimal mark, if these can be nothing but numbers that have it."""
    marks = marks_that_fit(labels)
    return marks if len(marks) == 1 and not _option_lists(labels) else set()


def are_ordinary(labels: Sequence[str], mark: str) -> bool:
    """Whether all are plain numbers such as -12.5, and none is a code. One match tests them all."""
    lines = "\n".join(labels) + "\n"
    return lines.count("\n") == len(labels) and bool(_ORDINARY[mark].fullmatch(lines))


def values_of(labels: Sequence[str], mark: str) -> Floats:
    """Parse the labels as pandas parses a long file, so that equal text gives equal numbers."""
    import pandas

    plain = np.array([label.translate(_TO_PLAIN[mark]) for label in labels], object)
    return np.asarray(pandas.to_numeric(plain, errors="coerce"), np.float64)


def open_end(label: str) -> tuple[str, int] | None:
    """The bound of a value such as <0.5 or 90+, and −1 or 1 for the side on which it lies."""
    for side, pattern in _OPEN_ENDS.items():
        if (match := pattern.fullmatch(label)) and is_number(bound := match[1] or match[2]):
            return bound, side
    return None


def beyond(bound: str, side: int, mark: str) -> float:
    """A number half a unit of the last digit past the bound, so that a cut there parts them."""
    decimals = len(re.sub("[^0-9].*", "", bound.partition(mark)[2]))
    return round(float(values_of([bound], mark)[0]) + side * 0.5 * 10.0**-decimals, decimals + 1)


def with_closed_ends(words: Categorical) -> Categorical:
    """A measurement's column, with a number in place of each open-ended value such as 90+."""
    ends = {label: end for label in words.labels if (end := open_end(label))}
    numbers = {
        label: number_label(beyond(bound, side, "." if _WRITTEN["."].fullmatch(bound) else ","))
        for label, (bound, side) in ends.items()
    }
    return words.renamed([numbers.get(label, label) for label in words.labels])


def with_plain_numbers(words: Categorical, usual: str) -> Categorical:
    """A measurement's column that has stray words, with $1,200 or 80,5 written plainly."""

    def plain(label: str) -> str:
        marks = marks_that_fit([label])
        if not marks or CODE.fullmatch(label):
            return label
        return number_label(values_of([label], usual if usual in marks else marks.pop())[0])

    return words.renamed(
        [x if are_ordinary([x], ".") and usual == "." else plain(x) for x in words.labels]
    )


def could_be_choices(labels: Iterable[str]) -> bool:
    """Whether the labels could list the options ticked in a multiple-choice question, as 1,3."""
    lists = _option_lists(labels)
    options = {option for each in lists for option in each} - _FOR_OTHER
    highest = min(MOST_OPTIONS, max(12, 2 * len(options)))
    return any(len(each) > 1 for each in lists) and max(options, default=0) <= highest


def are_choices(labels: Sequence[str]) -> bool:
    """Whether the labels list the options ticked, even in a file that has decimal commas.

    They ascend or are many, and an option that follows a comma also comes first somewhere, unless
    it is the last option. That tells them from heights such as 1,6 and 1,8, and from halves.
    """
    if not could_be_choices(labels):
        return False
    lists = _option_lists(labels)
    first, later = {each[0] for each in lists}, {x for each in lists for x in each[1:]}
    listed = all(each == sorted(each) for each in lists) or len(later) > 2
    recurring = later - first <= {max(first) + 1, *_FOR_OTHER}
    return listed and recurring and later != {5} and 0 not in first


def _option_lists(labels: Iterable[str]) -> list[list[int]]:
    """Each label's whole numbers, or nothing unless every label is a list of different ones."""
    lists = []
    for label in labels:
        if not _LIST.fullmatch(label):
            return []
        lists.append(options := list(map(int, label.split(","))))
        if len(set(options)) < len(options):
            return []
    return lists


def names_codes(name: str) -> bool:
    return bool(_NAME_OF_CODES.search(name))


def could_be_codes(name: str, values: Floats) -> bool:
    """Whether these numbers are called codes, are few, or recur and lie far apart.

    A measurement's values are mostly different, or fill the steps of their last digit.
    """
    import pandas

    if names_codes(name):
        return True
    if len(pandas.unique(values[: 3 * _MOST_CODES])) > _MOST_CODES + 1:
        return False
    finite = values[np.isfinite(values)]
    distinct = np.sort(pandas.unique(finite))
    if len(distinct) <= limits.MOST_STATES_UNBINNED:
        return True
    if len(distinct) > min(_MOST_CODES, len(finite) / _CASES_FOR_EACH_CODE):
        return False
    decimals = np.median([len(f"{x:.6f}".rstrip("0").partition(".")[2]) for x in distinct])
    apart = (distinct[-1] / len(distinct) - distinct[0] / len(distinct)) / _STEPS_BETWEEN_CODES
    return bool(apart > 10.0**-decimals)


def spellings_of_one_number(labels: Sequence[str], values: Floats, mark: str) -> list[str]:
    """Two labels with the same value, such as 250.1 and 250.10, or nothing.

    Thousands separators make no other spelling. Nor, among whole numbers, does the .0 that some
    programs add, nor anywhere the sign of a rounded −0.0.
    """
    if len(np.unique(values)) == len(values):
        return []
    whole = bool((values == np.rint(values)).all())
    unseparated = str.maketrans(dict.fromkeys(MARKS.replace(mark, "") + " '’"))
    first: dict[float, tuple[str, str]] = {}
    for label, value in zip(labels, values.tolist(), strict=True):
        digits = label.translate(unseparated).lstrip("" if value else "-−")
        digits = re.sub(rf"[{mark}]0*$", "", digits) if whole else digits
        if first.setdefault(value, (digits, label))[0] != digits:
            return [first[value][1], label]
    return []
