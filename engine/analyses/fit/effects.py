"""What a directed model says of each predictor: standardised risks, and any trend.

A standardised risk is the mean of the cases' risks, were they all in one state and otherwise as
they are (Lane and Nelder 1982, Biometrics 38). Its variance is by the delta method, with the other
predictors taken as fixed.
"""

from collections.abc import Sequence
from functools import partial
from itertools import compress, product
from typing import NamedTuple

import numpy as np

from engine.analyses.fit.logits import Logits
from engine.inference.logistic_table import each_imputation
from engine.inference.rubin import Pooled, pooled
from engine.lattice.sets import members
from engine.lattice.states.model import Component
from engine.lattice.system import System
from engine.runtime.arrays import Floats

_CERTAIN = 1e-7  # a risk so near 0 or 1 comes of separation, and has no interval
_NO_VARIANCE = 1e-18  # so does one of cases whose risks are each 0 or 1


class Standardised(NamedTuple):
    """Arrays by the predictor's state and the outcome's. The last two are against `reference`."""

    place: int
    reference: int
    risks: Floats
    log_odds: Pooled
    log_ratios: Pooled
    differences: Pooled


class Trend(NamedTuple):
    """The log odds ratio for each step of an ordered predictor, by outcome but the baseline.

    For each of those, `scores` has the states that it rests on.
    """

    place: int
    slopes: Pooled
    scores: Sequence[dict[int, float]]


class JointRisks(NamedTuple):
    """Standardised risks by the state of each of a component's predictors, and the outcome's."""

    variables: int
    risks: Floats


def standardised(fits: Sequence[Logits], place: int, states: int, reference: int) -> Standardised:
    """`fits` has one regression, or one for each imputation."""
    work = partial(_on_three_scales, place=place, states=states, reference=reference)
    risks, values, variances = zip(*each_imputation(work, fits, fits[0].table), strict=True)
    whole = pooled(np.array(values), np.array(variances), min(x.regression.df for x in fits))
    return Standardised(place, reference, np.mean(risks, axis=0), *map(Pooled, *whole))


def _on_three_scales(
    fit: Logits, place: int, states: int, reference: int
) -> tuple[Floats, Floats, Floats]:
    """The risks; their log odds, log ratios and differences; and the variances of those."""
    each = [fit.standardised(((place, state),)) for state in range(states)]
    risks, gradients = map(np.array, zip(*each, strict=True))
    inner = np.where((risks < _CERTAIN) | (risks > 1 - _CERTAIN), np.nan, risks)
    values = [
        np.log(inner / (1 - inner)),
        np.log(inner / inner[reference]),
        risks - risks[reference],
    ]
    of_logs = gradients / inner[..., None]
    is_certain = np.isnan(inner) | np.isnan(inner[reference])
    of_differences = np.where(is_certain[..., None], np.nan, gradients - gradients[reference])
    slopes = np.array(
        [of_logs / (1 - inner[..., None]), of_logs - of_logs[reference], of_differences]
    )
    variances = fit.regression.variances(slopes.reshape(-1, slopes.shape[-1]))
    variances = np.where(variances > _NO_VARIANCE, variances, np.nan)
    return risks, np.array(values), variances.reshape(slopes.shape[:-1])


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
    steps = np.array([scores[x] - scores[first] for x in others])
    values, variances = np.full((2, len(fits), outcomes), np.nan)
    used = [{first: scores[first]} for _ in range(outcomes)]
    for (number, fit), outcome in product(enumerate(fits), range(outcomes)):
        combinations = np.kron(np.eye(outcomes)[outcome], contrasts).astype(np.float64)
        logs = fit.regression.estimates(combinations)[0]
        known = ~np.isnan(logs)
        used[outcome] |= {x: scores[x] for x in compress(others, known)}
        covariance = combinations[known] @ fit.regression.covariance @ combinations[known].T
        weights = np.linalg.pinv(covariance) @ steps[known]
        if (precision := weights @ steps[known]) > 0:
            values[number, outcome] = weights @ logs[known] / precision
            variances[number, outcome] = 1 / precision
    return Trend(place, pooled(values, variances, min(x.regression.df for x in fits)), used)
