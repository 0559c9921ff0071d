"""Short names for a table's columns, from which models' names are made."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import count, product
from string import ascii_lowercase

from engine.data.unicode import normalized

_LONGEST = 8
_FEW, _SHARED = 9, 3  # a start that more columns share says little, and is cut short
_RESERVED = {"Z", "I", "Top", "Bottom"}  # the DV's, and what could be read as a keyword


def abbreviate(own: list[str], added: list[str], known: Mapping[str, str]) -> dict[str, str]:
    """An abbreviation for each of a table's `own` columns and `added` variables.

    They have letters only, since a digit in a state-based name is a state: x1 and x2 are Xa and Xb.
    The `known` ones are kept, and neither `added` nor any role changes that of an `own` column.
    """
    abbreviations, taken = dict(known), _RESERVED | set(known.values())
    stems = {name: _stem(name) for name in [*own, *added] if name not in known}
    uses = Counter(stems[name] for name in own if name in stems)
    suffixes: dict[str, Iterator[str]] = {}
    for name, stem in stems.items():
        chosen = stem if uses[stem] < 2 else "Z"  # which is taken, and so forces a suffix
        while chosen in taken or (chosen != stem and uses[chosen] == 1):
            shared = stem[:_SHARED] if uses[stem] > _FEW else stem
            chosen = shared + next(suffixes.setdefault(shared, _suffixes()))
        abbreviations[name] = chosen
        taken.add(chosen)
    return abbreviations


def _stem(name: str) -> str:
    letters = re.sub("[^A-Za-z]", "", normalized(name, "NFKD"))
    return letters[:_LONGEST].capitalize() or "V"


def _suffixes() -> Iterator[str]:
    for length in count(1):
        yield from map("".join, product(ascii_lowercase, repeat=length))
