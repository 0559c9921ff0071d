"""Writing values, names and expressions as R code. Users' text appears only within strings."""

import re
from collections.abc import Iterable
from itertools import pairwise

from engine.data.columns import number_label
from engine.data.expressions.evaluate import is_column
from engine.data.expressions.functions import SUMMARIES
from engine.data.expressions.syntax import tokens_of
from engine.data.table import Table

_RESERVED = re.compile(
    r"if|else|repeat|while|function|for|in|next|break|TRUE|FALSE|NULL|Inf|NaN|NA\w*|counts?|cell"
)
_OURS = {
    "interaction": "cross",
    "lag": "shifted(-1)",
    "lead": "shifted(1)",
    "as.numeric": "as_number",
    "ifelse": "by_row(ifelse)",
    "substr": "by_row(substr)",
} | {name: f"weighted_{name}" for name in SUMMARIES}


def string(text: str) -> str:
    """An R string literal, in ASCII so that it reads the same in any locale."""
    return '"' + re.sub(r'[^ -~]|["\\]', lambda found: f"\\U{{{ord(found[0]):x}}}", text) + '"'


def vector(values: Iterable[str | float]) -> str:
    items = [string(each) if isinstance(each, str) else number_label(each) for each in values]
    lines = [", ".join(items[at : at + 20]) for at in range(0, len(items), 20)]
    return "c(" + ",\n    ".join(lines) + ")"


def identifiers(names: Iterable[str]) -> dict[str, str]:
    """A variable's own name where R allows it, and otherwise one like it."""
    renamed: dict[str, str] = {}
    taken: set[str] = set()
    for name in names:
        plain = re.sub(r"[^A-Za-z0-9_]+", "_", name)[:40]
        plain = plain if plain[:1].isalpha() and not _RESERVED.fullmatch(plain) else f"v_{plain}"
        renamed[name] = plain if plain not in taken else f"{plain}.{len(taken)}"
        taken.add(renamed[name])
    return renamed


def expression(text: str, table: Table, names: dict[str, str]) -> str:
    """Translate to R token for token, since the precedence is R's. Columns are in the list `d`."""
    written = []
    for (kind, token, _), after in pairwise(tokens_of(text)):
        following = after.text if after.kind == "sign" else ""
        if kind == "text":
            written.append(string(token))
        elif kind == "number":
            written.append(token.rstrip("L"))
        elif kind == "name" and following == "(":
            written.append(_OURS.get(token, token))
        elif is_column(kind, token) and following != "=":
            written.append(f"d${names[str(table.lookup(token))]}")
        else:
            written.append(token)
    spaced = (
        b if a in ("(", "!") or b in ("(", ")", ",") else f" {b}" for a, b in pairwise(written)
    )
    return written[0] + "".join(spaced)
