"""Upper bounds on the log-likelihood, in nats, that one more component can add to a fit.

The gain is the least divergence from the fit among tables that have the model's margins and the new
one (Csiszár 1975, Ann. Probab. 3), so any such table gives a bound.

Let the *excess* be the data less the fit, on the new component's margin. It sums to zero over any
part that the component shares with the model. So split the fit into *classes* by other variables,
and add a share of the excess to each: the new margin is then met, and no old one has changed.
"""

import numpy as np

from engine.loglinear.counting import Bitsets, CodedRows
from engine.loglinear.groups import one_group, refine
from engine.loglinear.strata import Strata, split_counts
from engine.runtime.arrays import Codes, Floats, Ints
from engine.runtime.compiled import kernel

_MOST_CELLS_A_ROW = 4  # in sparser tables too few classes can take a share


@kernel
def gain_bound(fitted: Floats, observed: Floats) -> float:
    """Bound the gain of a new margin. `fitted` is indexed by [cell of that margin, class].

    A class's `cost` is the chi-square of the whole excess, and 1/`strain` is the share that would
    empty one of its cells. Shares are best in inverse proportion to the costs, up to that cap.
    For u ≥ −m, (1 + u) ln(1 + u) − u ≤ u²/(2 − m), which turns chi-squares into the bound.
    """
    classes = fitted.shape[1]
    strain, cost = np.zeros(classes), np.zeros(classes)
    for cell in range(len(fitted)):
        excess = observed[cell]
        for each in range(classes):
            excess -= fitted[cell, each]
        for each in range(classes if excess else 0):
            change = excess / fitted[cell, each]
            strain[each] = max(strain[each], -change)
            cost[each] += excess * change
    precision = 0.0
    for each in range(classes):
        precision += 1 / cost[each]
    if not 0 < precision < np.inf:
        return 0.0 if precision == np.inf else np.inf
    for inflation in (1.5, 6.0, 100.0):
        total = 0.0
        for each in range(classes):
            total += 1 / max(strain[each], cost[each] * precision / inflation)
        if total >= 1:
            nats = 0.0
            for each in range(classes):
                share = 1 / (total * max(strain[each], cost[each] * precision / inflation))
                if share > 0:
                    nats += share * share * cost[each] / (2 - share * strain[each])
            return nats
    return np.inf


@kernel
def entering_gains(
    sample: CodedRows, bitsets: Bitsets, strata: Strata, shares: Floats, ivs: Ints
) -> Floats:
    """Bound the gain of each IV that a directed fit lacks. The fit's groups are the classes."""
    groups, outcomes = shares.shape
    gains = np.full(len(ivs), np.inf)
    for at, iv in enumerate(ivs):
        states = sample.cardinalities[iv]
        if groups * states > _MOST_CELLS_A_ROW * len(sample.weights):
            continue
        counts = split_counts(sample, bitsets, strata, iv)
        fitted, observed = np.empty((states * outcomes, groups)), np.zeros(states * outcomes)
        for state in range(states):
            for group in range(groups):
                size = 0.0
                for outcome in range(outcomes):
                    count = counts[state, group * outcomes + outcome]
                    size += count
                    observed[state * outcomes + outcome] += count
                for outcome in range(outcomes):
                    fitted[state * outcomes + outcome, group] = size * shares[group, outcome]
        gains[at] = gain_bound(fitted, observed)
    return gains


@kernel
def joining_gains(
    states: Codes, cardinalities: Ints, counts: Floats, shares: Floats, parts: Ints
) -> Floats:
    """Bound the gain of each interaction among a fit's predictors. The others make the classes.

    `states` has the predictors' states in each group. A row of `parts` has 1 for those in the part.
    """
    groups, outcomes = counts.shape
    gains = np.full(len(parts), np.inf)
    for at, part in enumerate(parts):
        classes, firsts = refine(states, cardinalities, np.flatnonzero(1 - part), one_group(groups))
        cells, size = np.zeros(groups, np.int64), 1
        for variable in np.flatnonzero(part):
            size = min(size * cardinalities[variable], _MOST_CELLS_A_ROW * groups + 1)
            for group in range(groups):
                cells[group] = cells[group] * cardinalities[variable] + states[variable, group]
        if size * len(firsts) > _MOST_CELLS_A_ROW * groups:
            continue
        fitted, observed = np.zeros((size * outcomes, len(firsts))), np.zeros(size * outcomes)
        for group in range(groups):
            cases = 0.0
            for outcome in range(outcomes):
                cases += counts[group, outcome]
            for outcome in range(outcomes):
                cell = cells[group] * outcomes + outcome
                observed[cell] += counts[group, outcome]
                fitted[cell, classes[group]] = cases * shares[group, outcome]
        gains[at] = gain_bound(fitted, observed)
    return gains
