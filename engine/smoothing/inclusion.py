"""The evidence for each term of a finished model, and whether each predictor matters at all."""

from collections.abc import Mapping
from itertools import pairwise

import numpy as np

from engine.runtime.arrays import Floats
from engine.smoothing.evidence import bayes_factor
from engine.smoothing.hessian import Hessian
from engine.smoothing.newton import Fit
from engine.smoothing.terms import Shape, Term

_CURVE_SCALE = 0.5  # of a curve's coefficients, beside a trend's
_SHARES = 1 / (1 + np.exp(-np.linspace(-9, 5, 57)))  # of the predictors that matter


def log_factors(fit: Fit, hessian: Hessian, usual: Mapping[Term, float]) -> dict[Term, float]:
    """The log Bayes factor of each term that has a `usual` variance, given all the other terms."""
    variances, starts, found = fit.priors.variances, fit.design.starts, {}
    covariances: list[list[Floats]] = [[] for _ in fit.terms]
    for _, columns, inverse in hessian.inverse_roots():
        for own, (start, end) in zip(
            covariances, pairwise(columns.searchsorted(starts)), strict=True
        ):
            own += [inverse[:, start:end].T @ inverse[:, start:end]] if end > start else []
    for term, covariance, span in zip(fit.terms, covariances, fit.spans, strict=True):
        if term in usual:
            # The posterior less the term's own prior is what the data says of it.
            precision, scales = (
                np.linalg.inv(covariance),
                np.where(term.shapes == Shape.CURVE, _CURVE_SCALE, 1),
            )
            slopes = np.einsum("cij,cj->ci", precision, fit.coefficients[:, span]) * scales
            information = (precision - np.diag(1 / variances[span])) * np.outer(scales, scales)
            found[term] = bayes_factor(slopes, information, usual[term])[0]
    return found


def inclusion(factors: Floats) -> tuple[Floats, float]:
    """From the predictors' log Bayes factors: their probabilities, and the factor of any.

    The share of them that matter is learned too, which corrects for their number (Scott and Berger
    2010, Ann. Stat. 38).
    """
    present = np.log(_SHARES)[:, None] + factors
    either = np.logaddexp(present, np.log1p(-_SHARES)[:, None])
    prior = _SHARES**2 * (1 - _SHARES)  # Beta(2, 1), on a grid that is even in the log odds
    logs = np.log(prior / prior.sum()) + either.sum(axis=1)
    overall = float(np.logaddexp.reduce(logs))
    return np.exp(logs - overall) @ np.exp(present - either), overall
