"""Tables of noise at and past the stated limits, which must be analysed or refused at once."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas

# Rows, columns, the states of each, and those of the last.
_SHAPES = {
    "most-links": (300, 1_900, 3, 2),
    "too-many-links": (2_000, 5_010, 3, 2),
    "too-many-columns": (5, 100_001, 2, 2),
    "too-many-states": (200_000, 3, 75_000, 2),
    "thousands-of-states": (20_000, 6, 2_000, 2),
    "hundreds-of-outcomes": (5_000, 8, 12, 300),
    "counts-in-billions": (200, 6, 3, 2),
}


def written(folder: Path) -> Iterator[Path]:
    folder.mkdir(parents=True, exist_ok=True)
    for name, (rows, columns, states, outcomes) in _SHAPES.items():
        if not (file := folder / f"{name}.csv").exists():
            rng = np.random.default_rng(1)
            codes = rng.integers(0, [states] * (columns - 1) + [outcomes], (rows, columns))
            frame = pandas.DataFrame(np.strings.add("s", codes.astype(str))).add_prefix("v")
            if name.startswith("counts"):
                frame.insert(0, "Freq", rng.integers(10**7, 10**10, rows))
            frame.to_csv(file, index=False)
        yield file
