"""The directives above `:data`: the variables and the file's own settings."""

import io
import math
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import partial
from typing import Any, NamedTuple

from engine.data.dataset import LARGEST_WEIGHT, NUMBER, FileSettings
from engine.errors import DataError, shorten
from engine.io.occam.declarations import Declaration, parse_declaration
from engine.io.occam.spreadsheet import bare_line

_DIRECTIVE = re.compile(r":\s*([^\s,;]*)[\s,;]*(.*)")
_LIKE_A_VARIABLE = re.compile(r"[^,]++,\s*+\d++\s*+,\s*+[012]\s*+,")
_A_WEIGHT = "a number: 0, or between 1e-100 and 1e100 in size"
_STRUCTURAL = ("nominal", "data", "test", "no-frequency")  # without which the rows are misread
_WITHOUT_EFFECT = frozenset({
    "alpha-cutoff", "break-after-model", "constraint", "datafile", "dump-data", "limit",
    "long-model", "maxiv", "nmaxdh", "no-parse", "optimize", "palpha", "post-model-constraint",
    "re-bin", "res", "res-confband", "res-sorted", "res-table", "sort", "title", "verbose",
    "zero-value",
})  # fmt: skip


class Line(NamedTuple):
    number: int
    text: str

    def error(self, cause: str) -> DataError:
        return DataError(cause, line=self.number, quote=self.text)


@dataclass
class HeaderSection:
    """A directive and the lines that belong to it."""

    name: str
    line: Line
    values: list[Line]


@dataclass
class Header:
    data_line: int  # the offset of the `:data` line
    declarations: list[Declaration] = field(default_factory=list)
    settings: FileSettings = field(default_factory=FileSettings)
    no_frequency: bool = False
    function_values: bool = False
    function_constant: float | None = None
    notices: list[str] = field(default_factory=list)


def directive(line: str) -> tuple[str, str] | None:
    """The name and the rest of a bare line, if it is a directive."""
    match = _DIRECTIVE.fullmatch(line)
    return (match[1].lower(), match[2]) if match else None


def read_header(text: bytes) -> Header:
    sections, data_line = _sections(text)
    header = Header(data_line)
    settings: dict[str, Any] = {}
    rebin = all(section.name != "no-rebin" for section in sections)
    for section in sections:
        if section.name == "nominal":
            for line in section.values:
                header.declarations.append(parse_declaration(line.text, line.number, rebin))
        elif section.name in ("no-frequency", "no-rebin", "data"):
            if section.values:
                raise section.values[0].error(f":{section.name} takes no value.")
            header.no_frequency |= section.name == "no-frequency"
        elif section.name == "function-values":
            header.function_values = True
        elif section.name == "function-constant":
            header.function_constant = _value(section, _weight, _A_WEIGHT)
        elif section.name in _SETTINGS:
            setting, parse, wanted = _SETTINGS[section.name]
            settings[setting] = _value(section, parse, wanted)
            if setting == "model":
                settings["model_line"] = section.values[0].number
        elif section.name == "action":  # only `occ` heeds it
            settings["action"] = " ".join(line.text for line in section.values).lower()
        elif section.name == "test":
            raise section.line.error(":test must come after :data and its rows.")
        elif section.name not in _WITHOUT_EFFECT:
            hint = f" Did you mean :{meant}?" if (meant := _meant(section.name)) else ""
            header.notices.append(
                f"Line {section.line.number}: the unknown directive "
                f":{shorten(section.name)} was skipped.{hint}"
            )
        if section.name != "nominal":
            header.notices += [
                f"Line {line.number} looks like a variable, but was skipped: it stands under "
                f":{shorten(section.name)}, not :nominal."
                for line in section.values
                if _LIKE_A_VARIABLE.match(line.text)
            ]
    if not header.declarations:
        holding = (x for x in sections if any(_LIKE_A_VARIABLE.match(y.text) for y in x.values))
        line = next(holding, sections[-1]).line
        raise line.error("No variables are declared. List them under :nominal first.")
    header.settings = FileSettings(**settings)
    return header


def _sections(text: bytes) -> tuple[list[HeaderSection], int]:
    """The sections up to and including `:data`, and the offset of that line."""
    sections: list[HeaderSection] = []
    offset = 0
    for number, raw in enumerate(io.BytesIO(text), 1):
        line = Line(number, bare_line(raw.decode()))
        if parsed := directive(line.text):
            name, value = parsed
            if (meant := _meant(name)) in _STRUCTURAL:
                raise line.error(f":{shorten(name)} is no directive. Did you mean :{meant}?")
            sections.append(HeaderSection(name, line, [Line(number, value)] if value else []))
            if name == "data":
                return sections, offset
        elif line.text and sections:
            sections[-1].values.append(line)
        elif line.text:
            raise line.error(
                "Expected a directive. A file starts with :nominal and a line for each variable, "
                "then :data and the rows. A title or a comment needs a # before it."
            )
        offset += len(raw)
    if not sections:
        raise DataError("The file is empty.")
    last = sections[-1]
    raise last.line.error(f"The file has no :data line after :{shorten(last.name)}, so no rows.")


def _meant(name: str) -> str | None:
    """The directive of which this is a misspelling, if it is one."""
    known = [*_STRUCTURAL, "action", "no-rebin", "function-values", "function-constant", *_SETTINGS]
    if name in known or name in _WITHOUT_EFFECT:
        return None
    return next(iter(get_close_matches(name[:40], known, n=1, cutoff=0.75)), None)


def _value(section: HeaderSection, parse: Callable[[str], Any], wanted: str) -> Any:
    if len(section.values) != 1:
        line = section.values[1] if section.values else section.line
        raise line.error(f":{section.name} takes one value: {wanted}.")
    try:
        return parse(section.values[0].text)
    except ValueError:
        raise section.values[0].error(f":{section.name} must be {wanted}.") from None


def _number(text: str, above: float = -math.inf, below: float = math.inf) -> float:
    if text.startswith("0,"):  # a decimal comma that can't be a thousands separator
        text = text.replace(",", ".")
    if not re.fullmatch(NUMBER, text) or not above < float(text) < below:
        raise ValueError(text)
    return float(text)


def _weight(text: str) -> float:
    number = _number(text)
    if number and not 1 / LARGEST_WEIGHT <= abs(number) <= LARGEST_WEIGHT:
        raise ValueError(text)
    return number


def _whole(least: int, text: str) -> int:
    number = _number(text, above=least - 1)
    if not number.is_integer():
        raise ValueError(text)
    return int(number)


def _word(words: tuple[str, ...], text: str) -> str | None:
    if text.lower() == "default":
        return None
    return words[words.index(text.lower())]


_SETTINGS: dict[str, tuple[str, Callable[[str], Any], str]] = {
    "search-levels": ("levels", partial(_whole, 0), "a whole number, 0 or more"),
    "optimize-search-width": ("width", partial(_whole, 1), "a whole number, 1 or more"),
    "short-model": ("model", str, "a model's name"),
    "search-direction": ("direction", partial(_word, ("up", "down")), "up or down"),
    "reference-model": ("reference", partial(_word, ("top", "bottom")), "top, bottom or default"),
    "alpha-threshold": ("alpha_threshold", partial(_number, above=0, below=1), "between 0 and 1"),
    "ipf-maxdev": ("largest_gap", partial(_number, above=0), "a positive number"),
    "ipf-maxit": ("most_steps", partial(_number, above=0), "a positive number"),
}
