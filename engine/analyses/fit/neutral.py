"""Examining a model of a neutral system."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from engine.analyses.fit.measures import Divergences, without_noise
from engine.analyses.fit.observed import Observed, ObservedCases
from engine.analyses.fit.options import FitOptions
from engine.lattice.families import ModelFamily
from engine.lattice.sets import members, singles, union
from engine.lattice.states.model import Component
from engine.lattice.states.names import in_order
from engine.loglinear.cells import Cells
from engine.loglinear.joint import Joint
from engine.loglinear.neutral import NeutralFitter
from engine.runtime.arrays import Floats

_LIFT_TIE = 1e-9


@dataclass(frozen=True, eq=False)
class CellTable:
    """The observed cells of a margin. `size` is that of all the block's cases.

    The model's probabilities, and those under independence, are natural logarithms: among hundreds
    of variables they are too small for a float, though their ratio is not.
    """

    cells: Cells
    size: float
    observed: Floats
    independent: Floats
    calculated: Floats | None
    unweighted: Floats | None


class MarginTables(NamedTuple):
    """One component's observed cells, in the training data and in any test data."""

    component: Component
    training: CellTable
    test: CellTable | None


class Dyad(NamedTuple):
    """A relation of two variables, and its observed cell of greatest lift."""

    component: Component
    transmission: float
    entropies: tuple[float, ...]
    lift: float
    cell: Cells
    frequency: float


@dataclass(frozen=True, eq=False)
class NeutralDetail:
    """A neutral model's tables. `related` sums out its IVI variables, and `whole` keeps them."""

    dyads: tuple[Dyad, ...]
    alone: tuple[MarginTables, ...]
    relations: tuple[MarginTables, ...]
    related: MarginTables | None
    whole: MarginTables | None


class NeutralExaminer:
    def __init__(
        self,
        fitter: NeutralFitter,
        observed: Observed,
        family: ModelFamily[Any],
        options: FitOptions,
    ) -> None:
        self._fitter = fitter
        self._margins = margins = fitter.margins
        self._observed = observed
        self._family = family
        self._options = options
        self._shares: list[Floats] = [
            np.bincount(column, margins.sample.weights, width) / margins.total
            for column, width in zip(margins.sample.codes, margins.widths.tolist(), strict=True)
        ]

    def examine(self, model: Any, notices: list[str]) -> tuple[Divergences, NeutralDetail]:
        system, options = self._margins.system, self._options
        components = self._family.components(model)
        joint, entropy = self._fitter.joint(components)
        relations = in_order(
            system,
            (c for c in components if c.variables.bit_count() > 1 and c.variables != system.inputs),
        )
        related = union(each.variables for each in relations)
        alone = singles(system.free ^ related)
        combined = not system.inputs and (
            len(relations) > 1 or any(each.pins for each in relations)
        )
        tables = tuple(self._tables(each) for each in relations)
        detail = NeutralDetail(
            dyads=tuple(
                self._dyad(each, table)
                for each, table, _ in tables
                if not each.pins and each.variables.bit_count() == 2
            ),
            alone=tuple(self._tables(Component(each)) for each in alone if options.ivi_tables),
            relations=tables,
            related=self._tables(Component(related), joint) if combined and alone else None,
            whole=self._tables(Component(system.free), joint)
            if options.full_table or (combined and not alone)
            else None,
        )
        from_bottom = math.inf if system.inputs else joint.mean_lift(self._shares) - 1
        measured = Divergences(entropy.bits, self._from_top(joint), from_bottom, entropy.converged)
        return measured, detail

    def _from_top(self, joint: Joint) -> float:
        """Pearson's X²/N against the data, as Σ p²/q − 1, which needs only the observed cells."""
        cells, weights = self._margins.table(self._margins.system.free)
        with np.errstate(over="ignore"):
            terms = np.exp(2 * np.log(weights / self._margins.total) - joint.logs(cells))
            return float(terms.sum()) - 1

    def _tables(self, component: Component, joint: Joint | None = None) -> MarginTables:
        observed, margin = self._observed, joint.on(component.variables) if joint else None
        test = self._table(component, observed.test, margin) if observed.test else None
        return MarginTables(component, self._table(component, observed.training, margin), test)

    def _table(self, component: Component, block: ObservedCases, joint: Joint | None) -> CellTable:
        every = self._observed.combinations(component.variables, block)
        shares = self._observed.frequencies(every, block)[:, 0] / block.total
        fixed = every.matching(component)
        cells, independent = every.chosen(fixed), np.zeros(np.count_nonzero(fixed))
        with np.errstate(divide="ignore"):
            for place, states in zip(members(cells.variables), cells.states, strict=True):
                independent += np.log(self._shares[place])[states]
        calculated = joint.logs(cells) if joint else None
        cases = self._observed.unweighted(every, block)
        cases = None if cases is None else cases[fixed]
        return CellTable(cells, block.total, shares[fixed], independent, calculated, cases)

    def _dyad(self, component: Component, table: CellTable) -> Dyad:
        entropies = tuple(map(self._margins.entropy, singles(component.variables)))
        shared = without_noise(math.fsum(entropies) - self._margins.entropy(component.variables))
        lifts = np.exp(np.log(table.observed) - table.independent)
        shares = np.where(lifts >= lifts.max() * (1 - _LIFT_TIE), table.observed, 0.0)
        best = np.flatnonzero(shares >= shares.max() * (1 - _LIFT_TIE))[:1]
        frequency = table.observed[best].item() * table.size
        return Dyad(
            component, shared, entropies, lifts[best].item(), table.cells.chosen(best), frequency
        )
