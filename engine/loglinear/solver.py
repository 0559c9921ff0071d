"""Maximum likelihood on a CliqueTree, by Newton's method with proportional fitting to fall back on.

Proportional fitting (Deming and Stephan 1940) alone converges like 1/sweeps where the limit has
zeros that no margin forces. Newton's steps shrink such cells geometrically, and converge
quadratically elsewhere. They are found by conjugate gradients, so no matrix is ever formed
(Nocedal and Wright 2006, Numerical Optimization, section 7.1).
"""

from typing import NamedTuple

import numpy as np

from engine.data.dataset import FileSettings
from engine.loglinear.clique_tree import CliqueTree, distribute, hessian_product, tilt, total_weight
from engine.runtime.arrays import Floats
from engine.runtime.compiled import kernel

SLOW = 0.2  # a Newton step that leaves more than this share of the gap converges only linearly
_GAP = 1e-8  # in cases, over all margins together: scores that tie within 1e-7 must stay tied
_ROUNDING = 2e-14  # of the total weight, for each margin
_ROUNDING_OF_FRACTIONS, _STALLED = 2000, 0.9  # times that; and a share of the last gap
_NEWTON_STEPS = 300
_SMALL_GAP = 1e-2  # cases
_LARGEST_STEP = 10.0  # in a log-factor


class Accuracy(NamedTuple):
    """Stop when the margins' errors sum to `gap`, or to what rounding allows, or after `steps`."""

    gap: float
    steps: int

    @classmethod
    def wanted(cls, settings: FileSettings, total: float) -> "Accuracy":
        """The default accuracy, which a file's settings may tighten but not loosen."""
        gap = min(_GAP, settings.largest_gap or _GAP, 1e-12 * total)
        return cls(gap, int(min(max(_NEWTON_STEPS, settings.most_steps or 0), 1e9)))


@kernel
def solve(tree: CliqueTree, fit: Floats, unfitted: int, accuracy: Accuracy) -> tuple[float, bool]:
    """Improve `fit` in place. Returns the log-likelihood gained, and whether it converged.

    The fit must be of the model's form, and already match all but the first `unfitted` components.
    """
    observed, slots, components = tree.observed, tree.bounds[-1], len(tree.bounds) - 1
    fitted, variances = np.empty(len(observed)), np.empty(len(observed))
    noise = rounding_error(tree)
    gain = _ipf_sweep(tree, fit, unfitted)
    direction, last_gap = np.zeros(slots), np.inf
    for step in range(accuracy.steps + 1):
        distribute(tree, fit, fitted, variances)
        gap = 0.0
        for slot in range(slots):
            gap += abs(observed[slot] - fitted[slot])
        if gap <= max(accuracy.gap, noise) or has_stalled(tree, gap, last_gap):
            return gain, True
        if step < accuracy.steps:
            # Slow progress means that cells are tending to zero. Their direction stays the same
            # as the Hessian grows ill-conditioned, so it is reused as a start, and extended.
            slow, last_gap = gap > SLOW * last_gap, gap
            if not slow:
                direction[:] = 0.0
            _newton_step(tree, fit, fitted, variances, gap, direction)
            gained, full_step = line_search(tree, fit, direction, noise)
            gain += gained
            if not full_step:
                gain += _ipf_sweep(tree, fit, components)
            elif slow and gap < _SMALL_GAP:
                gain += extend_step(tree, fit, direction)
    return gain, False


@kernel
def rounding_error(tree: CliqueTree) -> float:
    """The error that rounding alone leaves in the margins."""
    return float(_ROUNDING * total_weight(tree) * (len(tree.bounds) - 1))


@kernel
def has_stalled(tree: CliqueTree, gap: float, last_gap: float) -> bool:
    """Whether the gap stays at what sums of many like fractions leave, as their errors add up."""
    if gap < _STALLED * last_gap or gap > _ROUNDING_OF_FRACTIONS * rounding_error(tree):
        return False
    return bool((tree.observed % 1).any())


@kernel
def _ipf_sweep(tree: CliqueTree, fit: Floats, components: int) -> float:
    """A sweep of proportional fitting over the first components. It never loses likelihood."""
    observed = tree.observed
    fitted, factors = np.empty(len(observed)), np.empty(len(observed))
    gain = 0.0
    for component in range(components):
        distribute(tree, fit, fitted, factors)
        factors[:] = 1.0
        for slot in range(tree.bounds[component], tree.bounds[component + 1]):
            factors[slot] = observed[slot] / fitted[slot] if observed[slot] > 0 else 0.0
            if observed[slot] > 0:
                gain += observed[slot] * np.log(factors[slot])
        gain -= tilt(tree, fit, factors, fit)
    return gain


@kernel
def _newton_step(
    tree: CliqueTree, fit: Floats, fitted: Floats, variances: Floats, gap: float, step: Floats
) -> None:
    """Solve (Hessian + ridge) step = observed − fitted, by preconditioned conjugate gradients.

    A nonzero `step` is the first search direction. Overlapping margins make the Hessian singular;
    the ridge keeps rounding errors from growing in its null space, and fades with the gap.
    """
    slots = len(step)
    ridge = 1e-3 * gap / slots
    tolerance = gap * min(0.1, np.sqrt(gap / tree.observed[:slots].sum()) + 0.01)
    residual, direction = np.empty(slots), np.zeros(len(fitted))
    product, scores = np.empty(len(fitted)), np.empty(len(fit))
    warm = False
    for slot in range(slots):
        residual[slot] = tree.observed[slot] - fitted[slot]
        direction[slot], step[slot] = step[slot], 0.0
        warm |= direction[slot] != 0
    last_rho = np.inf
    for _ in range(50 + 2 * slots):
        rho = 0.0
        for slot in range(slots):
            rho += residual[slot] * (
                direction[slot] if warm else residual[slot] / (variances[slot] + ridge)
            )
        if not warm:
            for slot in range(slots):
                direction[slot] *= rho / last_rho
                direction[slot] += residual[slot] / (variances[slot] + ridge)
            last_rho = rho
        warm = False
        hessian_product(tree, fit, fitted, direction, scores, product)
        curvature = 0.0
        for slot in range(slots):
            product[slot] += ridge * direction[slot]
            curvature += direction[slot] * product[slot]
        if not curvature > 0:
            break
        residual_norm = 0.0
        for slot in range(slots):
            step[slot] += rho / curvature * direction[slot]
            residual[slot] -= rho / curvature * product[slot]
            residual_norm += abs(residual[slot])
        if residual_norm <= tolerance:
            break


@kernel
def line_search(
    tree: CliqueTree, fit: Floats, direction: Floats, noise: float
) -> tuple[float, bool]:
    """Backtrack: take the longest of the step, its half, its quarter … that loses no likelihood.

    Returns the gain, and whether the whole step was taken.
    """
    longest = 0.0
    for slot in range(len(direction)):
        longest = max(longest, abs(direction[slot]))
    length = min(1.0, _LARGEST_STEP / longest)
    for _ in range(20):
        gain = _try_step(tree, fit, direction, length, -noise)
        if gain > -noise:
            return gain, length == 1.0
        length /= 2
    return 0.0, False


@kernel
def extend_step(tree: CliqueTree, fit: Floats, direction: Floats) -> float:
    """Take ever longer steps in the direction while the likelihood rises. Returns the gain."""
    total = 0.0
    for length in (2.0, 4.0, 8.0):
        gain = _try_step(tree, fit, direction, length, 0.0)
        if gain <= 0:
            break
        total += gain
    return total


@kernel
def _try_step(
    tree: CliqueTree, fit: Floats, direction: Floats, length: float, least: float
) -> float:
    """Take the step if it gains more than `least` in log-likelihood. Returns the gain anyway."""
    factors, trial = np.empty(len(tree.observed)), np.empty(len(fit))
    gain = 0.0
    for slot in range(len(direction)):
        factors[slot] = np.exp(length * direction[slot])
        gain += tree.observed[slot] * length * direction[slot]
    gain -= tilt(tree, fit, factors, trial)
    if not np.isfinite(gain):
        return -np.inf
    if gain > least:
        for cell in range(len(fit)):
            fit[cell] = trial[cell]
    return gain
