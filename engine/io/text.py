"""From the bytes of a file, packed or not, to UTF-8 text with LF line ends."""

from charset_normalizer import from_bytes

from engine.data.unicode import codec_named, normalized
from engine.errors import DataError
from engine.io.archive import SAVE_AS_TEXT, unpack

HASH = "\0"  # stands for a # that starts no comment; no text has a NUL of its own
_INVISIBLE = {"\r\n": "\n", "\r": "\n", "\u00a0": " ", "\ufeff": "", "\u200b": "", "\x1a": ""}
_ADVICE = "Name the file's encoding, or save it as plain text in UTF-8."


def plain_text(content: bytes, encoding: str | None, notices: list[str]) -> bytes:
    """Unpack a file and decode it, as UTF-8, as UTF-16 if so marked, or else in `encoding`."""
    codec = codec_named(encoding or "cp1252")
    codecs = [codec] if codec.startswith("utf") else ["utf_8", "utf_16", codec]
    # Rows of codes are no prose to judge. Sampling one byte makes the first valid encoding win.
    match = from_bytes(
        content := unpack(content),
        cp_isolation=codecs,
        steps=1,
        chunk_size=1,
        threshold=float("inf"),
        preemptive_behaviour=False,
    ).best()
    if match is None:
        raise _unreadable(content, [each for each in codecs if each != "utf_16"] or codecs)
    text = _without_nuls(str(match))
    if not encoding and match.encoding == codec and not text.isascii():
        readable = content.decode("utf-8", "ignore")
        lost = len(content) - len(readable.encode())
        if len(readable) - len(readable.encode("ascii", "ignore")) >= lost:
            raise _unreadable(content, ["utf_8"])  # it is UTF-8, but for a few bytes
        notices.append(
            "The file is not Unicode, and was read as Windows-1252 (Western European). If its "
            "letters look wrong, name its encoding, such as cp1251 or cp1250."
        )
    del match  # it holds the text, which may be half a gigabyte
    if text.startswith("{\\rtf"):
        raise DataError(f"The file is rich text (RTF). {SAVE_AS_TEXT}", line=1)
    invisibles = [each for each in _INVISIBLE if each[0] in text]
    if not invisibles and text.isascii() and len(text) == len(content):
        return content  # encoding would only make a copy
    for invisible in invisibles:
        text = text.replace(invisible, _INVISIBLE[invisible])
    return normalized(text).encode()


def _unreadable(content: bytes, codecs: list[str]) -> DataError:
    """The error for the byte at which the encoding that gets furthest fails."""
    offset = 0
    for codec in codecs:
        try:
            content.decode(codec)
        except UnicodeDecodeError as error:
            offset = max(offset, error.start)
    tried = " or ".join(codec.replace("_", "-") for codec in codecs)
    return DataError(
        f"The byte 0x{content[offset : offset + 1].hex()} is not text in {tried}. {_ADVICE}",
        line=len(content[: offset + 1].splitlines()),
        option="encoding",
    )


def _without_nuls(text: str) -> str:
    """Drop the NULs with which some databases pad their headings. Any later one is an error."""
    if "\0" not in text:
        return text
    headings, newline, rows = text.partition("\n")
    if "\0" in rows or not rows:
        line = 2 + rows.count("\n", 0, rows.index("\0")) if rows else 1
        raise DataError(f"The byte 0x00 is not text. {_ADVICE}", line=line, option="encoding")
    return headings.replace("\0", "") + newline + rows


def line_at(text: bytes, offset: int) -> str:
    """The line that holds this offset."""
    start, end = text.rfind(b"\n", 0, offset) + 1, text.find(b"\n", offset)
    return text[start : end if end >= 0 else None].decode()


def error_at(text: bytes, offset: int, cause: str) -> DataError:
    """An error that names and quotes the line holding this offset."""
    return DataError(
        cause, line=text.count(b"\n", 0, offset) + 1, quote=line_at(text, offset).replace(HASH, "#")
    )
