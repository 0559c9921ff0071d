"""Maximum likelihood on a CliqueTree, by Newton's method with proportional fitting to fall back on.

Proportional fitting (Deming and Stephan 1940) alone closes in like 1/sweeps where the limit has
zeros that no margin forces. Newton's steps shrink such cells geometrically, and converge
quadratically elsewhere. They are found by conjugate gradients, so no matrix is ever formed
(Nocedal and Wright 2006, Numerical Optimization, section 7.1).
"""

from typing import NamedTuple

import numpy as np

from engine.data.dataset import FileSettings
from engine.loglinear.clique_tree import CliqueTree, curvature, spread_weight, tilt
from engine.runtime.arrays import Floats
from engine.runtime.compiled import kernel

_GAP = 1e-8  # in cases, over all margins together: scores that tie within 1e-7 must stay tied
_ROUNDING = 2e-14  # of the total weight, for each margin
_NEWTON_STEPS = 300
_NEARLY_THERE = 1e-2  # cases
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
def solve(tree: CliqueTree, fit: Floats, fresh: int, accuracy: Accuracy) -> tuple[float, bool]:
    """Improve `fit` in place. Returns the log-likelihood gained, and whether it converged.

    The fit must be of the model's form, and already match all but the first `fresh` components.
    """
    observed, slots, components = tree.observed, tree.bounds[-1], len(tree.bounds) - 1
    fitted, variances = np.empty(len(observed)), np.empty(len(observed))
    noise = rounding(tree)
    gain = _scale_to_margins(tree, fit, fresh)
    direction, last_gap = np.zeros(slots), np.inf
    for step in range(accuracy.steps + 1):
        spread_weight(tree, fit, fitted, variances)
        gap = 0.0
        for slot in range(slots):
            gap += abs(observed[slot] - fitted[slot])
        if gap <= max(accuracy.gap, noise):
            return gain, True
        if step < accuracy.steps:
            # Slow progress means cells on their way to zero. Their direction stays the same, and
            # gets ever harder to find afresh, so it is kept, refined, and followed further.
            creeping, last_gap = gap > 0.2 * last_gap, gap
            if not creeping:
                direction[:] = 0.0
            _newton_direction(tree, fit, fitted, variances, gap, direction)
            gained, whole = step_along(tree, fit, direction, noise)
            gain += gained
            if not whole:
                gain += _scale_to_margins(tree, fit, components)
            elif creeping and gap < _NEARLY_THERE:
                gain += follow(tree, fit, direction)
    return gain, False


@kernel
def rounding(tree: CliqueTree) -> float:
    """The error that rounding alone leaves in the margins."""
    return float(_ROUNDING * tree.observed[: tree.bounds[1]].sum() * (len(tree.bounds) - 1))


@kernel
def _scale_to_margins(tree: CliqueTree, fit: Floats, components: int) -> float:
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
    tree: CliqueTree, fit: Floats, fitted: Floats, variances: Floats, gap: float, direction: Floats
) -> None:
    """Solve (Hessian + ridge) direction = observed − fitted, starting from the last direction.

    Overlapping margins make the Hessian singular. The ridge keeps rounding errors from growing
    along such directions, and fades with the gap.
    """
    slots = len(direction)
    ridge = 1e-3 * gap / slots
    enough = gap * min(0.1, np.sqrt(gap / tree.observed[:slots].sum()) + 0.01)
    residual, heading = np.empty(slots), np.zeros(len(fitted))
    change, scores = np.empty(len(fitted)), np.empty(len(fit))
    resuming = False
    for slot in range(slots):
        residual[slot] = tree.observed[slot] - fitted[slot]
        heading[slot], direction[slot] = direction[slot], 0.0
        resuming |= heading[slot] != 0
    previous = np.inf
    for _ in range(50 + 2 * slots):
        size = 0.0
        for slot in range(slots):
            size += residual[slot] * (
                heading[slot] if resuming else residual[slot] / (variances[slot] + ridge)
            )
        if not resuming:
            for slot in range(slots):
                heading[slot] *= size / previous
                heading[slot] += residual[slot] / (variances[slot] + ridge)
            previous = size
        resuming = False
        curvature(tree, fit, fitted, heading, scores, change)
        bend = 0.0
        for slot in range(slots):
            change[slot] += ridge * heading[slot]
            bend += heading[slot] * change[slot]
        if not bend > 0:
            break
        left = 0.0
        for slot in range(slots):
            direction[slot] += size / bend * heading[slot]
            residual[slot] -= size / bend * change[slot]
            left += abs(residual[slot])
        if left <= enough:
            break


@kernel
def step_along(
    tree: CliqueTree, fit: Floats, direction: Floats, noise: float
) -> tuple[float, bool]:
    """Take the longest of the step, its half, its quarter … that loses no likelihood.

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
def follow(tree: CliqueTree, fit: Floats, direction: Floats) -> float:
    """Go on in ever longer steps, while they gain."""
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
    """The step's gain in log-likelihood. It is taken only if that is above `least`."""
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
