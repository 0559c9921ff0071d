"""Bounds on the gain of the pairs that a neutral fit lacks, without fitting the loops they close.

Where a separator S of the fit's junction tree lies between A and B, their table with S is
q(S) q(A|S) q(B|S). Changing it, with AS and BS held, changes no clique. So the states of S are the
classes that `gains` needs, and two passes over the tree find q(A|S) for all A and S at once.
"""

from dataclasses import dataclass, field
from functools import lru_cache, partial

import numpy as np

from engine.lattice.graph import connected_components, graph_of, junction_tree
from engine.lattice.sets import maximal, members, union
from engine.lattice.system import Structure
from engine.loglinear.cells import Cells
from engine.loglinear.gains import gain_bound
from engine.loglinear.groups import number_together
from engine.loglinear.margins import Margins, places
from engine.loglinear.neutral import NeutralFitter
from engine.loglinear.strata import split_counts
from engine.runtime.arrays import Floats, Ids, Ints
from engine.runtime.compiled import kernel
from engine.runtime.threads import each

MOST_STATES = 3000  # of all the variables: a table of all their pairs is held
_MOST_ENTRIES = 20_000_000  # cells times states, in the passes over one tree
_SUBMODELS_KEPT = 200


class PairBounds:
    def __init__(self, fitter: NeutralFitter) -> None:
        self._pairs = _pair_counts(fitter.margins)
        self._between = _information(self._pairs, _offsets(fitter.margins.sample.cardinalities))
        self._within = lru_cache(_SUBMODELS_KEPT)(partial(_connected_bounds, fitter, self._pairs))

    def of(self, model: Structure) -> Floats:
        """Each pair's bound in nats, at [a, b]. Infinite within a clique, and on the diagonal."""
        bounds = self._between.copy()
        for part, _ in connected_components(graph_of(model), union(model)):
            if part & (part - 1):
                inside = places(part)
                bounds[inside[:, None], inside] = self._within(tuple(p for p in model if p & part))
        return bounds


def _offsets(cardinalities: Ints) -> Ints:
    """Where each variable's states begin in a list of them all, followed by that list's length."""
    return np.append(0, np.cumsum(cardinalities))


def _connected_bounds(fitter: NeutralFitter, pairs: Floats, model: Structure) -> Floats:
    variables, cardinalities = places(union(model)), fitter.margins.sample.cardinalities
    states = cardinalities[variables]
    bounds, columns = np.full((len(variables), len(variables)), np.inf), _offsets(states)
    tables = fitter.clique_tables(model)
    if not tables or sum(len(cells) for cells, _ in tables.values()) * columns[-1] > _MOST_ENTRIES:
        return bounds
    number = {variable: at for at, variable in enumerate(variables.tolist())}
    cliques = _clique_list(tables, fitter.margins.widths)
    _pass_messages(cliques, {v: int(columns[at]) for v, at in number.items()}, int(columns[-1]))
    spans = np.column_stack([columns[:-1], _offsets(cardinalities)[variables], states])
    earlier = np.zeros(len(variables), np.bool_)
    for clique in cliques:
        inside = [number[variable] for variable in members(clique.cells.variables)]
        earlier[inside] = False
        others = np.flatnonzero(earlier)
        for b in (number[variable] for variable in members(clique.new)):
            bounds[b, others] = bounds[others, b] = _gains(
                clique.sizes, clique.above, clique.below, pairs, spans, others, b
            )
        earlier[inside] = True
    return bounds


@dataclass(eq=False)
class _Clique:
    """A clique of the fit, with its messages.

    `of_cell` and `of_parent` have the separator's state in its cells and in its parent's.
    `below` and `above` have q(state | separator), with a column for each state of each variable
    that is first met in this clique's subtree, or outside it.
    """

    cells: Cells
    weights: Floats
    new: int
    of_cell: Ids
    of_parent: Ids
    sizes: Floats
    children: list["_Clique"] = field(default_factory=list)
    below: Floats = field(init=False)
    above: Floats = field(init=False)


def _clique_list(tables: dict[int, tuple[Cells, Floats]], widths: Ints) -> list[_Clique]:
    cliques: list[_Clique] = []
    for variables, parent in junction_tree(maximal(tables)):
        cells, weights = tables[variables]
        others = cliques[parent].cells if cliques else cells.on(0)
        shared = variables & others.variables
        of_cell, of_parent, count = number_together(
            cells.on(shared).states, others.on(shared).states, widths[places(shared)]
        )
        sizes = np.asarray(np.bincount(of_cell, weights, count), np.float64)
        cliques.append(_Clique(cells, weights, variables ^ shared, of_cell, of_parent, sizes))
        if parent >= 0:
            cliques[parent].children.append(cliques[-1])
    return cliques


def _pass_messages(cliques: list[_Clique], column: dict[int, int], columns: int) -> None:
    def given_each_cell(clique: _Clique) -> Floats:
        cells = clique.cells
        found = np.zeros((len(cells), columns))
        for child in clique.children:
            _add_rows(found, child.below, child.of_parent)
        for variable in members(clique.new):
            states = cells.states[cells.row(1 << variable)]
            found[np.arange(len(cells)), column[variable] + states] = 1.0
        return found

    for clique in reversed(cliques):
        clique.below = _means(given_each_cell(clique), clique.weights, clique.of_cell, clique.sizes)
    cliques[0].above = np.zeros((1, columns))
    for clique in (parent for parent in cliques if parent.children):
        found = given_each_cell(clique)
        _add_rows(found, clique.above, clique.of_cell)
        for child in clique.children:
            child.above = _means(found, clique.weights, child.of_parent, child.sizes) - child.below


@kernel
def _add_rows(totals: Floats, rows: Floats, chosen: Ids) -> None:
    for at in range(len(totals)):
        total, row = totals[at], rows[chosen[at]]
        for column in range(len(total)):
            total[column] += row[column]


@kernel
def _means(rows: Floats, weights: Floats, groups: Ids, sizes: Floats) -> Floats:
    means = np.zeros((len(sizes), rows.shape[1]))
    for at in range(len(rows)):
        if weights[at] > 0 and sizes[groups[at]] > 0:
            mean, row, share = means[groups[at]], rows[at], weights[at] / sizes[groups[at]]
            for column in range(len(mean)):
                mean[column] += share * row[column]
    return means


@kernel
def _gains(
    sizes: Floats, above: Floats, below: Floats, pairs: Floats, spans: Ints, others: Ints, b: int
) -> Floats:
    """Bound the gain of pairing variable b with each of the others.

    `spans` has each variable's first column in the messages and in `pairs`, and its cardinality.
    """
    gains = np.empty(len(others))
    column_b, first_b, states_b = spans[b]
    for at, a in enumerate(others):
        column_a, first_a, states_a = spans[a]
        fitted = np.empty((states_a * states_b, len(sizes)))
        observed = np.empty(states_a * states_b)
        for i in range(states_a):
            for j in range(states_b):
                observed[i * states_b + j] = pairs[first_a + i, first_b + j]
                for s in range(len(sizes)):
                    share = max(0.0, above[s, column_a + i]) * below[s, column_b + j]
                    fitted[i * states_b + j, s] = sizes[s] * share
        gains[at] = gain_bound(fitted, observed)
    return gains


def _pair_counts(margins: Margins) -> Floats:
    """The Burt table: every two-way margin, as blocks of one matrix."""
    sample, bitsets, variables = margins.sample, margins.bitsets, range(len(margins.widths))

    def against(variable: int) -> Floats:
        strata = margins.strata(0, variable)
        return np.vstack([split_counts(sample, bitsets, strata, other) for other in variables])

    return np.hstack(list(each(against, variables, len(variables) * margins.rows // 8)))


def _information(pairs: Floats, offsets: Ints) -> Floats:
    """The gain of a pair that joins two connected components: N times its mutual information."""
    singles = pairs.diagonal()
    expected = np.outer(singles, singles / singles[: offsets[1]].sum())
    terms = pairs * np.log(np.divide(pairs, expected, out=np.ones(pairs.shape), where=pairs > 0))
    nats: Floats = np.add.reduceat(np.add.reduceat(terms, offsets[:-1]), offsets[:-1], axis=1)
    np.fill_diagonal(nats, np.inf)
    return nats
