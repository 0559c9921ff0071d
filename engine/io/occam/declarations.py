"""The lines under `:nominal`, and the system that they make together."""

import re
from dataclasses import dataclass

from engine.errors import DataError, shorten
from engine.io.occam.rebinning import Rebinning, parse_rebinning

SKIPPED, INDEPENDENT, DEPENDENT = 0, 1, 2

_CELLS = re.compile(r"[^\t;,]*+([\t;])[^\t;,]*+\1 *+[0-9] *+\1")
_ABBREVIATION = re.compile(r"[^\W\d_](?:[^\W_]|')*")


@dataclass(frozen=True)
class Declaration:
    line: int
    text: str
    name: str
    kind: int
    cardinality: int = 0
    abbreviation: str = ""
    rebinning: Rebinning | None = None

    @property
    def active(self) -> bool:
        return self.kind != SKIPPED and not (self.rebinning and self.rebinning.removes_variable)

    def error(self, cause: str) -> DataError:
        return DataError(cause, line=self.line, quote=self.text)


def parse_declaration(text: str, line: int, rebin: bool) -> Declaration:
    def error(cause: str) -> DataError:
        return DataError(cause, line=line, quote=text)

    fields = _fields(text)
    name = fields[0]
    if fields[2:3] == ["0"]:
        return Declaration(line, text, name, SKIPPED)
    if len(fields) < 4:
        raise error("A variable needs four fields: name, cardinality, type, abbreviation.")
    _, cardinality, kind, abbreviation, *rest = fields
    shown = f'"{shorten(name)}"'  # which is a value, if this is a row of data
    if not re.fullmatch("[0-9]{1,18}", cardinality):
        raise error(
            f"The cardinality of {shown} must be a whole number. A name can't hold a comma."
        )
    if kind not in ("1", "2"):
        raise error(f"The type of {shown} must be 0 (skipped), 1 (IV) or 2 (DV).")
    abbreviation = abbreviation.replace("’", "'").capitalize()
    # In a model's name, only the capital tells where an abbreviation starts.
    capitals = [letter.isupper() for letter in abbreviation]
    if not _ABBREVIATION.fullmatch(abbreviation) or not capitals[0] or any(capitals[1:]):
        raise error(
            f"The abbreviation of {shown} must be a letter, then letters, digits or apostrophes."
        )
    try:
        rebinning = parse_rebinning(rest[0]) if rest and rebin else None
    except ValueError as fault:
        raise error(f"The rebinning of {shown} {fault}.") from None
    return Declaration(line, text, name, int(kind), int(cardinality), abbreviation, rebinning)


def _fields(text: str) -> list[str]:
    """Split a declaration into up to five fields, at commas or at a spreadsheet's delimiter."""
    cells = _CELLS.match(text)
    return [field.strip() for field in text.split(cells[1] if cells else ",", 4)]


def find_dv(active: list[Declaration]) -> int | None:
    """The DV's place, or None if neutral. Refuses a shared abbreviation, and a second DV."""
    owners: dict[str, Declaration] = {}
    for variable in active:
        owner = owners.setdefault(variable.abbreviation, variable)
        if owner is not variable:
            raise variable.error(
                f"The abbreviation {shorten(owner.abbreviation)} already stands for "
                f"{shorten(owner.name)} (line {owner.line}). Case does not tell them apart."
            )
    dependent = [variable for variable in active if variable.kind == DEPENDENT]
    if len(dependent) in (0, len(active)):
        return None
    if len(dependent) > 1:
        first, second, *_ = dependent
        raise second.error(
            f"Both {shorten(first.name)} and {shorten(second.name)} are DVs (type 2). "
            "Keep one, and skip the other with type 0."
        )
    return active.index(dependent[0])
