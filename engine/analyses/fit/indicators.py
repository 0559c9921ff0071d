"""A model's terms as indicators of states, each against a reference."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from engine.analyses.fit.contrasts import Contrast, contrast_of
from engine.data.dataset import MISSING
from engine.lattice.sets import members
from engine.lattice.states.basis import Basis
from engine.lattice.states.model import Component
from engine.lattice.states.span import Spans
from engine.lattice.system import System
from engine.loglinear.cells import Cells
from engine.loglinear.margins import Margins
from engine.runtime import limits
from engine.runtime.arrays import Floats


class Term(NamedTuple):
    """A regression term. The intercept has no `states`.

    `contrast` says what it compares, if any comparison of cells has it alone.
    """

    states: tuple[tuple[int, int], ...]
    contrast: Contrast | None


def references_of(margins: Margins, baselines: Mapping[int, int]) -> list[int]:
    """Each variable's baseline, or else its first state with the most outcomes that is no gap."""
    (codes, cardinalities, _), system, references = margins.sample, margins.system, []
    outcomes = (
        np.zeros(codes.shape[1], np.int64)
        if system.dv is None
        else codes[system.dv].astype(np.int64)
    )
    width = int(outcomes.max()) + 1
    for variable, column, k in zip(system.variables, codes, cardinalities, strict=True):
        counts = np.bincount(column * np.int64(width) + outcomes, minlength=k * width)
        seen = np.count_nonzero(counts.reshape(k, width), axis=1)
        missing = np.array(variable.states) == MISSING
        references.append(int(np.argmax(np.where(missing, np.minimum(seen, 0.5), seen))))
    return [baselines.get(place, state) for place, state in enumerate(references)]


def indicators(
    system: System, components: Iterable[Component], references: Sequence[int]
) -> dict[Component, int]:
    """Indicators that span the components, simplest first, each with its variables that were whole.

    They leave out any DV. There are none if they would be too many.
    """
    parts = [x if system.dv is None else x.without(system.dv) for x in sorted(components)]
    if max((system.size(each.whole) for each in parts), default=0) > limits.ODDS_RATIOS:
        return {}
    candidates: dict[Component, int] = {}
    for part in parts:
        whole = members(part.whole)
        for states in product(*(range(system.cardinalities[place]) for place in whole)):
            pins = [pin for pin in zip(whole, states, strict=True) if pin[1] != references[pin[0]]]
            compared = sum(1 << place for place, _ in pins)
            term = Component(
                part.variables ^ part.whole | compared, tuple(sorted([*part.pins, *pins]))
            )
            candidates.setdefault(term, compared)
    if len(candidates) > limits.ODDS_RATIOS:
        return {}
    ordered = sorted(candidates, key=lambda each: (len(each.pins), members(each.variables), each))
    if not any(each.pins for each in parts):
        return {term: candidates[term] for term in ordered}
    spanned = [term if system.dv is None else term.widened(system.dv) for term in ordered]
    spans, basis = Spans.suiting(system, frozenset(ordered)), Basis()
    pairs = zip(ordered, spanned, strict=True)
    return {
        x: candidates[x]
        for x, own in pairs
        if not own.variables or basis.add(spans.vectors(own)[0])
    }


def described(
    system: System, terms: Mapping[Component, int], references: Sequence[int]
) -> list[Term]:
    all_pins, found = [term.pins for term in terms], []
    for term, compared in terms.items():
        preferred = {place: references[place] for place in members(compared)}
        found.append(
            Term(term.pins, contrast_of(term.pins, preferred, all_pins, system.cardinalities))
        )
    return found


def design_of(rows: Cells, terms: Iterable[Component]) -> Floats:
    return np.array([rows.matching(term) for term in terms], np.float64).T
