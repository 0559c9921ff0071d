"""Kernels that bound what each elementary component can add to a fit's log-likelihood.

The gain is the least divergence from the fit among distributions that meet the model's constraints
and the new one (Csiszár 1975, Ann. Probab. 3), so any such distribution gives an upper bound.

Sort the cells into classes in which the model treats the component's target alike. Within each
class, move some of the target state into the component, and as much out of the rest of the class.
No class's totals change, so the model's constraints still hold. Each class is then a two-by-two
table, and the bound is the sum of their divergences. If they lack the room it is vast, and
the vaster the further the component's cell is from its fit, so that the likeliest are tried first.
"""

from typing import NamedTuple

import numpy as np

from engine.loglinear.counting import CodedRows
from engine.runtime.arrays import Codes, Floats, Ids, Ints
from engine.runtime.compiled import kernel

_NOISE = 1e-11  # of the total weight; fits stop ten times closer than this
_NO_GAIN = 2e-8  # cases; moving so few changes no score by as much as a tie allows
_UNBOUNDED = 1e100

# The columns of a class's two-by-two table: inside or outside the component's cell, and in the
# target state or another. Moving weight from the odd columns to the even ones keeps its margins.
_INSIDE_TARGET, _INSIDE_OTHER, _OUTSIDE_OTHER, _OUTSIDE_TARGET = range(4)


class Classes(NamedTuple):
    """Weighted rows, in the order of their classes, and the target's fitted `shares` in each."""

    codes: Codes
    cardinalities: Ints
    weights: Floats
    of_row: Ids
    sizes: Floats
    shares: Floats


@kernel
def observed_weights(sample: CodedRows, scopes: Ints, radices: Ints) -> Floats:
    """The data's weight in each elementary component of the scopes, in order."""
    codes, cardinalities, weights = sample
    found = np.zeros(_count(scopes, radices))
    first = 0
    for scope in scopes:
        cells, count = _cells(codes, cardinalities, scope[:-1])
        target, outcomes = codes[scope[-1]], radices[scope[-1]]
        for row in range(len(weights)):
            if target[row] < outcomes:
                found[first + cells[row] * outcomes + target[row]] += weights[row]
        first += count * outcomes
    return found


@kernel
def gain_bounds(classes: Classes, scopes: Ints, outcomes: int, observed: Floats) -> Floats:
    """An upper bound on each component's gain, in nats.

    The scopes leave out their target, whose first `outcomes` states are used.
    A bound of 0 means that the fit already meets the constraint.
    """
    bounds, noise = np.empty(len(observed)), _NOISE * classes.sizes.sum()
    rows = len(classes.weights)
    # For each cell, a chain of entries: a class, and the cell's weight in it.
    owners, masses, earlier = np.empty(rows, np.int32), np.empty(rows), np.empty(rows, np.int32)
    tables = np.empty((len(classes.sizes), 4))
    number = 0
    for scope in scopes:
        cells, count = _cells(classes.codes, classes.cardinalities, scope)
        latest = np.full(count, -1, np.int32)
        entries = 0
        for row in range(rows):
            entry = latest[cells[row]]
            if entry < 0 or owners[entry] != classes.of_row[row]:
                owners[entries], masses[entries], earlier[entries] = classes.of_row[row], 0.0, entry
                entry = latest[cells[row]] = entries
                entries += 1
            masses[entry] += classes.weights[row]
        for cell in range(count):
            for state in range(outcomes):
                entry, used, excess = latest[cell], 0, observed[number]
                while entry >= 0:
                    share, inside = classes.shares[owners[entry], state], masses[entry]
                    outside = max(0.0, classes.sizes[owners[entry]] - inside)
                    tables[used, _INSIDE_TARGET] = inside * share
                    tables[used, _INSIDE_OTHER] = inside * (1 - share)
                    tables[used, _OUTSIDE_OTHER] = outside * (1 - share)
                    tables[used, _OUTSIDE_TARGET] = outside * share
                    excess -= inside * share
                    entry, used = earlier[entry], used + 1
                fits = abs(excess) <= min(noise, _NO_GAIN)
                bounds[number] = 0.0 if fits else _divergence(tables, used, excess, noise)
                if bounds[number] == np.inf:
                    expected = max(observed[number] - excess, noise)
                    deviance = observed[number] * np.log(max(observed[number], noise) / expected)
                    bounds[number] = _UNBOUNDED * (1 + max(0.0, deviance - excess))
                number += 1
    return bounds


@kernel
def _divergence(tables: Floats, used: int, excess: float, noise: float) -> float:
    """The divergence of moving the excess from the odd columns to the even, or back if negative.

    Shares in proportion to the tables' variances would be best. Those are taken until one table
    is out of room, and the rest is spread over the room that is left.
    """
    source, amount = int(excess > 0), abs(excess) - noise
    unmoved = 100 * noise  # the most that moving the noise too could add
    if amount <= 0:
        return unmoved
    room = variance = 0.0
    stretch = np.inf
    for at in range(used):
        own_room, own_variance = _room_and_variance(tables, at, source)
        room, variance = room + own_room, variance + own_variance
        if own_variance > 0:
            stretch = min(stretch, own_room / own_variance)
    if amount >= room or variance == 0:
        return np.inf
    stretch = min(stretch, amount / variance)
    extra = max(0.0, amount - stretch * variance) / max(room - stretch * variance, noise)
    nats = 0.0
    for at in range(used):
        own_room, own_variance = _room_and_variance(tables, at, source)
        moved = stretch * own_variance + extra * (own_room - stretch * own_variance)
        for entry in range(4 if moved > 0 else 0):
            change = -moved if entry % 2 == source else moved
            if tables[at, entry] + change > 0:
                nats += (tables[at, entry] + change) * np.log1p(change / tables[at, entry])
    return max(nats, 0.0) + unmoved


@kernel
def _room_and_variance(tables: Floats, at: int, source: int) -> tuple[float, float]:
    inside = tables[at, _INSIDE_TARGET] + tables[at, _INSIDE_OTHER]
    total = inside + tables[at, _OUTSIDE_OTHER] + tables[at, _OUTSIDE_TARGET]
    room = min(tables[at, source], tables[at, source + 2])
    return room, tables[at, _INSIDE_TARGET] * tables[at, _OUTSIDE_OTHER] / total


@kernel
def _cells(codes: Codes, cardinalities: Ints, variables: Ints) -> tuple[Ids, int]:
    """Each row's cell among all the variables' combinations, and their number. −1 is padding."""
    cells, count = np.zeros(codes.shape[1], np.int32), 1
    for variable in variables:
        if variable >= 0:
            column, states = codes[variable], np.int32(cardinalities[variable])
            for row in range(len(cells)):
                cells[row] = cells[row] * states + column[row]
            count *= cardinalities[variable]
    return cells, count


@kernel
def _count(scopes: Ints, radices: Ints) -> int:
    total = 0
    for scope in scopes:
        size = 1
        for variable in scope:
            size *= radices[variable]
        total += size
    return total
