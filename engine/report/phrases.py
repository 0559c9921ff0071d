"""Finding any of many phrases in a text."""

import re
from bisect import bisect_left
from collections.abc import Iterable

from engine.errors import WITHHELD, shorten

_TOKEN = re.compile(r"[^\W\d]+|\d+(?:\.\d+)?|\S")
_CUT = "…"
_LONGEST_CUT = 300  # that `shorten` is ever given


class Phrases:
    """A phrase is found as whole words or numbers, and also where a message has shortened it.

    One of several words is found in lower case too, as an option may have it.
    """

    def __init__(self, phrases: Iterable[str]) -> None:
        own = {phrase.strip() for phrase in phrases} - {""}
        own |= {shorten(phrase, len(phrase)) for phrase in own if not phrase.isprintable()}
        self._spellings = own | {phrase.lower() for phrase in own if not phrase.isalpha()}
        self._in_order = sorted(self._spellings)
        lengths: dict[str, set[int]] = {}
        for phrase in self._spellings:
            if first := _TOKEN.match(phrase):
                lengths.setdefault(first[0], set()).add(len(phrase))
        self._lengths = {token: sorted(own, reverse=True) for token, own in lengths.items()}

    def __contains__(self, text: object) -> bool:
        return isinstance(text, str) and text in self._spellings

    def struck_from(self, text: str) -> str:
        if not self._spellings:
            return text
        return WITHHELD.join(map(self._struck, text.split(WITHHELD)))

    def _struck(self, text: str) -> str:
        tokens = list(_TOKEN.finditer(text))
        ends, kept, done = {token.end() for token in tokens}, [], 0
        for token in tokens:
            if (start := token.start()) >= done:
                stops = (start + length for length in self._lengths.get(token[0], ()))
                whole = (at for at in stops if at in ends and text[start:at] in self._spellings)
                if stop := max(next(whole, 0), self._end_of_shortened(text, start)):
                    kept += [text[done:start], WITHHELD]
                    done = stop
        return "".join([*kept, text[done:]])

    def _end_of_shortened(self, text: str, start: int) -> int:
        """Where a phrase ends that starts here and was shortened, or 0."""
        if (cut := text.find(_CUT, start + 1, start + _LONGEST_CUT + 1)) < 0:
            return 0
        at = bisect_left(self._in_order, opening := text[start:cut])
        return cut + 1 if any(x.startswith(opening) for x in self._in_order[at : at + 1]) else 0
