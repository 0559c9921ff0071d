"""A declaration's fifth field: which states to keep, and under what label."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from engine.errors import shorten

_TEXT = r"[^][(),;]*+"
_QUOTED_STATE = re.compile(r'(?<![^(,])"([^"]*+)"(?![^),])')
_EXCLUDE = re.compile(rf"exclude\(({_TEXT})\)", re.IGNORECASE)
_BIN = re.compile(rf"({_TEXT})\(([^][();]*+)\)")
_BINS = re.compile(rf"\[{_BIN.pattern}(?:[;,]{_BIN.pattern})*+\]")


@dataclass(frozen=True)
class Rebinning:
    """A variable's rebinning. `bins` maps listed states to labels, and `others` is that of `*`."""

    excluded: str | None = None
    bins: dict[str, str] = field(default_factory=dict)
    others: str | None = None
    removes_variable: bool = False
    listed_twice: tuple[str, ...] = ()

    @property
    def labels(self) -> set[str]:
        return set(self.bins.values()) | ({self.others} if self.others else set())

    def apply(self, state: str) -> str | None:
        """The state's new label, or None if its rows are dropped."""
        written = _squeeze(state)
        if self.excluded is not None:
            return None if written == self.excluded else state
        return self.bins.get(written, self.others)

    def of_states(self, states: Iterable[str]) -> dict[str, str]:
        """The bin of each listed state and, if `*` has a bin, of `*` and these other states."""
        others = dict.fromkeys([*map(_squeeze, states), "*"], self.others) if self.others else {}
        return others | self.bins


def parse_rebinning(text: str) -> Rebinning:
    """Parse the field, or raise a ValueError whose message completes "The rebinning of X …"."""
    text = _QUOTED_STATE.sub(r"\1", _squeeze(text))
    if exclude := _EXCLUDE.fullmatch(text):
        if not exclude[1]:
            raise ValueError("has an empty state")
        return Rebinning(excluded=exclude[1])
    if text and re.fullmatch(_TEXT, text):
        return Rebinning(bins={text: text}, removes_variable=True)
    if _BINS.fullmatch(text):
        return _bins(_BIN.findall(text[1:-1]))
    if text.count("(") != text.count(")") or text.count("[") != text.count("]"):
        raise ValueError("has an unbalanced bracket")
    raise ValueError("must be one state, exclude(one state), or bins such as [low(1,2);high(*)]")


def _bins(listed: list[tuple[str, str]]) -> Rebinning:
    bins: dict[str, str] = {}
    others = None
    twice = []
    for place, (label, states) in enumerate(listed, 1):
        if not label:
            raise ValueError("has a bin with an empty label")
        for state in dict.fromkeys(states.split(",")):
            if not state:
                raise ValueError(f'has an empty state in bin "{shorten(label)}"')
            if state == "*" and place < len(listed):
                raise ValueError("has * before its last bin")
            if state == "*":
                others = label
            elif bins.setdefault(state, label) != label:
                twice.append(state)
    return Rebinning(None, bins, others, len(listed) == 1, tuple(dict.fromkeys(twice)))


def _squeeze(text: str) -> str:
    return "".join(text.split())
