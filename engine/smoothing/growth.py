"""Growing a smoothed model: every main effect, and then the terms that the residuals call for."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from engine.smoothing.axes import Axis
from engine.smoothing.evidence import Admitted, Candidate, admitted
from engine.smoothing.inclusion import inclusion_of
from engine.smoothing.interactions import LEAST_ROUGH_LOG_ODDS, Interactions
from engine.smoothing.likelihoods import Likelihood
from engine.smoothing.newton import Fit
from engine.smoothing.refinements import refinements
from engine.smoothing.terms import Shape, Term, main_effect, own_effects

ROUNDS = 5
_FIRST_STEPS, _LATER_STEPS = 6, 2
_SHORTLIST = 12
_LEAST_ROUGH_SCORE = 0.2
_NEARLY_SETTLED = 5.0
_CLEAR_LOG_ODDS = 2.0
_FAINT = 0.01  # the SD of a term's log odds


class Grown(NamedTuple):
    """A fit, and the sets of predictors for which the evidence is `clear`."""

    fit: Fit
    clear: set[tuple[int, ...]]


def grown(
    likelihood: Likelihood,
    rows: int,
    axes: Sequence[Axis],
    order: int = 3,
    adjusted: Collection[int] = (),
    rough: bool = True,
    on_round: Callable[[int], None] = lambda done: None,
) -> Grown:
    """Fit a model whose terms have up to `order` predictors.

    The `adjusted` ones are not shrunk, and interact with nothing. Single fine bins get effects of
    their own only if it may be `rough`.
    """
    varied = {at: x for at, x in enumerate(axes) if len(x.sizes) > 1 and at not in adjusted}
    mains = [main_effect(*each) for each in varied.items()]
    groups = [own_effects(Shape.FREE, at, axes[at]) for at in adjusted]
    fit = Fit(likelihood, rows, [*mains, *groups])
    fit.learn(_FIRST_STEPS)
    interactions = None
    if order > 1 and len(varied) > 1:
        interactions = Interactions(_strongest_first(fit, varied), rows, len(fit.sums))
    triples_due, added = order > 2, list[Admitted]()
    for done in range(ROUNDS):
        on_round(done)
        hessian = fit.settle(_NEARLY_SETTLED)
        candidates = _best_refinements(fit, len(mains), rough)
        if interactions:
            candidates += interactions.pairs(fit)
            candidates += interactions.triples(fit) if triples_due else ()
        if not (found := admitted(fit, hessian, candidates) if candidates else []):
            break
        for each in found:
            fit.priors.add(each.term, each.variance, is_sure=each.is_sure)
        fit.add([each.term for each in found])
        fit.learn(_LATER_STEPS)
        added += found
        triples_due = any(each.term.shape == Shape.TRIPLE and each.is_sure for each in found)
        if all(each.log_odds < 0 for each in found):
            break
    return _pruned(fit, mains, added)


def _strongest_first(fit: Fit, axes: Mapping[int, Axis]) -> dict[int, Axis]:
    squares = np.add.reduceat((fit.coefficients**2).sum(axis=0), fit.design.starts[:-1])
    strength = dict(zip(axes, squares[1:], strict=False))
    return {at: axes[at] for at in sorted(axes, key=lambda at: -strength[at])}


def _best_refinements(fit: Fit, mains: int, rough: bool) -> list[Candidate]:
    scored = refinements(fit, range(1, 1 + mains), rough)
    hopeful = [(score - x.penalty, x) for score, x in scored if score > _LEAST_ROUGH_SCORE]
    best = sorted(hopeful, key=lambda each: -each[0])[:_SHORTLIST]
    return [each for log_odds, each in best if log_odds > LEAST_ROUGH_LOG_ODDS]


def _pruned(fit: Fit, mains: Sequence[Term], added: Sequence[Admitted]) -> Grown:
    """Shrink the main effects that are in doubt, and drop those that fade.

    If nothing is clear, and the data favours no effect at all, every term goes.
    """
    found = inclusion_of(fit, fit.settle(), len(mains))
    log_odds = dict(zip(mains, found.log_factors - math.log(len(mains) or 1), strict=True))
    log_odds |= {each.term: each.log_odds for each in added}
    sure = {term for term, odds in log_odds.items() if odds > _CLEAR_LOG_ODDS}
    faded = set(log_odds)
    if sure or found.overall > 0:
        factors = np.ones(len(fit.terms))
        factors[1 : 1 + len(mains)] = found.probabilities
        fit.priors.shrink(factors.repeat(np.diff(fit.design.starts)))
        fit.settle()
        faded = {x for at, x in enumerate(mains, 1) if x not in sure and _spread(fit, at) < _FAINT}
    if faded:
        fit.keep(np.array([term not in faded for term in fit.terms]))
        fit.settle()
    return Grown(fit, {term.predictors for term in sure})


def _spread(fit: Fit, at: int) -> float:
    """The SD of the main effect at this place, over the cases."""
    side = fit.terms[at].sides[0]
    table = side.basis @ fit.coefficients[:, slice(*fit.design.starts[at : at + 2])].T
    return math.sqrt(np.average((table**2).mean(axis=1)[side.levels], weights=side.axis.sizes))
