"""Finding any of many phrases in a text."""

import re
from bisect import bisect_left
from collections.abc import Iterable

from engine.errors import WITHHELD, shorten

_TOKEN = re.compile(r"[^\W\d]+|\d+(?:\.\d+)?|\S")
_CUT = "…"
_LONGEST_CUT = 300  # that `shorten` is ever given


class Phrases:
    """A set of phrases to find in text: as whole words or numbers, or as `shorten` cut them.

    A phrase of several words is found in lower case too, as an option may have it.
    """

    def __init__(self, phrases: Iterable[str]) -> None:
        given = {phrase.strip() for phrase in phrases} - {""}
        given |= {shorten(phrase, len(phrase)) for phrase in given if not phrase.isprintable()}
        self._spellings = given | {phrase.lower() for phrase in given if not phrase.isalpha()}
        self._in_order = sorted(self._spellings)
        lengths: dict[str, set[int]] = {}
        for phrase in self._spellings:
            if first := _TOKEN.match(phrase):
                lengths.setdefault(first[0], set()).add(len(phrase))
        self._lengths = {token: sorted(sizes, reverse=True) for token, sizes in lengths.items()}

    def __contains__(self, text: object) -> bool:
        return isinstance(text, str) and text in self._spellings

    def struck_from(self, text: str) -> str:
        """The text with WITHHELD in place of each phrase."""
        if not self._spellings:
            return text
        return WITHHELD.join(map(self._struck, text.split(WITHHELD)))

    def _struck(self, text: str) -> str:
        tokens = list(_TOKEN.finditer(text))
        ends, kept, done = {token.end() for token in tokens}, [], 0
        for token in tokens:
            if (start := token.start()) >= done:
                stops = (start + length for length in self._lengths.get(token[0], ()))
                whole = (end for end in stops if end in ends and text[start:end] in self._spellings)
                if stop := max(next(whole, 0), self._end_of_shortened(text, start)):
                    kept += [text[done:start], WITHHELD]
                    done = stop
        return "".join([*kept, text[done:]])

    def _end_of_shortened(self, text: str, start: int) -> int:
        """Where a phrase ends that starts here and was shortened, or 0."""
        if (cut := text.find(_CUT, start + 1, start + _LONGEST_CUT + 1)) < 0:
            return 0
        place = bisect_left(self._in_order, opening := text[start:cut])
        return (
            cut + 1 if any(x.startswith(opening) for x in self._in_order[place : place + 1]) else 0
        )
