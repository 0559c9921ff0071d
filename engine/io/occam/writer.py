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
    """What would split or hide a field is written as an underscore."""
    blocks = {":data": data.training} | ({":test": data.test} if data.test else {})
    weighted = data.function_values or any((rows.weights != 1).any() for rows in blocks.values())
    labels = [
        [
            x.replace(" ", "_")
            for x in distinct_names([_UNFIT_IN_STATE.sub("_", x) for x in v.labels])
        ]
        for v in data.variables
    ]
    lines = [":nominal"]
    for place, variable in enumerate(data.variables):
        name, kind = _UNFIT_IN_NAME.sub("_", variable.name), 2 if place == data.dv else 1
        lines.append(f"{name},{variable.cardinality},{kind},{variable.abbreviation.lower()}")
    lines += [":function-values"] * data.function_values + [":no-frequency"] * (not weighted)
    for directive, rows in blocks.items():
        lines += [directive, *_lines(rows, labels, weighted)]
    return "\n".join(lines) + "\n"


def _lines(rows: Rows, labels: list[list[str]], weighted: bool) -> Iterator[str]:
    for start in range(0, len(rows.weights), _ROWS_AT_ONCE):
        span = slice(start, start + _ROWS_AT_ONCE)
        cells = [
            np.array(own, object)[codes]
            for own, codes in zip(labels, rows.codes[:, span], strict=True)
        ]
        weights = [list(map(number_label, rows.weights[span] * rows.scale))] if weighted else []
        yield "\n".join(map(" ".join, zip(*cells, *weights, strict=True)))
