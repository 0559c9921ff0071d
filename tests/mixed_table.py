"""A small table of numbers, words, truth values and gaps, for conditions and formulas."""

import numpy as np
import pandas

from engine.data.recipe import Reading
from engine.io.tables.frames import read_frame

FRAME = pandas.DataFrame(
    {
        "age": [20, 35, None, 50, -7, 35],
        "body mass": [1.5, 2.25, 3, None, 0, 8],
        "race": ["white", "Black", "white", None, "é x", "other"],
        "ill": [True, False, None, True, False, True],
    }
)
TABLE = read_frame(FRAME, "test", Reading())
WEIGHTS = np.array([1.0, 2, 1, 3, 0, 1])
