"""Reading a names file, whose lines declare the columns of a data file that has no headings."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from engine.data.columns import Categorical, TableColumn
from engine.data.dataset import NUMBER
from engine.data.gaps import MISSING_SPELLINGS
from engine.data.recipe import DEFAULT_BINS, Reading
from engine.data.recipe_syntax import MOST_BINS
from engine.data.table import Table
from engine.errors import DataError, QuestionError, listing, shorten
from engine.io.tables.cells import Habits, typed
from engine.io.tables.layout import check_size
from engine.io.text import plain_text
from engine.runtime.arrays import Flags

_CUT = re.compile(rf"\s*+(<=?)\s*+({NUMBER})")
_CUTS = re.compile(rf"(?:{_CUT.pattern})++")
_NUMERIC = re.compile(r"continuous|numeric(?:\s++([0-9]{1,9}))?", re.IGNORECASE)
_FORMS = (
    '"Shop: north, south", "Shop: categorical", "Age < 18 <= 65", "Age: numeric 4" or "Id: ignore"'
)


class NamesEntry(NamedTuple):
    """A column's declaration: a closed list of `values`, or a number's `cuts` or `bins`.

    A cut is its sign and its number, as written.
    """

    name: str
    values: tuple[str, ...] = ()
    cuts: tuple[tuple[str, str], ...] = ()
    bins: int = 0
    ignored: bool = False


def read_names(content: bytes, encoding: str | None) -> list[NamesEntry]:
    entries: dict[str, NamesEntry] = {}
    for number, line in enumerate(plain_text(content, encoding, []).decode().split("\n"), 1):
        if line.strip():
            try:
                declaration = _declared(line.strip())
                if declaration.name in entries:
                    raise DataError(f"{shorten(declaration.name)} is declared twice.")
            except DataError as error:
                raise DataError(error.cause, line=number, quote=line) from None
            entries[declaration.name] = declaration
    if all(each.ignored for each in entries.values()):
        raise DataError("No column is declared, or all are ignored.")
    return list(entries.values())


def read_named(
    content: bytes, name: str, declarations: Sequence[NamesEntry], reading: Reading
) -> Table:
    """Read the data of a names file. A case outside a closed list is dropped, with a notice."""
    notices: list[str] = []
    text = plain_text(content, reading.encoding, notices).decode()
    first = text.lstrip().partition("\n")[0]
    delimiter = max("\t;,", key=lambda x: (first.count(x) == len(declarations) - 1, first.count(x)))
    records = list(_records(text, delimiter, len(declarations)))
    if not records:
        raise DataError("The file has no rows.")
    check_size(len(records), len(declarations))
    lines, rows = zip(*records, strict=True)
    if list(map(str.strip, rows[0])) == [each.name for each in declarations]:
        raise DataError(
            "The names file names the columns, so delete these headings.", line=lines[0]
        )
    table = Table(name, {}, np.array(lines, np.int64))
    columns, keep = dict[str, TableColumn](), np.ones(len(rows), np.bool_)
    for entry, cells in zip(declarations, zip(*rows, strict=True), strict=True):
        if entry.ignored:
            continue
        words = Categorical.of(cells)
        if entry.cuts or entry.bins:
            habits = Habits("," if delimiter == ";" else ".")
            parsed = typed(replace(table, columns={entry.name: words}), reading, habits)
            if entry.name in parsed.questions:
                raise QuestionError.of(parsed.questions[entry.name])
            notices += parsed.notices
            columns[entry.name] = _measured(table, entry, parsed.columns[entry.name])
            continue
        absent = MISSING_SPELLINGS.difference(entry.values).union(
            reading.values("missing", entry.name)
        )
        absent -= reading.values("not_missing", entry.name)
        words = words.renamed([None if x.strip() in absent else x.strip() for x in words.labels])
        allowed = set(entry.values)
        if allowed and (others := [x for x in words.labels if x not in allowed]):
            keep &= ~(outside := words.has(others))
            notices.append(
                f"Cases left out, since {shorten(entry.name)} doesn't list {listing(others)}: "
                f"{outside.sum():,}, the first on line {lines[outside.argmax()]:,}."
            )
        columns[entry.name] = words
    if not keep.any():
        raise DataError(" ".join(["No case is left.", *notices[:3]]))
    kept = {heading: column.take(keep) for heading, column in columns.items()}
    return Table(name, kept, table.lines[keep], tuple(notices))


def _declared(line: str) -> NamesEntry:
    name, colon, rest = (part.strip() for part in line.partition(":"))
    if not colon:
        name = line.partition("<")[0].strip()
        rest = line[len(name) :]
    name = " ".join(name.split())
    if not name or not rest or not (colon or _CUTS.fullmatch(rest)):
        raise DataError(f"A declaration must be like {_FORMS}.")
    if _CUTS.fullmatch(rest):
        cuts = tuple(_CUT.findall(rest))
        if not all(a < b for a, b in pairwise((float(value), sign) for sign, value in cuts)):
            raise DataError("The cuts must rise from left to right.")
        if len(cuts) >= MOST_BINS:
            raise DataError(f"The number of bins must be from 2 to {MOST_BINS:,}.")
        return NamesEntry(name, cuts=cuts)
    if numeric := _NUMERIC.fullmatch(keyword := rest.lower().removesuffix(".")):
        if not 2 <= (bins := int(numeric[1] or DEFAULT_BINS)) <= MOST_BINS:
            raise DataError(f"The number of bins must be from 2 to {MOST_BINS:,}.")
        return NamesEntry(name, bins=bins)
    if keyword in ("categorical", "discrete", "ignore"):
        return NamesEntry(name, ignored=keyword == "ignore")
    try:
        listed = next(csv.reader([rest.replace("\t", ",")], skipinitialspace=True))
    except csv.Error:  # it outgrew the module's limit
        raise DataError("A value is too long.") from None
    # A final dot may end the sentence, or belong to the last value.
    values = map(str.strip, [*listed, listed[-1].removesuffix(".")])
    return NamesEntry(name, tuple(filter(None, values)))


def _records(text: str, delimiter: str, width: int) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text + "\n"), delimiter=delimiter, skipinitialspace=True)
    line = 1
    try:
        for row in reader:
            if "\n" in "".join(row):
                raise csv.Error
            line += 1
            if not "".join(row).strip():
                continue
            if len(row) < width or "".join(row[width:]).strip():
                raise DataError(
                    f"The row has {len(row):,} values, but {width:,} columns are declared.",
                    line=reader.line_num,
                    quote=delimiter.join(row),
                )
            yield reader.line_num, row[:width]
    except csv.Error:
        raise DataError("A quote is not closed, or a value is too long.", line=line) from None


def _measured(table: Table, entry: NamesEntry, column: TableColumn) -> TableColumn:
    """A column that is declared numeric: its numbers, or the intervals between its cuts."""
    values = column.numbers.values
    strays: Flags = ~np.isfinite(values) & ~column.missing
    if strays.any():
        row, words = int(strays.argmax()), column.words
        word = shorten(words.labels[words.codes[row]])
        raise table.error(row, f'{shorten(entry.name)} must be a number, not "{word}".')
    if entry.bins:
        return column.numbers
    above = [
        values >= float(cut) if sign == "<" else values > float(cut) for sign, cut in entry.cuts
    ]
    inner = [
        f"{'[' if sign == '<' else '('}{low},{high}{')' if next_sign == '<' else ']'}"
        for (sign, low), (next_sign, high) in pairwise(entry.cuts)
    ]
    sign, highest = entry.cuts[-1]
    labels = ("".join(entry.cuts[0]), *inner, (">=" if sign == "<" else ">") + highest)
    codes = np.where(column.missing, -1, np.sum(above, axis=0)).astype(np.int32)
    return Categorical(codes, labels, ordered=True)
