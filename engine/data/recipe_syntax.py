"""The short texts in which a recipe's bins, merges and formulas are written."""

import re
from collections.abc import Mapping
from typing import Literal, NamedTuple

from engine.data.dataset import NUMBER
from engine.errors import OptionError, shorten

MOST_BINS = 1000
EVERY_NUMERIC = "*"

_BINS = re.compile(
    r"(?P<none>none|0)|(?P<oda>(?:uni)?oda)"
    r"|(?:(?P<method>width|frequency)[: ]*)?(?P<count>[0-9]{1,9})"
    rf"|(?:cuts?[: ]*)?(?P<cuts>{NUMBER}(?:(?: *[,;] *| +){NUMBER})*+)?"
)


class Bins(NamedTuple):
    method: Literal["none", "frequency", "width", "cuts", "oda"]
    number: int = 0
    cuts: tuple[float, ...] = ()

    @classmethod
    def parse(cls, text: str) -> "Bins":
        found = _BINS.fullmatch(text.strip().lower())
        if found and found["none"]:
            return cls("none")
        if found and found["oda"]:
            return cls("oda")
        if found and found["count"] and 2 <= (count := int(found["count"])) <= MOST_BINS:
            return cls("width" if found["method"] == "width" else "frequency", count)
        if found and not found["count"] and text.strip():
            cuts = sorted({float(cut) for cut in re.findall(NUMBER, found["cuts"] or "")})
            if len(cuts) < MOST_BINS and all(abs(cut) < float("inf") for cut in cuts):
                return cls("cuts", len(cuts) + 1, tuple(cuts))
        raise OptionError(
            f'"{shorten(text)}" is not a number of bins from 2 to {MOST_BINS:,}, nor like width:4, '
            "cuts:18,65, oda or none.",
            option="bins",
        )


def parse_bins(text: str) -> tuple[str, str]:
    """From "age=width:4", or "4" for every measurement."""
    column, _, bins = text.rpartition("=")
    return column or EVERY_NUMERIC, bins


def bins_text(column: str, bins: str) -> str:
    return bins if column == EVERY_NUMERIC else f"{column}={bins}"


def merged_column_text(column: str, merges: Mapping[str, str]) -> str:
    return f"{column}: {merges_text(merges)}"


def parse_merged_column(text: str) -> tuple[str, dict[str, str]]:
    """From "race: nonwhite = black | other"."""
    column, _, merges = (part.strip() for part in text.partition(":"))
    if not column or not merges:
        raise OptionError(f'"{shorten(text)}" must be a name, then ":" and more.', option="merge")
    return column, parse_merges(merges)


def parse_merges(text: str) -> dict[str, str]:
    """From "nonwhite = black | other; …" to each old state's new one."""
    merges: dict[str, str] = {}
    for clause in filter(str.strip, text.split(";")):
        new, _, old = (part.strip() for part in clause.partition("="))
        if not new or not old:
            raise OptionError(
                f'"{shorten(clause.strip())}" must be like: nonwhite = black | other.',
                option="merge",
            )
        merges |= {state.strip(): new for state in old.split("|")}
    return merges


def merges_text(merges: Mapping[str, str]) -> str:
    olds: dict[str, list[str]] = {}
    for old, new in merges.items():
        olds.setdefault(new, []).append(old)
    return "; ".join(f"{new} = {' | '.join(own)}" for new, own in olds.items())


def parse_formula(text: str) -> tuple[str, str]:
    """From "name = formula"."""
    sign = re.search("=+|<-", text)
    name = text[: sign.start() if sign else 0].strip().removeprefix("`").removesuffix("`")
    if not sign or sign[0] not in ("=", "<-") or not name or "`" in name or sign.end() == len(text):
        raise OptionError(f'"{shorten(text)}" must be like: log_bmi = log(bmi).', option="derive")
    return name, text[sign.end() :].strip()
