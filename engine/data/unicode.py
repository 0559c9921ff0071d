"""Normalizing Unicode in linear time."""

import re
import unicodedata
from typing import Literal

_JOINER = "\u034f"
_MAYBE_MARKS = re.compile(f"[^\0-\u02ff{_JOINER}]{{30}}")


def normalized(text: str, form: Literal["NFC", "NFKC", "NFKD"] = "NFC") -> str:
    """Python sorts a letter's accents in quadratic time.

    So a run of them that no language has is broken up, as Unicode's stream-safe format does.
    """
    return text if text.isascii() else unicodedata.normalize(form, _MAYBE_MARKS.sub(_ended, text))


def _ended(run: re.Match[str]) -> str:
    return run[0] + _JOINER * all(map(unicodedata.combining, unicodedata.normalize("NFKD", run[0])))
