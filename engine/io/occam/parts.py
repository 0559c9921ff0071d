"""A dataset that comes in several files: declarations, rows and test rows."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate
from typing import NamedTuple

from engine.data.table import Table
from engine.errors import OccamError, naming, shorten
from engine.io import archive
from engine.io.text import plain_text

_OPENS_WITH_DIRECTIVE = re.compile(rb'(?:[ \t",;]*+(?:#[^\n]*+)?\n)*+[ \t"]*+:')


class FilePart(NamedTuple):
    """`opening` is the directive that the part is given if it starts with none."""

    name: str
    content: bytes
    opening: bytes = b""


def cached_parts(files: Iterable[tuple[str, bytes]]) -> list[FilePart]:
    """From the names and contents of the declarations, the rows, and any test rows."""
    openings = (b"", b":data", b":test")
    return [FilePart(*file, opening) for file, opening in zip(files, openings, strict=False)]


def read_parts(
    parts: Sequence[FilePart],
    name: str,
    encoding: str | None = None,
    *,
    function_values: bool = False,
) -> Table:
    """Read the parts as one file. An error names its part, and counts lines within that."""
    from engine.io.occam.reader import read_text  # loads Numba, which joining doesn't need

    notices: list[str] = []
    texts, added = zip(*_texts(parts, encoding, notices), strict=True)
    before = [0, *accumulate(text.count(b"\n") for text in texts[:-1])]
    try:
        return read_text(b"".join(texts), name, notices, function_values=function_values)
    except OccamError as error:
        if not error.line:
            raise
        at = bisect_right(before, error.line - 1) - 1
        line = max(1, error.line - before[at] - added[at])
        cause = f"In {shorten(parts[at].name, 80)}: {error.cause}"
        raise replace(error, cause=cause, line=line, file=at) from None


def joined_text(parts: Sequence[FilePart], encoding: str | None = None) -> bytes:
    """The one file that the parts stand for, in UTF-8."""
    return b"".join(text for text, _ in _texts(parts, encoding, []))


def _texts(
    parts: Sequence[FilePart], encoding: str | None, notices: list[str]
) -> Iterator[tuple[bytes, bool]]:
    """Each part's text, and whether a directive was put before it."""
    size = 0
    for place, part in enumerate(parts):
        with naming(part.name, place):
            text = plain_text(part.content, encoding, notices)
        is_added = bool(part.opening) and not _OPENS_WITH_DIRECTIVE.match(text)
        opening = part.opening + b"\n" if is_added else b""
        archive.check_size(size := size + len(text))
        yield opening + text.removesuffix(b"\n") + b"\n", is_added
