"""A dataset that comes in several files: declarations, rows and test rows."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate
from typing import NamedTuple

from engine.data.table import Table
from engine.errors import OccamError, naming, shorten
from engine.io import archive
from engine.io.occam.reader import read_text
from engine.io.text import plain_text

_OPENS_WITH_DIRECTIVE = re.compile(rb'(?:[ \t",;]*+(?:#[^\n]*+)?\n)*+[ \t"]*+:')


class FilePart(NamedTuple):
    """`opening` is the directive that the part is given if it starts with none."""

    name: str
    content: bytes
    opening: bytes = b""


def read_parts(
    parts: Sequence[FilePart],
    name: str,
    encoding: str | None = None,
    *,
    function_values: bool = False,
) -> Table:
    """Read the parts as one file. An error names its part, and counts lines within that."""
    texts, added, notices = [], [], list[str]()
    for part in parts:
        with naming(part.name):
            text = plain_text(part.content, encoding, notices)
        added.append(bool(part.opening) and not _OPENS_WITH_DIRECTIVE.match(text))
        opening = part.opening + b"\n" if added[-1] else b""
        texts.append(opening + text.removesuffix(b"\n") + b"\n")
        archive.check_size(sum(map(len, texts)))
    before = [0, *accumulate(text.count(b"\n") for text in texts[:-1])]
    try:
        return read_text(b"".join(texts), name, notices, function_values=function_values)
    except OccamError as error:
        if not error.line:
            raise
        at = bisect_right(before, error.line - 1) - 1
        line = max(1, error.line - before[at] - added[at])
        cause = f"In {shorten(parts[at].name, 80)}: {error.cause}"
        raise replace(error, cause=cause, line=line) from None
