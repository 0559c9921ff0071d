"""From the bytes of a file, packed or not, to UTF-8 text with LF line ends."""

import gzip
import io
import lzma
import unicodedata
import zipfile
import zlib
from pathlib import PurePosixPath
from typing import IO

from charset_normalizer import from_bytes

from engine import limits
from engine.errors import DataError, TooLargeError, shorten

_SAVE_AS_TEXT = "Save it as plain text, in UTF-8."
_INVISIBLE = {"\r\n": "\n", "\r": "\n", "\u00a0": " ", "\ufeff": "", "\u200b": "", "\x1a": ""}


def plain_text(content: bytes) -> bytes:
    # Rows of codes are no prose to judge. Sampling one byte makes the first valid encoding win.
    match = from_bytes(
        _unpack(content),
        cp_isolation=["utf_8", "utf_16", "cp1252"],
        steps=1,
        chunk_size=1,
        threshold=float("inf"),
        preemptive_behaviour=False,
    ).best()
    if match is None or "\0" in (text := str(match)):
        raise DataError(f"The file is not text in UTF-8, UTF-16 or Windows-1252. {_SAVE_AS_TEXT}")
    if text.startswith("{\\rtf"):
        raise DataError(f"The file is rich text (RTF). {_SAVE_AS_TEXT}", line=1)
    for invisible, replacement in _INVISIBLE.items():
        if invisible[0] in text:
            text = text.replace(invisible, replacement)
    return unicodedata.normalize("NFC", text).encode()


def line_at(text: bytes, offset: int) -> str:
    """The line that holds this offset."""
    start, end = text.rfind(b"\n", 0, offset) + 1, text.find(b"\n", offset)
    return text[start : end if end >= 0 else None].decode()


def error_at(text: bytes, offset: int, cause: str) -> DataError:
    """An error that names and quotes the line holding this offset."""
    return DataError(cause, line=text.count(b"\n", 0, offset) + 1, quote=line_at(text, offset))


def _unpack(content: bytes) -> bytes:
    try:
        if content.startswith(b"\x1f\x8b"):
            with gzip.open(io.BytesIO(content)) as stream:
                return _read_within_limit(stream)
        if content.startswith((b"PK\x03\x04", b"PK\x05\x06")):
            with zipfile.ZipFile(io.BytesIO(content)) as archive:
                return _read_only_file(archive)
    except (DataError, TooLargeError):
        raise
    except (
        EOFError,
        OSError,
        RuntimeError,  # zipfile's word for a password or an unknown method of compression
        ValueError,
        lzma.LZMAError,
        zipfile.BadZipFile,
        zlib.error,
    ) as error:
        raise DataError(
            "The archive can't be unpacked: it is damaged, has a password, "
            "or is compressed in an unusual way."
        ) from error
    return content


def _read_only_file(archive: zipfile.ZipFile) -> bytes:
    if {"[Content_Types].xml", "mimetype"} & set(archive.namelist()):
        raise DataError(f"The file is a workbook or an office document. {_SAVE_AS_TEXT}")
    files = [entry for entry in archive.infolist() if _counts(entry.filename)]
    if len(files) != 1:
        names = ", ".join(shorten(entry.filename) for entry in files[:5])
        found = f"{len(files)} ({names})" if files else "none"
        raise DataError(f"A zip archive must hold exactly one data file, but this has {found}.")
    if files[0].file_size > limits.UNPACKED_BYTES:
        raise _too_large()
    with archive.open(files[0]) as stream:
        return _read_within_limit(stream)


def _counts(name: str) -> bool:
    """Whether an entry is a file of the user's, and not one that an operating system added."""
    name = name.replace("\\", "/")
    parts = PurePosixPath(name.lower()).parts
    added = ("__macosx", "thumbs.db", "desktop.ini")
    return not name.endswith("/") and not any(p.startswith(".") or p in added for p in parts)


def _read_within_limit(stream: IO[bytes] | gzip.GzipFile) -> bytes:
    unpacked = io.BytesIO()
    while chunk := stream.read(2**20):
        unpacked.write(chunk)
        if unpacked.tell() > limits.UNPACKED_BYTES:
            raise _too_large()
    return unpacked.getvalue()


def _too_large() -> TooLargeError:
    return TooLargeError(f"The archive unpacks to more than {limits.UNPACKED_BYTES:,} bytes.")
