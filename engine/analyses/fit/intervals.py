"""Odds ratios and risks with 95% confidence intervals, for a model taken as given."""

import math
from dataclasses import dataclass
from itertools import product
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from engine.analyses.fit.conditional import Conditional
from engine.analyses.fit.contrasts import Contrast, contrast_of
from engine.data.dataset import MISSING
from engine.lattice.sets import members
from engine.lattice.states.basis import Basis
from engine.lattice.states.model import Component, StateModel
from engine.lattice.states.span import Spans
from engine.loglinear.margins import Margins
from engine.loglinear.parameters import Parameters, can_solve
from engine.runtime import limits
from engine.runtime.arrays import Floats

Z = NormalDist().inv_cdf(0.975)


def wilson(events: Floats, cases: Floats) -> tuple[Floats, Floats]:
    """The score interval of a proportion (Wilson 1927, JASA 22). Each row must have cases."""
    centre = events + Z**2 / 2
    half = Z * np.sqrt(np.maximum(events * (cases - events), 0) / cases + Z**2 / 4)
    lower, upper = (centre - half) / (cases + Z**2), (centre + half) / (cases + Z**2)
    return np.where(events > 0, lower, 0.0), np.where(events < cases, upper, 1.0)


class Term(NamedTuple):
    """A regression term. The intercept has no `states`, and one not estimable has no numbers.

    `contrast` says what it compares, if any comparison of cells has it alone.
    """

    states: tuple[tuple[int, int], ...]
    contrast: Contrast | None
    log_odds_ratio: float | None
    error: float | None


@dataclass(frozen=True, eq=False)
class Logistic:
    """The model as a logistic regression, with a Wald interval for each row's risk.

    An interval is NaN where the row is unseen, or its fitted risk is 0 or 1.
    """

    terms: tuple[Term, ...]
    lower: Floats
    upper: Floats


def logistic(margins: Margins, table: Conditional, positive: int) -> Logistic | None:
    """Express a fitted model as a logistic regression, or return None if it has too many terms.

    Under separation some rows are fitted as exactly 0 or 1, and say nothing about the size of any
    term. What the other rows determine is still estimable (Geyer 2009, Electron. J. Statist. 3).
    """
    references = _references(margins)
    terms = _terms(margins, table.fit.model, references)
    if not terms or not can_solve(len(table.rows), len(terms)):
        return None
    design = np.array([table.rows.matching(term) for term in terms], np.float64).T
    inside = table.fitted.all(axis=1)
    risks, rest = table.fitted[inside, positive], table.fitted[inside, 1 - positive]
    log_odds = np.log(risks / rest)
    solved = Parameters(design[inside], log_odds, table.sizes[inside] * risks * rest)

    ends = np.full((2, len(design)), np.nan)
    reach = Z * solved.errors(design[inside])
    ends[:, inside] = np.exp(-np.logaddexp(0, [reach - log_odds, -reach - log_odds]))

    identity, all_pins, estimates = np.eye(len(terms)), [term.pins for term in terms], []
    estimable, errors = solved.determines(identity), solved.errors(identity)
    for at, (term, compared) in enumerate(terms.items()):
        preferred = {place: references[place] for place in members(compared)}
        contrast = contrast_of(term.pins, preferred, all_pins, margins.system.cardinalities)
        numbers = (float(solved.values[at]), float(errors[at])) if estimable[at] else (None, None)
        estimates.append(Term(term.pins, contrast, *numbers))
    return Logistic(tuple(estimates), *ends)


def two_sided_p(value: float, error: float) -> float:
    return math.erfc(abs(value) / (error * math.sqrt(2)))


def _references(margins: Margins) -> list[int]:
    """Each variable's first state that is not missing, and has both outcomes if any does."""
    codes, cardinalities, _ = margins.sample
    outcomes, references = codes[margins.system.dv or 0], []
    for variable, column, k in zip(margins.system.variables, codes, cardinalities, strict=True):
        seen = sum(np.bincount(column[outcomes == each], minlength=k) > 0 for each in (0, 1))
        missing = np.array(variable.states) == MISSING
        references.append(int(np.argmax(np.where(missing, np.minimum(seen, 0.5), seen))))
    return references


def _terms(margins: Margins, model: StateModel, references: list[int]) -> dict[Component, int]:
    """Indicators that span the model, simplest first, each with its variables that were whole."""
    system = margins.system
    parts = [each.without(system.dv or 0) for each in sorted(model)]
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
    spans, basis = Spans.suiting(system, frozenset(ordered)), Basis()
    return {
        term: candidates[term]
        for term in ordered
        if basis.add(spans.vectors(term.widened(system.dv or 0))[0])
    }
