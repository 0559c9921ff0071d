"""The groups of a Study as one more variable, which tests adjust for or take as clusters."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from engine.data.dataset import Dataset, Rows, Variable
from engine.data.study import Study

MOST_ADJUSTED_FOR = 20
_MOST_CLUSTERS = 2000  # More are merged, which leaves the clusters independent of each other.


class Groups(NamedTuple):
    """The column's name, and the number of its values among the training cases."""

    column: str
    number: int

    @property
    def are_clusters(self) -> bool:
        return self.number > MOST_ADJUSTED_FOR


def with_groups(study: Study) -> tuple[Dataset, Groups | None]:
    """The Study's view, with any groups as its last variable."""
    data, column = study.view, study.recipe.group
    if not column:
        return data, None
    labels, codes = np.unique(study.groups().codes[study.training.rows], return_inverse=True)
    variable = Variable(column, "", tuple(map(str, range(min(len(labels), _MOST_CLUSTERS)))))
    table = data.training.codes
    rows = Rows(
        np.vstack([table, (codes % _MOST_CLUSTERS).astype(table.dtype)]), data.training.weights
    )
    wider = replace(data, variables=(*data.variables, variable), training=rows, test=None)
    return wider, Groups(column, len(labels))
