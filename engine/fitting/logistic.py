"""The kernel that fits a directed model with loops, as a multinomial logistic model."""

import numpy as np

from engine.arrays import Floats, Ids, Ints
from engine.compiled import kernel
from engine.fitting.counting import Sample
from engine.fitting.groups import one_group, refine
from engine.fitting.solver import Accuracy, solve
from engine.fitting.tree import Tree


@kernel
def fit_logistic(
    sample: Sample,
    examples: Ids,
    counts: Floats,
    parts: tuple[Ints, Ints],
    fit: Floats,
    fresh: int,
    accuracy: Accuracy,
) -> tuple[float, bool]:
    """Turn `fit` into q(DV | group). Returns H(DV | group) under it, and whether it converged.

    Each group has an example row and its DV counts. `fit` starts as the fit of a model that has
    all but the first `fresh` of the parts.
    """
    tree = _tree(sample, examples, counts, parts[0], parts[1])
    converged = solve(tree, fit.reshape(fit.size), fresh, accuracy)[1]
    nats = lost = 0.0
    for group in range(len(counts)):
        for state in range(counts.shape[1]):
            if counts[group, state] > 0:
                term = -counts[group, state] * np.log(fit[group, state]) - lost
                lost = ((nats + term) - nats) - term
                nats += term
    return float(nats / (counts.sum() * np.log(2.0))), converged


@kernel
def _tree(sample: Sample, examples: Ids, counts: Floats, variables: Ints, bounds: Ints) -> Tree:
    groups, outcomes = counts.shape
    width = len(bounds)
    links = np.empty((groups, outcomes, width), np.int32)
    slots = np.zeros(width, np.int64)
    for part in range(width - 1):
        chosen = variables[bounds[part] : bounds[part + 1]]
        states = np.empty((len(chosen), groups), np.uint16)
        cardinalities = np.empty(len(chosen), np.int64)
        for at in range(len(chosen)):
            cardinalities[at] = sample.cardinalities[chosen[at]]
            for group in range(groups):
                states[at, group] = sample.codes[chosen[at], examples[group]]
        of_row, first_rows = refine(
            states, cardinalities, np.arange(len(chosen)), one_group(groups)
        )
        for group in range(groups):
            for state in range(outcomes):
                links[group, state, part + 1] = slots[part] + of_row[group] * outcomes + state
        slots[part + 1] = slots[part] + len(first_rows) * outcomes

    observed = np.zeros(slots[-1] + groups)
    for group in range(groups):
        for state in range(outcomes):
            links[group, state, 0] = slots[-1] + group
            for link in range(width):
                observed[links[group, state, link]] += counts[group, state]
    cliques = np.array([[0, groups * outcomes, 0, width, slots[-1], len(observed)]])
    return Tree(cliques, links.reshape(links.size), slots, observed)
