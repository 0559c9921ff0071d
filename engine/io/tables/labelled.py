"""Reading the files of SPSS, Stata and SAS, whose columns and values may have labels."""

import codecs
import math
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from engine.data.columns import number_in
from engine.data.recipe import Reading
from engine.data.table import Table, distinct_names
from engine.errors import DataError, listing, shorten
from engine.io.tables import layout, readstat_process
from engine.io.tables.cells import tidy
from engine.io.tables.frames import cell_text, column_names, read_frame
from engine.runtime import limits

if TYPE_CHECKING:
    import pandas

READERS = {
    "SPSS": "read_sav",
    "SPSS portable": "read_por",
    "Stata": "read_dta",
    "SAS": "read_sas7bdat",
    "SAS transport": "read_xport",
}
_TRANSPORT_RECORD = 80  # bytes, to which such a file is padded
# In a portable file, the weight's record is a 6, its name's length and its name. It stands before
# the count of variables, which starts with 4, or before the first of them, which starts with 7.
_PORTABLE_WEIGHT = re.compile(rb"6([1-8])/(?=(.{9}))")


def read_labelled(content: bytes, name: str, program: str, reading: Reading) -> Table:
    """Read the file of a `program` in READERS, with value labels as states and its gaps missing."""
    import pandas

    columns, about = _parsed(content, program, reading.encoding)
    frame, notices = pandas.DataFrame(columns), list[str]()
    for heading, kind in about["readstat_variable_types"].items():
        if kind == "float" and frame[heading].dtype.kind == "f":  # single precision: 0.1 is 0.1
            frame[heading] = frame[heading].astype(np.float32).astype(str).astype(np.float64)
    if weight := _weight_column(content, program, about):
        if lacking := np.count_nonzero(~(frame[weight] >= 0)):
            notices.append(f"As in SPSS, rows with no valid weight count for nothing: {lacking:,}.")
        frame[weight] = frame[weight].fillna(0).clip(lower=0)
    for heading, labels in about["variable_value_labels"].items():
        if heading != weight:
            frame[heading] = _with_labels(frame[heading], labels, reading, notices)
    table = read_frame(frame, name, reading, declared=True)
    names = dict(zip(columns, column_names(list(columns)), strict=True))
    described = about["column_names_to_labels"]
    return replace(
        table,
        notices=(*table.notices, *notices),
        descriptions={names[key]: tidy(label) for key, label in described.items() if label},
        weighted_by=weight and names[weight],
    )


def _parsed(
    content: bytes, program: str, encoding: str | None
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The columns and the metadata, as pyreadstat gives them."""
    named = encoding and program != "SPSS portable"  # which has its own table of characters
    options = {"encoding": codecs.lookup(encoding or "").name} if named else {}
    cut_short = program == "SAS transport" and len(content) % _TRANSPORT_RECORD
    reply = readstat_process.read(READERS[program], content, limits.TABLE_CELLS, **options)
    if reply and reply.columns is None:
        layout.check_size(reply.about["number_rows"], reply.about["number_columns"])
    if cut_short or not reply or not reply.columns or not _is_intact(reply.columns, reply.about):
        raise DataError(
            f"The {program} file is damaged, has a password, or needs its encoding named."
        )
    return reply.columns, reply.about


def _is_intact(columns: Mapping[str, Any], about: Mapping[str, Any]) -> bool:
    named = all(columns) and list(columns) == about["column_names"]
    return named and len({len(cells) for cells in columns.values()}) == 1


def _weight_column(content: bytes, program: str, about: Mapping[str, Any]) -> str | None:
    """The column of SPSS's WEIGHT BY, which pyreadstat doesn't report."""
    name = None
    if program == "SPSS portable":
        for size, rest in _PORTABLE_WEIGHT.findall(re.sub(rb"[\r\n]", b"", content[:1000])):
            if rest[int(size)] in b"47":
                name = name or rest[: int(size)].decode("ascii", "replace")
    elif program == "SPSS":
        # The header counts from 1, in units of eight bytes of a case. Its layout code, 2 or 3,
        # shows the byte order.
        index = int.from_bytes(content[76:80], "little" if content[64] else "big")
        for heading, width in about["variable_storage_width"].items():
            name = heading if index == 1 else name
            index -= _storage_units(width)
    return name if about["readstat_variable_types"].get(name) == "double" else None


def _storage_units(width: int) -> int:
    """The 8-byte units that a value takes. Long text has 252 bytes in each segment of 256."""
    full = (width - 1) // 252 if width > 256 else 0
    return 32 * full + math.ceil((width - 252 * full) / 8)


def _with_labels(
    values: "pandas.Series[Any]", labels: Mapping[Any, str], reading: Reading, notices: list[str]
) -> Any:
    """The values as their labels, if most have one, and not just a scale's ends."""
    import pandas

    name = str(values.name)
    present = sorted(value for value in values.dropna().unique() if value != "")
    listed = reading.values("missing", name)
    absent = {*listed, *map(number_in, listed)}
    real = [value for value in present if value not in absent]
    if 2 * sum(value in labels for value in real) > len(real):
        # A code that is listed as missing keeps its spelling, to be counted as others are.
        texts = (labels.get(x) if x not in absent else None for x in present)
        states = [str(text or cell_text(x)) for text, x in zip(texts, present, strict=True)]
        codes = pandas.Index(present).get_indexer(pandas.Index(values))
        return pandas.Categorical.from_codes(codes, pandas.Index(distinct_names(states)), True)
    if coded := [f"{cell_text(value)} ({labels[value]})" for value in real if value in labels]:
        notices.append(
            f"{shorten(name)} is read as numbers, with {listing(coded)} among them. "
            "If those stand for no answer, list them as missing."
        )
    return values
