"""Every subset of the predictors whose score is near the best, by branch and bound.

The tree is that of Furnival and Wilson (1974, Technometrics 16), sorted afresh at each branch
(Hofmann, Gatu and Kontoghiorghes 2007, Comput. Stat. Data Anal. 52). No subset has a lower deviance
than its superset, so a branch scores at least the deviance of all that it allows, plus the least
penalty (*charge*) that it can reach.

Most branches are never fitted. A model's deviance is at least twice the entropy of any
probabilities that solve its likelihood equations (Boyd and Vandenberghe 2004, Convex Optimization,
section 5.2), and one Newton step from a superset's fit solves them. So the bound is exact, though
it costs no more than the quadratic approximation that other programs prune by.
"""

from typing import NamedTuple

import numpy as np

from engine.analyses.logistic.kernels.algebra import combine, dot, restricted
from engine.analyses.logistic.kernels.newton import LOOSE_VARIANCE, Observations, Solution, fit
from engine.runtime.arrays import Floats, Ints
from engine.runtime.compiled import kernel, kernel_summing_freely

_REFIT_GAP = 2.0  # between the Wald estimate of a branch's deviance and its lower bound


class Explored(NamedTuple):
    """The subsets fitted, and in `left` the (held, allowed) of each branch not yet explored.

    A *step* is a pass over the cases, for a bound or for a fit.
    """

    subsets: Ints
    deviances: Floats
    left: Ints
    steps: int


@kernel
def explore(
    cases: Observations,
    charges: Floats,
    held: int,
    allowed: int,
    limit: float,
    window: float,
    most: int,
) -> Explored:
    """Fit each subset of `allowed` that has all of `held`, if it may score `limit` or less.

    The score is the deviance plus the predictors' charges. The limit falls to the best score plus
    `window`. The search stops after about `most` steps.
    """
    root = fit(cases, allowed, np.zeros(1, np.int64), np.zeros(1))
    slack = 1e-4 + 1e-9 * dot(cases.weights, cases.columns[0])
    subsets, deviances = [0][:0], [0.0][:0]  # empty lists whose types Numba can infer
    change = np.empty(len(cases.signs))
    # A branch: its sets, its parent's bound, and the coefficients to drop from its parent's.
    stack = [(held, allowed, 0.0, 0, 0, root, root.values, root.covariance, 0.0)]
    steps = 0
    while stack and steps < most:
        held, allowed, bound, first, stop, base, values, covariance, wald = stack.pop()
        least_charge, full_charge = _charges(charges, held, allowed)
        if bound + least_charge > limit + slack:
            continue
        steps += 1
        values, covariance = values.copy(), covariance.copy()
        wald += restricted(values, covariance, first, stop)
        if first < stop:
            if base.regular:
                combine(cases.columns, base.columns, values - base.values, change)
                bound = max(bound, base.deviance + _least_deviance_rise(cases, base.misses, change))
            if bound + least_charge > limit + slack:
                continue
            gap = abs(base.deviance + wald - bound)
            if not base.regular or gap > _REFIT_GAP or bound + full_charge <= limit + slack:
                base = fit(cases, allowed, base.columns, values)
                values, covariance, wald, first = base.values, base.covariance, 0.0, stop
                steps += base.steps
        if first == stop:
            bound = base.deviance if base.converged else bound
            if bound + full_charge <= limit + slack:
                subsets.append(allowed)
                deviances.append(base.deviance)
                limit = min(limit, base.deviance + full_charge + window)
        droppable = _by_importance(cases, allowed & ~held, base, values, covariance)
        for predictor, first, stop in droppable:
            if bound + least_charge > limit + slack:
                break
            without = allowed ^ 1 << predictor
            stack.append((held, without, bound, first, stop, base, values, covariance, wald))
            held |= 1 << predictor
            least_charge += max(charges[predictor], 0.0)
    left = np.empty((len(stack), 2), np.int64)
    for at, branch in enumerate(stack):
        left[at, 0], left[at, 1] = branch[0], branch[1]
    return Explored(np.array(subsets), np.array(deviances), left, steps + root.steps)


@kernel
def _charges(charges: Floats, held: int, allowed: int) -> tuple[float, float]:
    """A branch's least total charge, and its full model's. A high prior's charge is negative."""
    least = charged = 0.0
    for predictor in range(len(charges)):
        if allowed >> predictor & 1:
            charged += charges[predictor]
            if held >> predictor & 1 or charges[predictor] < 0:
                least += charges[predictor]
    return least, charged


@kernel
def _by_importance(
    cases: Observations, predictors: int, base: Solution, values: Floats, covariance: Floats
) -> list[tuple[int, int, int]]:
    """List each predictor with the span of its coefficients, by falling Wald statistic.

    One that diverges comes first too, so that the branch without it is rid of its slow fits.
    """
    loose = np.inf if base.regular else LOOSE_VARIANCE / dot(cases.weights, cases.columns[0])
    found, walds, first = [(0, 0, 0)][:0], np.empty(len(cases.starts)), 0
    for predictor in range(len(cases.starts) - 1):
        if not predictors >> predictor & 1:
            continue
        while base.columns[first] < cases.starts[predictor]:
            first += 1
        stop, wald = first + cases.starts[predictor + 1] - cases.starts[predictor], 0.0
        for at in range(first, stop):
            wald += np.inf if covariance[at, at] > loose else values[at] ** 2 / covariance[at, at]
        at = len(found)
        found.append((predictor, first, stop))
        while at and walds[at - 1] < wald:
            found[at], walds[at] = found[at - 1], walds[at - 1]
            at -= 1
        found[at], walds[at] = (predictor, first, stop), wald
    return found


@kernel_summing_freely
def _least_deviance_rise(cases: Observations, misses: Floats, change: Floats) -> float:
    """A lower bound on what a subset adds to the deviance, from its Newton step in the log odds.

    A share t of the step, taken linearly in the probabilities, adds 2tQ less twice their divergence
    from the fit's, where Q is the Wald statistic. That divergence is bounded by way of
    (1 + u) ln(1 + u) − u ≤ u²/2 − u³/6 + u⁴/3, for u ≥ −1.
    """
    signs, weights = cases.signs, cases.weights
    square = cube = fourth = 0.0
    outside = 0
    for row in range(len(change)):
        miss, step = misses[row], signs[row] * change[row]
        term = weights[row] * miss * (1 - miss) * step * step
        square += term
        cube += term * step * (2 * miss - 1)
        fourth += term * step * step * (1 - 3 * miss * (1 - miss))
        outside += max(-miss * step, (1 - miss) * step) > 1
    longest = 1.0
    for row in range(len(change) if outside else 0):
        miss, step = misses[row], signs[row] * change[row]
        longest = max(longest, -miss * step, (1 - miss) * step)
    loss = 0.0
    for twentieths in range(1, 21):
        t = twentieths / 20 / longest
        loss = max(loss, (2 * t - t * t) * square + t**3 * cube / 3 - 2 * t**4 * fourth / 3)
    return loss
