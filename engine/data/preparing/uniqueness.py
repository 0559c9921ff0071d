"""Which columns could single out a case, whatever role they have."""

import numpy as np

from engine import limits
from engine.arrays import Floats
from engine.data.preparing.guesses import NEARLY_UNIQUE, marks_groups
from engine.data.tables.columns import Column, Words


def is_nearly_unique(name: str, column: Column, cases: Floats) -> bool:
    """Whether most of its rows have a value of their own, or it identifies subjects.

    `cases` has each row's number of cases. Text, as numbers are once they are states, also
    counts if its many values have under five cases each on average, as names in a few visits do.
    """
    present = ~column.missing
    if isinstance(column, Words):
        values = len(column.labels)
    else:
        values = len(np.unique(column.values[present]))
    rows, total = int(np.count_nonzero(present)), float(cases[present].sum())
    if values <= limits.MOST_STATES_UNBINNED:
        unique = values > 2 and values >= NEARLY_UNIQUE * max(rows, total)
    else:
        thin = isinstance(column, Words) and values * limits.FEW_CASES > max(rows, total)
        unique = thin or values >= NEARLY_UNIQUE * rows
    return unique or marks_groups(name, column)
