"""Maximum likelihood on a Tree, by Newton's method with proportional fitting to fall back on.

Proportional fitting (Deming and Stephan 1940) alone closes in like 1/sweeps where the limit has
zeros that no margin forces. Newton's steps shrink such cells geometrically, and converge
quadratically elsewhere. They are found by conjugate gradients, so no matrix is ever formed
(Nocedal and Wright 2006, Numerical Optimization, section 7.1).
"""

from typing import NamedTuple

import numpy as np

from engine.arrays import Floats
from engine.compiled import kernel
from engine.data.dataset import FileSettings
from engine.fitting.tree import Tree, curvature, spread_weight, tilt

_GAP = 1e-8  # in cases, over all margins together: scores that tie within 1e-7 must stay tied
_ROUNDING = 2e-14  # of the total weight, for each margin
_NEWTON_STEPS = 300
_LARGEST_STEP = 10.0  # in a log-factor


class Accuracy(NamedTuple):
    """Stop when the margins' errors sum to `gap`, or to what rounding allows, or after `steps`."""

    gap: float
    steps: int

    @classmethod
    def wanted(cls, settings: FileSettings, total: float) -> "Accuracy":
        """The file may tighten a fit, but not loosen it."""
        gap = min(_GAP, settings.largest_gap or _GAP, 1e-12 * total)
        return cls(gap, int(min(max(_NEWTON_STEPS, settings.most_steps or 0), 1e9)))


@kernel
def solve(tree: Tree, fit: Floats, fresh: int, accuracy: Accuracy) -> tuple[float, bool]:
    """Improve `fit` in place. Returns the log-likelihood gained, and whether it converged.

    The fit must be of the model's form, and already match all but the first `fresh` components.
    """
    observed, slots, components = tree.observed, tree.bounds[-1], len(tree.bounds) - 1
    fitted, variances = np.empty(len(observed)), np.empty(len(observed))
    noise = _ROUNDING * observed[: tree.bounds[1]].sum() * components
    gain = _scale_to_margins(tree, fit, fresh)
    for step in range(accuracy.steps + 1):
        spread_weight(tree, fit, fitted, variances)
        gap = 0.0
        for slot in range(slots):
            gap += abs(observed[slot] - fitted[slot])
        if gap <= max(accuracy.gap, noise):
            return gain, True
        if step < accuracy.steps:
            direction = _newton_direction(
                tree, fit, fitted, variances, gap, max(accuracy.gap, noise)
            )
            gained, whole = _step_along(tree, fit, direction, noise)
            gain += gained
            if not whole:
                gain += _scale_to_margins(tree, fit, components)
    return gain, False


@kernel
def _scale_to_margins(tree: Tree, fit: Floats, components: int) -> float:
    """A sweep of proportional fitting over the first components. It never loses likelihood."""
    observed = tree.observed
    fitted, factors = np.empty(len(observed)), np.empty(len(observed))
    gain = 0.0
    for component in range(components):
        spread_weight(tree, fit, fitted, factors)
        factors[:] = 1.0
        for slot in range(tree.bounds[component], tree.bounds[component + 1]):
            factors[slot] = observed[slot] / fitted[slot] if observed[slot] > 0 else 0.0
            if observed[slot] > 0:
                gain += observed[slot] * np.log(factors[slot])
        gain -= tilt(tree, fit, factors, fit)
    return gain


@kernel
def _newton_direction(
    tree: Tree, fit: Floats, fitted: Floats, variances: Floats, gap: float, goal: float
) -> Floats:
    """Solve (Hessian + ridge) x = observed − fitted, more exactly as the gap closes.

    Overlapping margins make the Hessian singular. The ridge keeps rounding errors from growing
    along such directions, and fades with the gap.
    """
    slots = tree.bounds[-1]
    ridge = 1e-3 * gap / slots
    enough = max(gap * min(0.1, np.sqrt(gap / tree.observed[:slots].sum()) + 0.01), 0.3 * goal)
    solution, residual = np.zeros(slots), np.empty(slots)
    heading, change, scores = np.zeros(len(fitted)), np.empty(len(fitted)), np.empty(len(fit))
    for slot in range(slots):
        residual[slot] = tree.observed[slot] - fitted[slot]
    previous = 1.0
    for _ in range(50 + 2 * slots):
        size = 0.0
        for slot in range(slots):
            size += residual[slot] ** 2 / (variances[slot] + ridge)
        for slot in range(slots):
            heading[slot] = (
                residual[slot] / (variances[slot] + ridge) + size / previous * heading[slot]
            )
        previous = size
        curvature(tree, fit, fitted, heading, scores, change)
        bend = 0.0
        for slot in range(slots):
            change[slot] += ridge * heading[slot]
            bend += heading[slot] * change[slot]
        if not bend > 0:
            break
        left = 0.0
        for slot in range(slots):
            solution[slot] += size / bend * heading[slot]
            residual[slot] -= size / bend * change[slot]
            left += abs(residual[slot])
        if left <= enough:
            break
    return solution


@kernel
def _step_along(tree: Tree, fit: Floats, direction: Floats, noise: float) -> tuple[float, bool]:
    """Take the longest of the step, its half, its quarter … that loses no likelihood.

    Returns the gain, and whether the whole step was taken.
    """
    longest = 0.0
    for slot in range(len(direction)):
        longest = max(longest, abs(direction[slot]))
    length = min(1.0, _LARGEST_STEP / longest)
    factors, trial = np.empty(len(tree.observed)), np.empty(len(fit))
    for _ in range(20):
        gain = 0.0
        for slot in range(len(direction)):
            factors[slot] = np.exp(length * direction[slot])
            gain += tree.observed[slot] * length * direction[slot]
        gain -= tilt(tree, fit, factors, trial)
        if np.isfinite(gain) and gain >= -noise:
            for cell in range(len(fit)):
                fit[cell] = trial[cell]
            return gain, length == 1.0
        length /= 2
    return 0.0, False
