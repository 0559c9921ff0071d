"""Growing a smoothed model: every main effect, and then the terms that the residuals call for."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence

import numpy as np

from engine.smoothing.axes import Axis
from engine.smoothing.evidence import Candidate, admitted
from engine.smoothing.interactions import LEAST_ROUGH_LOG_ODDS, Interactions
from engine.smoothing.likelihoods import Likelihood
from engine.smoothing.newton import Fit
from engine.smoothing.pruning import Grown, pruned
from engine.smoothing.refinements import refinements
from engine.smoothing.terms import Shape, main_effect, own_effects

ROUNDS = 5
_FIRST_STEPS, _LATER_STEPS = 6, 2
_SHORTLIST = 12
_LEAST_ROUGH_SCORE = 0.2
_NEARLY_SETTLED = 5.0
_MAIN_VARIANCE = 0.02  # the usual one, of a predictor that matters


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
    added = list[Candidate]()
    for done in range(ROUNDS):
        on_round(done)
        hessian = fit.settle(_NEARLY_SETTLED)
        candidates = _best_refinements(fit, len(mains), rough)
        if interactions:
            candidates += interactions.pairs(fit)
            candidates += interactions.triples(fit) if order > 2 else ()
        if not (found := admitted(fit, hessian, candidates) if candidates else []):
            break
        for each in found:
            fit.priors.add(each.candidate.term, each.variance, is_sure=each.is_sure)
        fit.add([each.candidate.term for each in found])
        fit.learn(_LATER_STEPS)
        added += [each.candidate for each in found]
        if all(each.log_odds < 0 for each in found):
            break
    penalty = math.log(len(mains) or 1)
    return pruned(fit, [Candidate(term, _MAIN_VARIANCE, penalty) for term in mains], added)


def _strongest_first(fit: Fit, axes: Mapping[int, Axis]) -> dict[int, Axis]:
    squares = np.add.reduceat((fit.coefficients**2).sum(axis=0), fit.design.starts[:-1])
    strength = dict(zip(axes, squares[1:], strict=False))
    return {at: axes[at] for at in sorted(axes, key=lambda at: -strength[at])}


def _best_refinements(fit: Fit, mains: int, rough: bool) -> list[Candidate]:
    scored = refinements(fit, range(1, 1 + mains), rough)
    hopeful = [(score - x.penalty, x) for score, x in scored if score > _LEAST_ROUGH_SCORE]
    best = sorted(hopeful, key=lambda each: -each[0])[:_SHORTLIST]
    return [each for log_odds, each in best if log_odds > LEAST_ROUGH_LOG_ODDS]
