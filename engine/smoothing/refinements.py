"""Candidates that sharpen one predictor's curve: a step, or the effects of single fine bins."""

import math
from collections import Counter
from collections.abc import Iterator

import numpy as np

from engine.runtime.arrays import Bytes, Floats
from engine.smoothing.design import tally
from engine.smoothing.evidence import Candidate
from engine.smoothing.newton import Fit
from engine.smoothing.terms import COSINES, Shape, Side, detail, own_effects, step

_STEP_VARIANCE, _ROUGH_VARIANCE, _DETAIL_VARIANCE = 0.25, 0.02, 0.25
_STEP_PENALTY = 3.5  # for the choice of its place
_FEWEST_FOR_ROUGH = 4
_ROUGH_VARIANCES = np.array([0.003, 0.02, 0.1, 0.5])[:, None]


def refinements(fit: Fit, mains: range, rough: bool) -> Iterator[tuple[float, Candidate]]:
    """Each candidate for these main effects, after its rough log Bayes factor."""
    curves = [at for at in mains if fit.terms[at].sides[0].axis.ordered >= _FEWEST_FOR_ROUGH]
    found = Counter(term.shape for term in fit.terms)
    present = {(term.shape, *term.predictors) for term in fit.terms}
    variances, spans = fit.priors.variances, fit.spans

    def penalty(shape: Shape) -> float:
        return math.log(len(curves) / (1 + found[shape]) + 1)

    for at in curves:
        main, own = fit.terms[at].sides[0], variances[spans[at]]
        slopes, information = tallies(fit, main.axis.codes, len(main.levels))
        if rough and (Shape.ROUGH, main.predictor) not in present:
            ratios = 1 + _ROUGH_VARIANCES * information.ravel()
            scores = _ROUGH_VARIANCES * slopes.ravel() ** 2 / ratios - np.log(ratios)
            term = own_effects(Shape.ROUGH, main.predictor, main.axis)
            yield (
                scores.sum(axis=1).max() / 2,
                Candidate(term, _ROUGH_VARIANCE, penalty(Shape.ROUGH)),
            )
        if main.axis.ordered > COSINES:
            score, inside = _best_step(main, own, slopes, information)
            term = step(main.predictor, main.axis, inside)
            yield score, Candidate(term, _STEP_VARIANCE, penalty(Shape.STEP) + _STEP_PENALTY)
        if len(main.basis) < len(main.levels) and (Shape.DETAIL, main.predictor) not in present:
            column = (term := detail(main)).basis[:, 0]
            score = float(_scores(slopes @ column, information @ column**2, _DETAIL_VARIANCE))
            yield score, Candidate(term, _DETAIL_VARIANCE, penalty(Shape.DETAIL))


def tallies(fit: Fit, cells: Bytes, size: int) -> tuple[Floats, Floats]:
    """The slope and the information of each contrast in each cell."""
    slopes, information = (
        np.array([tally(cells, each, size) for each in values])
        for values in (fit.slopes.by_sums, fit.slopes.information)
    )
    return slopes, information


def _scores(slopes: Floats, information: Floats, variance: float) -> Floats:
    """The log Bayes factors of single columns, summed over the contrasts."""
    ratios = 1 + variance * information.clip(0)
    scores: Floats = (variance * slopes**2 / ratios - np.log(ratios)).sum(axis=0) / 2
    return scores


def _best_step(
    main: Side, variances: Floats, slopes: Floats, information: Floats
) -> tuple[float, Floats]:
    """The score of the step that the curve imitates least, and the states below it."""
    cuts = main.axis.ordered - 1
    basis = np.column_stack([main.basis[main.levels], np.ones(len(main.levels))])
    weighted = information[:, :, None] * basis
    precision = basis.T @ weighted + np.diag(np.append(1 / variances, 0.01))
    between = weighted.cumsum(axis=1)[:, :cuts]
    imitated = (between @ np.linalg.inv(precision) * between).sum(axis=2)
    left = information.cumsum(axis=1)[:, :cuts] - imitated
    scores = _scores(slopes.cumsum(axis=1)[:, :cuts], left, _STEP_VARIANCE)
    return float(scores.max()), (np.arange(len(main.levels)) <= scores.argmax()).astype(np.float64)
