"""A `:data` or `:test` block as the file has it, before any rebinning."""

import re
from dataclasses import dataclass

import numpy as np

from engine.data.dataset import NUMBER
from engine.errors import DataError, TooLargeError, shorten
from engine.io.occam import scanner
from engine.io.occam.declarations import SKIPPED, Declaration
from engine.io.occam.header import Header
from engine.io.text import HASH, error_at, line_at
from engine.runtime import limits
from engine.runtime.arrays import Codes, Floats, Ids, Ints

_NUMBERS = re.compile(rf"(?:{NUMBER}\n)*+".encode())


@dataclass(frozen=True, eq=False)
class Block:
    """The rows of a block, with a column of codes for each variable that isn't skipped.

    `room` is the flat array that `codes` lies in, and `stop` is the offset after the last row.
    """

    text: bytes
    variables: list[Declaration]
    codes: Codes
    room: Codes
    labels: list[list[str]]
    weights: Floats
    weighted: bool
    offsets: Ints
    stop: int

    def error(self, row: int, cause: str) -> DataError:
        return error_at(self.text, int(self.offsets[row]), cause)


def read_block(text: bytes, start: int, header: Header) -> Block:
    variables = [variable for variable in header.declarations if variable.kind != SKIPPED]
    scan, stop = _scan(text, start, header.declarations, variables)
    weighted = _check_widths(text, scan.widths, scan.offsets, header)
    weights = _weights(text, scan) if weighted else np.ones(len(scan.widths))
    labels: list[list[str]] = [[] for _ in variables]
    for column, first, last, _ in scan.labels.tolist():
        labels[column].append(text[first:last].decode().replace('""', '"').replace(HASH, "#"))
    codes, room = scan.codes[:, : len(weights)], scan.codes.reshape(-1)
    return Block(text, variables, codes, room, labels, weights, weighted, scan.offsets, stop)


def _scan(
    text: bytes, start: int, declared: list[Declaration], variables: list[Declaration]
) -> tuple[scanner.Scan, int]:
    """Run the scanner, with more room for labels until they fit. Also gives the offset reached."""
    wanted = np.array([variable.kind != SKIPPED for variable in declared])
    columns = np.where(wanted, np.cumsum(wanted) - 1, scanner.SKIPPED).astype(np.int64)
    # A full row takes two bytes a field. If rows outnumber that, a short one is among those read.
    most_rows = (len(text) - start) // (2 * len(declared)) + 1
    most_labels = 1 << (16 * len(declared) + 1000).bit_length()
    while True:
        scan = scanner.Scan(
            codes=np.empty((len(variables), most_rows), np.uint16),
            widths=np.empty(most_rows, np.int32),
            offsets=np.empty(most_rows, np.int64),
            labels=np.empty((most_labels, len(scanner.LABEL_FIELDS)), np.int64),
            weight_text=np.empty(len(text) - start + 1, np.uint8),
        )
        rows, labels, weight_bytes, stop = scanner.scan_rows(
            np.frombuffer(text, np.uint8), start, columns, scan
        )
        states = scan.labels[:labels]
        surplus = states[states[:, scanner.CODE] >= limits.STATES_PER_VARIABLE]
        if len(surplus):
            name = shorten(variables[surplus[0, scanner.COLUMN]].name)
            raise TooLargeError(
                f"{name} has more than {limits.STATES_PER_VARIABLE:,} states. "
                "If it is an identifier, skip it with type 0.",
                line=text.count(b"\n", 0, surplus[0, scanner.START]) + 1,
            )
        if labels + len(variables) < most_labels:
            widths, offsets = scan.widths[:rows], scan.offsets[:rows]
            weight_text = scan.weight_text[:weight_bytes]
            return scanner.Scan(scan.codes, widths, offsets, states, weight_text), stop
        most_labels *= 8


def _check_widths(text: bytes, widths: Ids, offsets: Ints, header: Header) -> bool:
    """Refuse any row of another width than most have, and return whether they have weights."""
    declared = len(header.declarations)
    plain, weighted = (np.count_nonzero(widths == declared + extra) for extra in (0, 1))
    width = declared + 1 if weighted >= plain and not header.no_frequency else declared
    odd = np.flatnonzero(widths != width)
    if not len(odd):
        return width > declared
    actual = int(widths[odd[0]])
    if header.no_frequency:
        wanted = f"{declared} variables are declared, and :no-frequency allows no count"
    elif plain or weighted:
        wanted = f"the other rows have {width}"
    else:
        wanted = f"{declared} variables are declared, and only a count may follow them"
    offset = int(offsets[odd[0]])
    hint = " Write a missing value as a dot." if actual < width else ""
    if ";" in line_at(text, offset):
        hint = " Separate the values with spaces, tabs or commas, not semicolons."
    values = "1 value" if actual == 1 else f"{actual} values"
    raise error_at(text, offset, f"The row has {values}, but {wanted}.{hint}")


def _weights(text: bytes, scan: scanner.Scan) -> Floats:
    written = scan.weight_text.tobytes()
    numbers = _NUMBERS.match(written)
    valid = written[: numbers.end() if numbers else 0]
    weights = np.fromstring(valid, sep="\n")
    infinite = np.flatnonzero(~np.isfinite(weights))
    row = int(infinite[0]) if len(infinite) else len(weights)
    if row < len(scan.widths):
        value = shorten(written.split(b"\n", row + 1)[row].decode())
        raise error_at(text, int(scan.offsets[row]), f'The count "{value}" is not a number.')
    return weights
