"""Telling the # of a state such as C# from one that starts a comment, in an OCCAM file's rows."""

import re

from engine.data.dataset import NUMBER
from engine.errors import shorten
from engine.io.occam.header import Header
from engine.io.text import HASH, error_at

# Such as #N/A and #DIV/0!, in any language of Excel's.
_ERROR_CELL = re.compile(
    rb'\n[ \t"]*+(#(?:N/[ABD]\b|(?:NULL|DIV/0|VALUE|REF|NUM|NAME)[!?]'
    rb'|(?:NV|[A-Z/0]++[!?])(?=["\t,;])))'
)
_ROW_WITH_HASH = re.compile(rb'^(?![ \t,]*+(?:#|"?:))[^#\n]*+#.*', re.MULTILINE)
_FIELD = re.compile(rb'"(?!# )(?:[^"]|"")*+"|(?P<comment>"?#.*)|[^\s,]++')
_WEIGHT = re.compile(rf'"?{NUMBER}"?'.encode())


def with_hashes_hidden(text: bytes, header: Header) -> bytes:
    """The file, with a stand-in for each # that is part of a state. Every byte keeps its offset.

    A # is part of a state if it is in quotes or touches the text before it, and its row then has a
    state for each variable, and at most a weight besides.
    """
    start, declared = header.data_line, len(header.declarations)
    if text.find(b"#", start) < 0:
        return text
    if cell := _ERROR_CELL.search(text, start):
        raise error_at(
            text,
            cell.start(1),
            f'The # of "{shorten(cell[1].decode())}" would hide the rest of the row as a comment. '
            "Write a missing value as a dot.",
        )

    def hidden(row: re.Match[bytes]) -> bytes:
        fields = [each for each in _FIELD.finditer(row[0]) if not each["comment"]]
        states, rest = fields[:declared], [each[0] for each in fields[declared:]]
        with_hash = [each[0] for each in states if b"#" in each[0]]
        if not with_hash or len(states) < declared:
            return row[0]
        weighted = bool(rest) and bool(_WEIGHT.fullmatch(rest[0].partition(b"#")[0]))
        if rest and not (weighted and (len(rest) == 1 or b"#" in rest[0])):
            return row[0]
        last = states[-1][0]
        if with_hash == [last] and not rest and not last.endswith((b"#", b'"')):
            raise error_at(
                text,
                start + row.start(),
                f'The # of "{shorten(last.decode())}" could start a comment, or be part of the '
                "state. Put a space before a comment, or the state in double quotes.",
            )
        end = states[-1].end()
        return row[0][:end].replace(b"#", HASH.encode()) + row[0][end:]

    return text[:start] + _ROW_WITH_HASH.sub(hidden, text[start:])
