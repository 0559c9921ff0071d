"""Fitting a directed model with loops, as a multinomial logistic model."""

import numpy as np

from engine.loglinear.clique_tree import CliqueTree
from engine.loglinear.counting import CodedRows
from engine.loglinear.groups import one_group, refine
from engine.loglinear.presolve import fit_table
from engine.loglinear.solver import Accuracy
from engine.runtime.arrays import Floats, Ids, Ints
from engine.runtime.compiled import kernel


def fit_logistic(
    tree: CliqueTree, counts: Floats, fit: Floats, unfitted: int, accuracy: Accuracy
) -> tuple[float, bool]:
    """Turn `fit` into q(DV | group). Returns H(DV | group) under it, and whether it converged.

    `fit` starts as the fit of a model that has all but the first `unfitted` of the components.
    """
    converged = fit_table(tree, counts.reshape(-1), fit.reshape(-1), unfitted, accuracy)
    return cross_entropy(counts, fit), converged


@kernel
def cross_entropy(counts: Floats, fit: Floats) -> float:
    """The mean of −log2(fit) over the cases. At maximum likelihood it is the fit's entropy."""
    nats = compensation = 0.0  # for Kahan summation
    for group in range(len(counts)):
        for state in range(counts.shape[1]):
            if counts[group, state] > 0:
                term = -counts[group, state] * np.log(fit[group, state]) - compensation
                compensation = ((nats + term) - nats) - term
                nats += term
    return float(nats / (counts.sum() * np.log(2.0)))


@kernel
def number_parts(sample: CodedRows, examples: Ids, variables: Ints, bounds: Ints) -> Ids:
    """For each part, the cell of its margin in which each of the example rows falls."""
    cells, rows = np.empty((len(bounds) - 1, len(examples)), np.int32), len(examples)
    row_of, used = np.full(len(sample.codes), -1), 0
    states = np.empty((min(len(variables), len(row_of)), rows), np.uint16)
    cardinalities, chosen = np.empty(len(states), np.int64), np.empty(len(variables), np.int64)
    for at, variable in enumerate(variables):
        if row_of[variable] < 0:  # parts share variables, and each is gathered once
            row_of[variable], cardinalities[used] = used, sample.cardinalities[variable]
            for group in range(rows):
                states[used, group] = sample.codes[variable, np.uint32(examples[group])]
            used += 1
        chosen[at] = row_of[variable]
    for part in range(len(cells)):
        own = chosen[bounds[part] : bounds[part + 1]]
        of_row, _ = refine(states, cardinalities, own, one_group(rows))
        for group in range(len(examples)):
            cells[part, group] = of_row[group]
    return cells


@kernel
def logistic_tree(cells: Ids, targets: Ints, counts: Floats) -> CliqueTree:
    """Build a directed model's CliqueTree from each group's DV counts and cell in each component.

    A state-based component leaves some groups out, with the cell −1, and may fix only the DV state
    in `targets`, which is otherwise −1. All that it leaves out shares one more slot.
    """
    groups, outcomes = counts.shape
    width = len(cells) + 1
    links = np.empty((groups, outcomes, width), np.int32)
    slots = np.zeros(width, np.int64)
    for part in range(width - 1):
        target = targets[part]
        rest = slots[part] + (cells[part].max() + 1) * (outcomes if target < 0 else 1)
        slots[part + 1] = rest
        for group in range(groups):
            cell = cells[part, group]
            for state in range(outcomes):
                if cell >= 0 and target < 0:
                    links[group, state, part + 1] = slots[part] + cell * outcomes + state
                elif cell >= 0 and target == state:
                    links[group, state, part + 1] = slots[part] + cell
                else:
                    links[group, state, part + 1], slots[part + 1] = rest, rest + 1

    observed = np.zeros(slots[-1] + groups)
    for group in range(groups):
        for state in range(outcomes):
            links[group, state, 0] = slots[-1] + group
            for link in range(width):
                observed[links[group, state, link]] += counts[group, state]
    cliques = np.array([[0, groups * outcomes, 0, width, slots[-1], len(observed)]])
    return CliqueTree(cliques, links.reshape(links.size), slots, observed, np.zeros(1, np.int64))
