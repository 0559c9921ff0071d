"""A model as a logistic regression: its odds ratios and risks, with 95% intervals.

Under a design the variances are sandwich estimates, as in R's svyglm. Imputations are pooled.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np

from engine.analyses.fit.conditional import Conditional
from engine.analyses.fit.contrasts import Contrast, contrast_of
from engine.analyses.fit.observed_risks import Risks, observed_risks
from engine.data.dataset import MISSING
from engine.inference.design import Totals
from engine.inference.logistic_table import LogisticTable
from engine.inference.rubin import NO_LIMIT, Pooled, pooled
from engine.inference.term_tests import TermTester
from engine.lattice.sets import members
from engine.lattice.states.basis import Basis
from engine.lattice.states.model import Component, StateModel
from engine.lattice.states.span import Spans
from engine.loglinear.cells import Cells
from engine.loglinear.margins import Margins
from engine.loglinear.parameters import Parameters, can_solve
from engine.runtime import limits
from engine.runtime.arrays import Floats

_NO_CASES = 1e-5  # expected in an empty cell, whose fit then only approaches 0


class Term(NamedTuple):
    """A regression term. The intercept has no `states`.

    `contrast` says what it compares, if any comparison of cells has it alone.
    """

    states: tuple[tuple[int, int], ...]
    contrast: Contrast | None


@dataclass(frozen=True, eq=False)
class Logistic:
    """The terms' log odds ratios, and the log odds of each row of the model's table.

    A value is NaN if it is not estimable. If gaps were imputed, the log odds ratios are also
    given for the `complete` cases.
    """

    terms: tuple[Term, ...]
    coefficients: Pooled
    rows: Pooled
    complete: Pooled | None


class Estimates(NamedTuple):
    """An outcome of two states also has a `logistic` regression, unless that is too large."""

    risks: Risks
    logistic: Logistic | None


class _Fit(NamedTuple):
    """One table's rows and cases, the fit of two outcomes, and any design's totals."""

    rows: Cells
    sizes: Floats
    fitted: Floats
    totals: Totals | None = None


def estimated(
    tester: TermTester, table: Conditional, positive: int | None, has_intercept: bool
) -> Estimates:
    samples, dv = tester.samples, tester.system.dv or 0
    variables = table.rows.variables | 1 << dv
    tables = tester.tables(variables, dv) if samples.design or samples.imputed else []
    tables = tables[1:] or tables  # the imputations, less their mean
    risks = observed_risks(samples, table, tables, positive)
    if positive is None or not has_intercept:
        return Estimates(risks, None)
    has_complete = samples.imputed and samples.complete_cases
    complete = tester.tables(variables, dv, samples.imputed) if has_complete else []
    return Estimates(risks, _logistic(samples.margins, table, tables, complete, positive))


def _logistic(
    margins: Margins,
    table: Conditional,
    tables: Sequence[LogisticTable],
    complete: Sequence[LogisticTable],
    positive: int,
) -> Logistic | None:
    """The regression in the `tables`, or with none in the view. None if it has too many terms."""
    model, references = table.fit.model, _references(margins)
    terms = _terms(margins, model, references)
    if not terms or not can_solve(len(table.rows), len(terms)):
        return None
    identity, of_rows = np.eye(len(terms)), _design(table.rows, list(terms))

    def pooled_over(fits: Sequence[_Fit], combinations: Floats) -> Pooled:
        solved = [_solved(each, list(terms), positive, combinations) for each in fits]
        values, variances, dfs = zip(*solved, strict=True)
        return pooled(np.array(values), np.array(variances), min(dfs))

    fits = [_refitted(each, model) for each in tables]
    both = pooled_over(
        fits or [_Fit(table.rows, table.sizes, table.fitted)], np.vstack([identity, of_rows])
    )
    all_pins, described = [term.pins for term in terms], []
    for term, compared in terms.items():
        preferred = {place: references[place] for place in members(compared)}
        contrast = contrast_of(term.pins, preferred, all_pins, margins.system.cardinalities)
        described.append(Term(term.pins, contrast))
    in_complete = [_refitted(each, model) for each in complete]
    return Logistic(
        tuple(described),
        Pooled(*(each[: len(terms)] for each in both)),
        Pooled(*(each[len(terms) :] for each in both)),
        pooled_over(in_complete, identity) if complete else None,
    )


def _refitted(table: LogisticTable, model: StateModel) -> _Fit:
    fit = table.observed_fit(model)[1]
    fitted = np.zeros((len(fit), 2))
    is_zero = (table.counts == 0) & (fit * table.sizes[:, None] < _NO_CASES)
    fitted[:, table.states] = np.where(is_zero, 0, fit)
    return _Fit(table.rows, table.sizes, fitted, table.totals if len(table.states) == 2 else None)


def _solved(
    fit: _Fit, terms: list[Component], positive: int, combinations: Floats
) -> tuple[Floats, Floats, float]:
    """These combinations of the coefficients, their variances, and the degrees of freedom.

    Under separation some rows are fitted as exactly 0 or 1, and say nothing about the size of any
    term. What the other rows determine is still estimable (Geyer 2009, Electron. J. Statist. 3).
    """
    design, inside = _design(fit.rows, terms), fit.fitted.all(axis=1)
    risks, rest = fit.fitted[inside, positive], fit.fitted[inside, 1 - positive]
    solved = Parameters(design[inside], np.log(risks / rest), fit.sizes[inside] * risks * rest)
    values = np.where(solved.determines(combinations), combinations @ solved.values, np.nan)
    if not fit.totals:
        return values, solved.errors(combinations) ** 2, NO_LIMIT
    residuals = (np.arange(2) == positive) - fit.fitted[:, [positive]]
    influence = residuals[:, :, None] * (design @ solved.covariance)[:, None, :]
    covariance = fit.totals.covariance(influence.reshape(-1, len(terms)))
    variances = np.maximum(0, (combinations @ covariance * combinations).sum(axis=1))
    return values, variances, fit.totals.residual_df(len(terms) - solved.undetermined.shape[1])


def _design(rows: Cells, terms: list[Component]) -> Floats:
    return np.array([rows.matching(term) for term in terms], np.float64).T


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
