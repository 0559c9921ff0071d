"""Reading ARFF, the format of Weka and OpenML."""

import io
import re
from dataclasses import replace

from engine.data.recipe import Reading
from engine.data.table import Table
from engine.errors import DataError
from engine.io.tables import layout
from engine.io.tables.frames import read_frame

_ATTRIBUTE = re.compile(r"^[ \t]*+@attribute\b.*", re.IGNORECASE | re.MULTILINE)
_COMMENTED = re.compile(
    r"""^((?:[^%'"\n]|'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+")*+)%.*""", re.MULTILINE
)
_DATE = re.compile(r"""\sdate(?:\s++(?:"[^"]*+"|'[^']*+'|\S++))?\s*+$""", re.IGNORECASE)
_WEIGHTED = re.compile(r",\s*+\{[0-9.]++\}\s*+$")
_WHOLE = re.compile(r"\sinteger\s*+$", re.IGNORECASE)
_DECLARATION = re.compile(r"""(\s*+@attribute)\s++("[^"]*+"|'[^']*+'|[^\s{]++)(.*)""", re.I)
_CAUSES = {
    "BadAttributeType": "The attribute's type is not numeric, string, date or a list of values.",
    "BadAttributeName": "The attribute is declared twice.",
    "BadDataFormat": "The row doesn't have one value for each attribute.",
    "BadNominalValue": "The row has a value that its attribute doesn't list.",
    "BadNumericalValue": "The row has a word where a number is declared.",
}


def read_arff(text: bytes, name: str, reading: Reading, notices: list[str]) -> Table:
    """Read ARFF from UTF-8 with LF line ends. Only ? is missing, and listed values keep order."""
    import arff
    import pandas

    content = text.decode()
    if "%" in content:  # liac-arff knows only the comments that fill a line
        content = _COMMENTED.sub(r"\1", content)
    content = _ATTRIBUTE.sub(_for_liac_arff, content)
    layout.check_size(content.count("\n"), len(_ATTRIBUTE.findall(content)))
    try:
        loaded = arff.load(io.StringIO(content))
    except arff.ArffException as error:
        cause = _CAUSES.get(type(error).__name__, "The line is not ARFF.")
        if _WEIGHTED.search(content.split("\n", error.line)[error.line - 1][-40:]):
            cause = "The row has a weight in braces. Make the weights an attribute instead."
        raise DataError(cause, line=max(1, error.line)) from None
    except (IndexError, TypeError, ValueError):
        raise DataError("The ARFF file is damaged.") from None
    frame = pandas.DataFrame(loaded["data"], columns=[column for column, _ in loaded["attributes"]])
    for heading, kind in loaded["attributes"]:
        if isinstance(kind, list):
            states = list(dict.fromkeys(state for state in kind if state is not None))
            frame[heading] = pandas.Categorical(frame[heading], states)
    table = read_frame(frame, name, reading, declared=True)
    return replace(table, notices=(*notices, *table.notices))


def _for_liac_arff(line: re.Match[str]) -> str:
    """Rewrite a declaration for liac-arff, which has no dates and cuts an integer's decimals."""
    if not (parts := _DECLARATION.fullmatch(line[0])):
        return line[0]
    kind = _WHOLE.sub(" real", _DATE.sub(" string", parts[3]))
    return f"@attribute {parts[2]} {kind.strip()}"
