"""A Study's cases as a Dataset, which remembers where it came from."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from engine.data.binning import Coder, learn_coder
from engine.data.dataset import Dataset, FileSettings, Rows, Variable, check_state_space
from engine.data.recipe import Recipe
from engine.data.study import Study
from engine.runtime.threads import each


@dataclass(frozen=True, eq=False)
class Origin:
    """`bases` has the model behind each variable that is a prediction."""

    study: Study
    coders: dict[str, Coder]
    bases: Mapping[str, Any] = field(default_factory=dict)


def code_study(study: Study, learned: Recipe, bases: Mapping[str, Any]) -> Dataset:
    """Its table must have the predictions of the `bases` as columns.

    `learned` is its recipe with the cuts and merges that depend on the outcome spelt out.
    """
    table, names, cases = study.table, study.variables, (study.training, study.test)
    weights = [study.weights(block).copy() for block in cases]
    codes = [np.empty((len(names), len(block.rows)), np.uint16) for block in cases]
    whole = len(study.training.rows) == len(table)

    def code(place: int) -> tuple[Coder, Variable]:
        name, column = names[place], table.columns[names[place]]
        training = column if whole else column.take(study.training.rows)
        coder, codes[0][place] = learn_coder(name, training, weights[0], learned)
        codes[1][place], test_only = coder.encode(column.take(study.test.rows))
        states, description = tuple(coder.states), table.descriptions.get(name, "")
        return coder, Variable(name, coder.abbreviation, states, test_only, description)

    coders, variables = zip(*each(code, range(len(names)), 20 * len(table)), strict=True)
    check_state_space(variables, "Ignore some columns.")
    return Dataset(
        name=table.name,
        variables=variables,
        dv=names.index(study.recipe.dv) if study.recipe.dv else None,
        training=Rows(codes[0], weights[0]),
        test=Rows(codes[1], weights[1]) if len(weights[1]) else None,
        settings=table.declared.settings if table.declared else FileSettings(),
        notices=study.notices,
        seed=study.recipe.seed,
        origin=Origin(study, dict(zip(names, coders, strict=True)), bases),
    )
