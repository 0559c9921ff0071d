"""Naming encodings, and normalizing Unicode in linear time."""

import codecs
import re
import unicodedata
from typing import Literal

from engine.errors import OptionError, shorten

_JOINER = "\u034f"
_MAYBE_MARKS = re.compile(f"[^\0-\u02ff{_JOINER}]{{30}}")


def codec_named(encoding: str) -> str:
    """The name by which charset-normalizer knows an encoding, such as cp1251 for Windows-1251."""
    from charset_normalizer.constant import IANA_SUPPORTED
    from charset_normalizer.utils import iana_name

    try:
        name = iana_name(codecs.lookup(encoding).name.removesuffix("-sig"), strict=False)
        if name != "utf_7" and name in IANA_SUPPORTED:  # UTF-7 can give halves of characters
            "".encode(name)  # which refuses base64 and the like
            return name
    except (LookupError, ValueError):
        pass
    raise OptionError(
        f'"{shorten(encoding)}" is not an encoding, such as cp1251, shift_jis or utf-16-le.',
        option="encoding",
    )


def normalized(text: str, form: Literal["NFC", "NFKC", "NFKD"] = "NFC") -> str:
    """Normalize text in linear time, though Python sorts a letter's accents in quadratic time."""
    return text if text.isascii() else unicodedata.normalize(form, _MAYBE_MARKS.sub(_broken, text))


def _broken(run: re.Match[str]) -> str:
    """Break off a run of accents that no language has, as Unicode's stream-safe format does."""
    only_accents = all(map(unicodedata.combining, unicodedata.normalize("NFKD", run[0])))
    return run[0] + _JOINER if only_accents else run[0]
