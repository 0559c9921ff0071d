"""Timing the way from a long CSV to a validated model."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas

import occam
from benchmarks.measure import in_turns

ROWS = 1_000_000


def comparisons(folder: Path) -> Iterator[tuple[str, float, str, float]]:
    """Our work and its time, and what it is measured against and that time."""
    file = _file(folder)
    ours, theirs = in_turns(partial(occam.read, file, dv="outcome"), partial(pandas.read_csv, file))
    yield "read and bin", ours, "`pandas.read_csv`", theirs
    data = occam.read(file, dv="outcome")
    for models in ("loopless", "all"):
        search = partial(occam.search, data, models=models)
        validate = partial(occam.validate, data, models=models)
        ours, theirs = in_turns(lambda: validate().to_csv(), lambda: search().to_csv())  # noqa: B023
        yield f"validate, {models}", ours, "one search of the binned data", theirs


def _file(folder: Path) -> Path:
    """An identifier, twelve measurements and seven columns of words, some with blanks."""
    if (path := folder / "million.csv").exists():
        return path
    rng = np.random.default_rng(ROWS)
    measures, levels = rng.normal(50, 10, (12, ROWS)).round(2), rng.integers(3, size=(7, ROWS))
    risk = (measures[:4].sum(axis=0) - 200) / 20 + (levels[0] == levels[1]) - levels[2] / 2
    table = pandas.DataFrame(
        {"id": np.arange(ROWS)}
        | {f"measure {at}": column for at, column in enumerate(measures)}
        | {f"level {at}": np.array(["low", "middle", "high"])[own] for at, own in enumerate(levels)}
        | {"outcome": np.where(rng.logistic(size=ROWS) < risk, "yes", "no")}
    )
    for name in table.columns[1::3]:
        table[name] = table[name].mask(rng.random(ROWS) < 0.02)
    folder.mkdir(parents=True, exist_ok=True)
    table.to_csv(path, index=False)
    return path
