"""Which candidates join the model: those that a Bayes factor favours, given the terms in it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import solve_triangular

from engine.runtime.arrays import Floats
from engine.smoothing.design import crossed, design_of, transposed_times
from engine.smoothing.hessian import Hessian, root_of
from engine.smoothing.newton import Fit
from engine.smoothing.terms import Term

_LOG_RATIOS = np.linspace(-4.5, 7.5, 25)  # of a candidate's variance to the usual one
_LOG_PRIOR = -((_LOG_RATIOS / 1.5) ** 2) / 2 - np.log(np.exp(-((_LOG_RATIOS / 1.5) ** 2) / 2).sum())
LEAST_LOG_ODDS = -3.5
_LEAST_LOG_FACTOR = 0.5
_SURE_LOG_ODDS = 5.0


class Candidate(NamedTuple):
    """A term, the usual variance of its kind, and the log odds against it before the data."""

    term: Term
    variance: float
    penalty: float


class Admitted(NamedTuple):
    """A candidate with its posterior log odds, and the variance that it starts from."""

    candidate: Candidate
    log_odds: float
    variance: float

    @property
    def is_sure(self) -> bool:
        return self.log_odds > _SURE_LOG_ODDS


def admitted(fit: Fit, hessian: Hessian, candidates: Sequence[Candidate]) -> list[Admitted]:
    """Try the candidates from the best down, each given those that were admitted before it.

    One that is in doubt has its variance shrunk by its probability, which is much like averaging
    the models with it and without.
    """
    design = design_of([each.term for each in candidates], fit.rows)
    spans = list(map(slice, design.starts[:-1], design.starts[1:]))
    slopes, panel = transposed_times(design, fit.slopes.by_sums), hessian.panels[0]
    blocks, gradient = [], fit.gradient()
    for contrast, (weights, root) in enumerate(zip(hessian.information, panel.roots, strict=True)):
        # Only what the model's terms can't imitate is new: this is a Schur complement.
        between = np.vstack(
            [crossed(design, panel.design, weights), gradient[contrast, panel.columns]]
        )
        known = solve_triangular(root, between.T, lower=True, check_finite=False)
        blocks.append(crossed(design, design, weights) - known[:, :-1].T @ known[:, :-1])
        slopes[contrast] -= known[:, -1] @ known[:, :-1]
    information = np.array(blocks)

    def weighed(at: int) -> tuple[float, float]:
        span, (_, usual, penalty) = spans[at], candidates[at]
        factor, variance = bayes_factor(slopes[:, span], information[:, span, span], usual)
        return (factor - penalty if factor > _LEAST_LOG_FACTOR else -np.inf), variance

    found: list[Admitted] = []
    alone = [weighed(at) for at in range(len(candidates))]
    for at in sorted(range(len(candidates)), key=lambda at: -alone[at][0]):
        if alone[at][0] < LEAST_LOG_ODDS:
            break
        log_odds, variance = weighed(at) if found else alone[at]
        if log_odds >= LEAST_LOG_ODDS:
            variance /= 1 + np.exp(-log_odds)
            found.append(Admitted(candidates[at], log_odds, variance))
            _condition(slopes, information, spans[at], variance)
    return found


def bayes_factor(slopes: Floats, information: Floats, usual: float) -> tuple[float, float]:
    """The log Bayes factor of a term, and its likeliest variance, by Laplace's method.

    The factor is averaged over a log-normal prior for the variance.
    """
    values, vectors = np.linalg.eigh(information)
    squares = np.einsum("ci,cij->cj", slopes, vectors).ravel() ** 2
    variances = usual * np.exp(_LOG_RATIOS)
    ratios = 1 + np.outer(variances, values.clip(0))
    logs = (
        _LOG_PRIOR + (variances * (squares / ratios).sum(axis=1) - np.log(ratios).sum(axis=1)) / 2
    )
    shares = np.exp(logs - logs.max())
    typical = usual * np.exp(shares @ _LOG_RATIOS / shares.sum())
    return float(logs.max() + np.log(shares.sum())), float(typical)


def _condition(slopes: Floats, information: Floats, span: slice, variance: float) -> None:
    """Take out of all the candidates what the one at these columns explains."""
    for own_slopes, own in zip(slopes, information, strict=True):
        root = root_of(own[span, span], np.array(variance))
        between = np.column_stack([own[span], own_slopes[span]])
        known = solve_triangular(root, between, lower=True, check_finite=False)
        own_slopes -= known[:, -1] @ known[:, :-1]
        own -= known[:, :-1].T @ known[:, :-1]
