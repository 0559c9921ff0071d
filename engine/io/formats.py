"""Telling the formats of data files apart by how they begin, and reading any of them."""

import gzip
import io
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import IO, Literal

from engine.data.recipe import Reading
from engine.data.table import Table
from engine.errors import OccamError, OptionError
from engine.io import archive, plink_sets
from engine.io.text import plain_text

Format = Literal[
    "OCCAM",
    "delimited",
    "workbook",
    "ARFF",
    "SPSS",
    "SPSS portable",
    "Stata",
    "SAS",
    "SAS transport",
    "PLINK",
]

OF_ITEM_LISTS = ("sheet", "encoding", "seed")  # all that a recipe can say of one

_HEAD = 2**18
_SIGNATURES: dict[Format, re.Pattern[bytes]] = {
    "workbook": re.compile(rb"\xd0\xcf\x11\xe0|PK\x03\x04"),
    "SPSS": re.compile(rb"\$FL[23]"),
    "Stata": re.compile(rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01\x00"),
    "SPSS portable": re.compile(rb"(?s).{0,160}ASCII SPSS PORT FILE|.{440,480}SPSSPORT"),
    "SAS": re.compile(rb"\x00{12}\xc2\xea\x81\x60\xb3\x14\x11\xcf"),
    "SAS transport": re.compile(rb"HEADER RECORD\*{7}LIB|\*\*COMPRESSED\*\*"),
    "PLINK": re.compile(plink_sets.SIGNATURE),
    "ARFF": re.compile(rb"(?:\xef\xbb\xbf)?(?:\s|%[^\r\n]*+)*+@relation\s", re.IGNORECASE),
}
_DIRECTIVE = re.compile(
    rb"(?:^|[\r\n])[^\w:#\r\n]*+:\s*+(?:nominal|data)\b|\A(?:[^\w:#]|#[^\r\n]*+)*+:", re.IGNORECASE
)


def is_item_list(name: str) -> bool:
    return _unpacked(name).endswith(".itl")


def is_names_file(name: str) -> bool:
    return _unpacked(name).endswith((".nam", ".names"))


def is_for_rules_only(name: str) -> bool:
    return is_item_list(name) or is_names_file(name)


def as_names_file(name: str) -> str:
    return name if is_names_file(name) else f"{name}.nam"


@contextmanager
def maybe_an_item_list() -> Iterator[None]:
    """Add to a reading error the hint that the file may be an item list."""
    try:
        yield
    except OccamError as error:
        hint = " If each line lists one case's items, say that the file is an item list."
        if error.option not in (None, "header_row"):
            raise
        raise replace(error, cause=error.cause + hint) from None


def _unpacked(name: str) -> str:
    return name.lower().removesuffix(".gz").removesuffix(".zip")


def format_of(file: IO[bytes]) -> Format:
    """Tell a file's format from its start. A damaged archive is left for a reader to explain."""
    head = file.read(_HEAD)
    file.seek(0)
    if archive.is_zip(head) or head.startswith(b"\x1f\x8b"):
        with suppress(*archive.FAULTS):
            return _format_by(_packed_head(file, head))
        return "OCCAM"
    return _format_by(head)


def _packed_head(file: IO[bytes], head: bytes) -> bytes:
    if not archive.is_zip(head):
        return gzip.GzipFile(fileobj=file).read(_HEAD)
    packed = zipfile.ZipFile(file)
    if archive.is_document(packed):
        return head
    if plink_sets.has_bed(packed):
        return plink_sets.SIGNATURE
    (entry,) = archive.users_files(packed)
    return packed.open(entry).read(_HEAD)


def _format_by(head: bytes) -> Format:
    for name, signature in _SIGNATURES.items():
        if signature.match(head):
            return name
    ascii_part = head.replace(b"\0", b"")  # of UTF-16 too
    return "OCCAM" if b":" in ascii_part and _DIRECTIVE.search(ascii_part) else "delimited"


def read_file(content: bytes, name: str, reading: Reading, function_values: bool = False) -> Table:
    """Read a table in any format."""
    from engine.io.occam.reader import read_occam  # these load Numba
    from engine.io.tables import arff_file, delimited, labelled, plink, workbook

    file_format = format_of(io.BytesIO(content))
    if function_values and file_format != "OCCAM":
        raise OptionError("Only a file in OCCAM's format can have them.", option="function_values")
    notices: list[str] = []
    match file_format:
        case "OCCAM":
            return read_occam(content, name, reading.encoding, function_values=function_values)
        case "delimited" | "ARFF":
            read = arff_file.read_arff if file_format == "ARFF" else delimited.read_delimited
            table = read(plain_text(content, reading.encoding, notices), name, reading, notices)
            return plink.with_pedigree(table)
        case "PLINK":
            return plink.read_bed_set(content, name, reading)
        case "workbook":
            return workbook.read_workbook(archive.unpack(content), name, reading)
        case program:
            return labelled.read_labelled(archive.unpack(content), name, program, reading)
