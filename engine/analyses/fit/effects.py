"""What a directed model says of each predictor: standardised risks, and any trend.

A standardised risk is the mean of the cases' risks, were they all in one state and otherwise as
they are (Lane and Nelder 1982, Biometrics 38). Its variance is by the delta method, with the other
predictors taken as fixed.
"""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from engine.analyses.fit.logits import Logits
from engine.inference.rubin import Pooled, pooled
from engine.lattice.sets import members
from engine.lattice.states.model import Component
from engine.lattice.system import System
from engine.runtime.arrays import Floats

_CERTAIN = 1e-7  # a risk so near 0 or 1 comes of separation, and has no interval


class Standardised(NamedTuple):
    """Arrays by the predictor's state and the outcome's. The last two are against `reference`."""

    place: int
    reference: int
    risks: Floats
    log_odds: Pooled
    log_ratios: Pooled
    differences: Pooled


class Trend(NamedTuple):
    """The log odds ratio for each step of an ordered predictor, by outcome but the baseline."""

    place: int
    slopes: Pooled


class JointRisks(NamedTuple):
    """Standardised risks by the state of each of a component's predictors, and the outcome's."""

    variables: int
    risks: Floats


def standardised(fits: Sequence[Logits], place: int, states: int, reference: int) -> Standardised:
    """`fits` has one regression, or one for each imputation."""
    every, values, variances = [], [], []
    for fit in fits:
        risks, gradients = map(
            np.array, zip(*(fit.standardised(((place, x),)) for x in range(states)), strict=True)
        )
        every.append(risks)
        inner = np.where((risks < _CERTAIN) | (risks > 1 - _CERTAIN), np.nan, risks)
        of_logs, certain = (
            gradients / inner[..., None],
            np.isnan(inner) | np.isnan(inner[reference]),
        )
        values.append(
            [
                np.log(inner / (1 - inner)),
                np.log(inner / inner[reference]),
                risks - risks[reference],
            ]
        )
        differences = np.where(certain[..., None], np.nan, gradients - gradients[reference])
        slopes = np.array(
            [of_logs / (1 - inner[..., None]), of_logs - of_logs[reference], differences]
        )
        variances.append(
            fit.regression.variances(slopes.reshape(-1, slopes.shape[-1])).reshape(
                slopes.shape[:-1]
            )
        )
    whole = pooled(np.array(values), np.array(variances), min(x.regression.df for x in fits))
    return Standardised(place, reference, np.mean(every, axis=0), *map(Pooled, *whole))


def joint_risks(fits: Sequence[Logits], system: System, variables: int) -> JointRisks:
    places = members(variables)
    shape = [system.cardinalities[place] for place in places]
    cells = [tuple(zip(places, states, strict=True)) for states in product(*map(range, shape))]
    risks = np.mean([[fit.standardised(pins)[0] for pins in cells] for fit in fits], axis=0)
    return JointRisks(variables, risks.reshape(*shape, -1))


def trend(fits: Sequence[Logits], place: int, scores: dict[int, float]) -> Trend:
    """Fit a line to the log odds ratios of these states, by generalised least squares.

    That is Greenland and Longnecker's method (1992, Am. J. Epidemiol. 135), with their true
    covariance. A state that is not estimable is left out.
    """
    terms, first = list(fits[0].terms), next(iter(scores))
    outcomes, unit = fits[0].regression.design.shape[2] // len(terms), np.eye(len(terms))

    def effect(state: int) -> Floats:
        term = Component(1 << place, ((place, state),))
        own: Floats = unit[terms.index(term)] if term in terms else np.zeros(len(terms))
        return own

    others = [state for state in scores if state != first]
    contrasts = np.array([effect(state) - effect(first) for state in others])
    steps, found = np.array([scores[x] - scores[first] for x in others]), []
    for fit in fits:
        for outcome in np.eye(outcomes):
            combinations = np.kron(outcome, contrasts).astype(np.float64)
            values = fit.regression.estimates(combinations)[0]
            used = combinations[known := ~np.isnan(values)]
            weights = np.linalg.pinv(used @ fit.regression.covariance @ used.T) @ steps[known]
            precision = weights @ steps[known]
            found.append(
                (weights @ values[known] / precision, 1 / precision)
                if precision > 0
                else (np.nan, np.nan)
            )
    values, variances = np.array(found).reshape(len(fits), outcomes, 2).transpose(2, 0, 1)
    return Trend(place, pooled(values, variances, min(x.regression.df for x in fits)))
