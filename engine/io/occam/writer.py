"""Writing a Dataset in OCCAM's format, in a way that OCCAM itself can read too."""

import re
from collections.abc import Iterator

import numpy as np

from engine.data.columns import number_label
from engine.data.dataset import Dataset, Rows
from engine.data.table import distinct_names

_UNFIT_IN_STATE = re.compile(r'^[:=@]|[\s,;"#\x00-\x1f]+')
_UNFIT_IN_NAME = re.compile(r'^[:=@+-]|[,;"#\x00-\x1f]')
_ROWS_AT_ONCE = 50_000


def occam_text(data: Dataset) -> str:
    """The data in OCCAM's format. What would split or hide a field becomes an underscore."""
    blocks = {":data": data.training} | ({":test": data.test} if data.test else {})
    weighted = data.function_values or any((rows.weights != 1).any() for rows in blocks.values())
    distinct = (
        distinct_names([_UNFIT_IN_STATE.sub("_", x) for x in v.labels]) for v in data.variables
    )
    labels = [[state.replace(" ", "_") for state in states] for states in distinct]
    lines = [":nominal"]
    for place, variable in enumerate(data.variables):
        name, kind = _UNFIT_IN_NAME.sub("_", variable.name), 2 if place == data.dv else 1
        lines.append(f"{name},{variable.cardinality},{kind},{variable.abbreviation.lower()}")
    if data.function_values:
        lines.append(":function-values")
    elif not weighted:
        lines.append(":no-frequency")
    for directive, rows in blocks.items():
        lines += [directive, *_lines(rows, labels, weighted)]
    return "\n".join(lines) + "\n"


def _lines(rows: Rows, labels: list[list[str]], weighted: bool) -> Iterator[str]:
    for start in range(0, len(rows.weights), _ROWS_AT_ONCE):
        span = slice(start, start + _ROWS_AT_ONCE)
        columns = zip(labels, rows.codes[:, span], strict=True)
        cells = [np.array(states, object)[codes] for states, codes in columns]
        weights = [list(map(number_label, rows.weights[span] * rows.scale))] if weighted else []
        yield "\n".join(map(" ".join, zip(*cells, *weights, strict=True)))
