"""From the bytes of a file, packed or not, to UTF-8 text with LF line ends."""

from charset_normalizer import from_bytes

from engine.data.archive import SAVE_AS_TEXT, unpack
from engine.data.unicode import normalized
from engine.errors import DataError

_INVISIBLE = {"\r\n": "\n", "\r": "\n", "\u00a0": " ", "\ufeff": "", "\u200b": "", "\x1a": ""}


def plain_text(content: bytes) -> bytes:
    # Rows of codes are no prose to judge. Sampling one byte makes the first valid encoding win.
    match = from_bytes(
        content := unpack(content),
        cp_isolation=["utf_8", "utf_16", "cp1252"],
        steps=1,
        chunk_size=1,
        threshold=float("inf"),
        preemptive_behaviour=False,
    ).best()
    if match is None or "\0" in (text := str(match)):
        raise DataError(f"The file is not text in UTF-8, UTF-16 or Windows-1252. {SAVE_AS_TEXT}")
    del match  # it holds the text, which may be half a gigabyte
    if text.startswith("{\\rtf"):
        raise DataError(f"The file is rich text (RTF). {SAVE_AS_TEXT}", line=1)
    invisibles = [each for each in _INVISIBLE if each[0] in text]
    if not invisibles and text.isascii() and len(text) == len(content):
        return content  # encoding would only make a copy
    for invisible in invisibles:
        text = text.replace(invisible, _INVISIBLE[invisible])
    return normalized(text).encode()


def line_at(text: bytes, offset: int) -> str:
    """The line that holds this offset."""
    start, end = text.rfind(b"\n", 0, offset) + 1, text.find(b"\n", offset)
    return text[start : end if end >= 0 else None].decode()


def error_at(text: bytes, offset: int, cause: str) -> DataError:
    """An error that names and quotes the line holding this offset."""
    return DataError(cause, line=text.count(b"\n", 0, offset) + 1, quote=line_at(text, offset))
