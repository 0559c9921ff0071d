"""A paper's first table: the cases in each state of the model's variables, by outcome."""

import numpy as np

from engine.data.dataset import MISSING
from engine.data.study import Study
from engine.lattice.sets import members
from engine.report.blocks import Column, TableBlock
from engine.report.prose import in_state
from engine.report.tables import Columns

_MOST_OUTCOMES, _MOST_STATES = 8, 30


def sample_table(study: Study, variables: int) -> TableBlock:
    """Gaps are counted as they were, before any filling."""
    data, columns = study.observed, Columns()
    codes, weights = data.training.codes, data.training.weights
    cases = study.training.counts if study.recipe.sampling_weight else weights
    dv = (
        None if data.dv is None or data.variables[data.dv].cardinality > _MOST_OUTCOMES else data.dv
    )
    outcomes = np.zeros(len(weights), np.int64) if dv is None else codes[dv].astype(np.int64)
    width = int(outcomes.max()) + 1
    names, states = ["All cases"], [""]
    counts, weighed = ([np.bincount(outcomes, each)[None]] for each in (cases, weights))
    for place in members(variables):
        if (variable := data.variables[place]).cardinality <= _MOST_STATES:
            order = sorted(
                range(variable.cardinality), key=lambda at: variable.states[at] == MISSING
            )
            names += [variable.name, *[""] * (len(order) - 1)]
            states += [
                "(missing)" if variable.states[at] == MISSING else variable.states[at]
                for at in order
            ]
            cells = codes[place] * np.int64(width) + outcomes
            for tables, each in ((counts, cases), (weighed, weights)):
                tables.append(
                    np.bincount(cells, each, len(order) * width).reshape(-1, width)[order]
                )
    columns.add(Column("variable", "Variable"), names)
    columns.add(Column("state", "State", "state"), states)
    found, shares = np.vstack(counts), np.vstack(weighed)
    groups = [("", "All", found.sum(axis=1), shares.sum(axis=1))]
    if dv is not None:
        outcome = data.variables[dv]
        groups += [
            (f"_{at + 1}", in_state(outcome.name, x), found[:, at], shares[:, at])
            for at, x in enumerate(outcome.states)
        ]
    for suffix, label, own, weight in groups:
        columns.add(Column(f"cases{suffix}", "n", "number", ".8g", group=label), own)
        columns.add(Column(f"percent{suffix}", "%", "number", ".1f"), 100 * weight / weight[0])
    caption = "Percentages are of their column" + (
        ", and are weighted." if study.recipe.sampling_weight else "."
    )
    return columns.table("sample", "The sample", caption=caption, sortable=False)
