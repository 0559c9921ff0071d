"""Whether each predictor matters at all, allowing for how many of them seem to."""

from typing import NamedTuple

import numpy as np

from engine.runtime.arrays import Floats
from engine.smoothing.evidence import bayes_factor
from engine.smoothing.hessian import Hessian
from engine.smoothing.newton import Fit
from engine.smoothing.terms import Shape

_CURVE_SCALE = 0.5  # of a curve's coefficients, beside a trend's
_SHARES = 1 / (1 + np.exp(-np.linspace(-9, 5, 57)))  # of the predictors that matter
_VARIANCE = 0.02  # the usual one, of a predictor that matters


class Inclusion(NamedTuple):
    """For each main effect: its log Bayes factor, and its probability of mattering.

    `overall` is the log Bayes factor of there being any effect.
    """

    log_factors: Floats
    probabilities: Floats
    overall: float


def inclusion_of(fit: Fit, hessian: Hessian, mains: int) -> Inclusion:
    """Weigh the first terms after the intercept, each given all the others.

    The share of them that matter is learned too, which corrects for their number (Scott and
    Berger 2010, Ann. Stat. 38).
    """
    variances, starts = fit.priors.variances, fit.design.starts
    covariances: list[list[Floats]] = [[] for _ in range(mains)]
    for _, columns, inverse in hessian.inverse_roots():
        places = columns.searchsorted(starts)
        for own, start, end in zip(covariances, places[1:], places[2:], strict=False):
            own += [inverse[:, start:end].T @ inverse[:, start:end]] if end > start else []
    log_factors = np.empty(mains)
    for at, (term, covariance) in enumerate(
        zip(fit.terms[1:], map(np.array, covariances), strict=False)
    ):
        span = slice(starts[at + 1], starts[at + 2])
        scales = np.where(term.shapes == Shape.CURVE, _CURVE_SCALE, 1)
        # The posterior less the term's own prior is what the data says of it.
        precision = np.linalg.inv(covariance)
        slopes = np.einsum("cij,cj->ci", precision, fit.coefficients[:, span]) * scales
        information = (precision - np.diag(1 / variances[span])) * np.outer(scales, scales)
        log_factors[at] = bayes_factor(slopes, information, _VARIANCE)[0]
    present = np.log(_SHARES)[:, None] + log_factors
    either = np.logaddexp(present, np.log1p(-_SHARES)[:, None])
    prior = _SHARES**2 * (1 - _SHARES)  # Beta(2, 1), on a grid that is even in the log odds
    logs = np.log(prior / prior.sum()) + either.sum(axis=1)
    overall = float(np.logaddexp.reduce(logs))
    probabilities = np.exp(logs - overall) @ np.exp(present - either)
    return Inclusion(log_factors, probabilities.clip(0, 1), overall)
