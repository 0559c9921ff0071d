"""Finishing a grown model: doubtful effects are shrunk, and those that have faded are dropped."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from engine.runtime.arrays import Floats
from engine.smoothing.design import tally
from engine.smoothing.evidence import Candidate
from engine.smoothing.inclusion import inclusion, log_factors
from engine.smoothing.newton import Fit
from engine.smoothing.terms import Shape, Term, main_effect

_CLEAR_LOG_ODDS = 2.0
_EVIDENT = 5.0  # a log Bayes factor that tuning the variances doesn't give to noise
_NEARLY_DETERMINED, _REFITTED, _GAIN_BY_TUNING, _BEYOND_DOUBT = 0.3, 3, 3.0, 15.0
_FAINT = 0.01  # the SD of a term's log odds


class Grown(NamedTuple):
    """A fit, and the sets of predictors for which the evidence is `clear`."""

    fit: Fit
    clear: set[tuple[int, ...]]


def pruned(fit: Fit, mains: Sequence[Candidate], added: Sequence[Candidate]) -> Grown:
    """Shrink the main effects that are in doubt, and drop the terms that fade.

    Every term goes if none is clear, and the data favours neither some effect nor all together.
    The last is for predictors so alike that each could be left to the others.
    """
    weights = fit.likelihood.weights
    factors = log_factors(fit, fit.settle(), {x.term: x.variance for x in (*mains, *added)})
    factors |= _by_refitting(fit, factors, weights)
    sure = {x.term for x in (*mains, *added) if factors[x.term] - x.penalty > _CLEAR_LOG_ODDS}
    probabilities, overall = inclusion(np.array([factors[x.term] for x in mains]))
    faded = set(factors)
    if sure or overall > 0 or fit.log_evidence() > _EVIDENT:
        shrinkage = np.ones(len(fit.terms))
        shrinkage[1 : 1 + len(mains)] = probabilities
        fit.priors.shrink(shrinkage.repeat(np.diff(fit.design.starts)))
        fit.settle()
        spreads = dict(zip(fit.terms, _spreads(fit, weights), strict=True))
        faded = {term for term in factors if spreads[term] < _FAINT and term not in sure}
    if changes := _finer(fit, faded) | dict.fromkeys(faded):
        fit.revise(changes)
        fit.settle()
    return Grown(fit, {term.predictors for term in sure})


def _by_refitting(fit: Fit, factors: Mapping[Term, float], weights: Floats) -> dict[Term, float]:
    """Better log Bayes factors for the largest terms, if the outcome is nearly determined.

    The curvature at the mode then understates their evidence (Hauck and Donner 1977, JASA 72).
    """
    if fit.information_left > _NEARLY_DETERMINED:
        return {}
    spreads = dict(zip(fit.terms, _spreads(fit, weights), strict=True))
    largest = sorted(factors, key=lambda term: -spreads[term])[:_REFITTED]
    whole = fit.log_evidence() - _GAIN_BY_TUNING
    weak = (term for term in largest if factors[term] < _BEYOND_DOUBT)
    return {x: max(factors[x], whole - fit.without(x).log_evidence()) for x in weak}


def _finer(fit: Fit, faded: Collection[Term]) -> dict[Term, Term | None]:
    """Where single fine bins matter, the curve goes through them all, or it would be stairs."""
    details = [term for term in fit.terms if term.shape == Shape.DETAIL]
    rough = [term for term in fit.terms if term.shape == Shape.ROUGH]
    fine = {term.predictors for term in (*details, *rough) if term not in faded}
    mains = (x for x in fit.terms if x.shape == Shape.TREND and x.predictors in fine)
    finer = {x: main_effect(x.predictors[0], x.sides[0].axis, finely=True) for x in mains}
    return {**finer, **dict.fromkeys(details)}


def _spreads(fit: Fit, weights: Floats) -> Iterator[float]:
    """The SD of each term over the rows."""
    for term, span, cells in zip(fit.terms, fit.spans, fit.design.cells, strict=True):
        table = term.basis @ fit.coefficients[:, span].T
        shares = tally(cells, weights, len(table))
        shares /= shares.sum() or 1
        yield math.sqrt((shares @ (table - shares @ table) ** 2).mean())
