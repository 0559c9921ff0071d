"""A Study with its outcome shuffled among the training cases."""

from dataclasses import replace

import numpy as np

from engine.data.cases import Cases
from engine.data.study import Study
from engine.runtime.arrays import Ints


def shuffled(study: Study, by_group: bool, rng: np.random.Generator) -> Study:
    """Permute the outcome: within any groups, or among whole groups if it is constant in each."""
    cases = study.training
    outcomes = study.outcomes(cases)
    groups = np.zeros(len(outcomes), np.int64)
    if by_group:
        groups = np.unique(study.groups().codes[cases.rows], return_inverse=True)[1]
    firsts = np.unique(groups, return_index=True)[1]
    if by_group and (outcomes[firsts][groups] == outcomes).all():
        rows, weights, donors = cases.rows, cases.weights, rng.permutation(firsts)[groups]
    elif cases.number == len(cases.rows):
        rows, weights, donors = cases.rows, cases.weights, np.empty(len(groups), np.int64)
        donors[np.argsort(groups, kind="stable")] = np.lexsort((rng.random(len(groups)), groups))
    else:
        hands = [hand for group in cases.by(groups) for hand in _dealt(group, cases, outcomes, rng)]
        rows, weights = (np.concatenate([hand[at] for hand, _ in hands]) for at in (0, 1))
        donors = np.repeat([donor for _, donor in hands], [len(hand.rows) for hand, _ in hands])

    dv = str(study.recipe.dv)
    outcome = study.table.columns[dv].take(cases.rows[donors])
    table = study.table.take(rows).with_columns({dv: outcome})
    everyone = Cases(np.arange(len(rows)), weights, cases.counted)
    return replace(study, table=table, training=everyone, test=everyone.nobody)


def _dealt(
    group: Cases, cases: Cases, outcomes: Ints, rng: np.random.Generator
) -> list[tuple[Cases, int]]:
    """For each outcome: as many of the group's cases as had it, and the place of one that did."""
    places = np.searchsorted(cases.rows, group.rows)
    _, firsts, states = np.unique(outcomes[places], return_index=True, return_inverse=True)
    sizes = np.bincount(states, group.weights).astype(np.int64).tolist()
    return list(zip(group.deal(sizes, rng), places[firsts].tolist(), strict=True))
