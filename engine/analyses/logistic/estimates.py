"""Each model's coefficients in the data's own units, and their average."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from engine.analyses.logistic.design import Design
from engine.analyses.logistic.kernels.separation import limit_of
from engine.runtime.arrays import Flags, Floats

Separation = Literal["none", "quasi", "complete"]

_OUTSIDE = 1e-7
_ADRIFT = 1e4  # as the standard error of a standardised coefficient


@dataclass(frozen=True, eq=False)
class Estimate:
    """A fitted model, with an entry for each of the design's terms: 0 where it lacks the term.

    A `diverging` value is only good for predicting.
    """

    subset: int
    deviance: float
    present: Flags
    values: Floats
    errors: Floats
    diverging: Flags
    separation: Separation
    converged: bool


class Moments(NamedTuple):
    """Each term's posterior moments. NaN where no model has it, or one can't estimate it."""

    means: Floats
    deviations: Floats


def estimate(design: Design, subset: int) -> Estimate:
    """Fit a subset, and find which of its coefficients diverge under separation."""
    solution = design.fit(subset)
    separated, undetermined, covariance = limit_of(design.cases, solution)
    to_units = design.to_units[:, solution.columns]
    present = np.zeros(len(to_units), np.bool_)
    present[solution.columns] = True
    sizes = np.where(present, np.abs(to_units).max(axis=1), 1)
    directions = to_units / sizes[:, None]
    errors = sizes * np.sqrt(np.abs((directions @ covariance * directions).sum(axis=1)))
    # A model that is all but separated has a likelihood too flat to fix some coefficients.
    adrift = (errors > _ADRIFT * sizes) & (not solution.settled)
    return Estimate(
        subset=subset,
        deviance=0.0 if separated.all() else solution.deviance,
        present=present,
        values=to_units @ solution.values,
        errors=errors,
        diverging=adrift | (np.abs(directions @ undetermined).sum(axis=1) > _OUTSIDE),
        separation="complete" if separated.all() else "quasi" if separated.any() else "none",
        converged=solution.converged and not adrift.any(),
    )


def moments(estimates: Sequence[Estimate], weights: Floats) -> Moments:
    """The posterior mean and standard deviation (Raftery 1995, Sociol. Methodol. 25, section 5).

    `weights` has a row for each model, and one column or one for each term.
    """
    values, errors, diverging = (
        np.array([getattr(each, name) for each in estimates])
        for name in ("values", "errors", "diverging")
    )
    totals = weights.sum(axis=0)
    shares = np.divide(weights, totals, out=np.full(weights.shape, np.nan), where=totals > 0)
    means = np.where(diverging.any(axis=0), np.nan, (shares * values).sum(axis=0))
    deviations = np.hypot.reduce(np.sqrt(shares) * np.hypot(errors, values - means), axis=0)
    return Moments(means, deviations)


def pooled(windows: Sequence[tuple[Sequence[Estimate], Floats]]) -> tuple[list[Estimate], Floats]:
    """The mean of the imputations' windows, likeliest first.

    A model's errors take in the spread of its coefficients among them, as by Rubin's rules.
    """
    fits: dict[int, list[tuple[Estimate, float]]] = {}
    for models, probabilities in windows:
        for model, probability in zip(models, probabilities.tolist(), strict=True):
            fits.setdefault(model.subset, []).append((model, probability / len(windows)))
    merged = sorted(map(_merged, fits.values()), key=lambda each: -each[1])
    return [model for model, _ in merged], np.array([mass for _, mass in merged])


def _merged(fits: Sequence[tuple[Estimate, float]]) -> tuple[Estimate, float]:
    models, masses = [model for model, _ in fits], np.array([mass for _, mass in fits])
    shares = masses / masses.sum()
    values, errors = np.array([x.values for x in models]), np.array([x.errors for x in models])
    means = shares @ values
    mean = Estimate(
        subset=models[0].subset,
        deviance=float(shares @ [each.deviance for each in models]),
        present=models[0].present,
        values=means,
        errors=np.hypot.reduce(np.sqrt(shares)[:, None] * np.hypot(errors, values - means), axis=0),
        diverging=np.logical_or.reduce([each.diverging for each in models]),
        separation=next((x.separation for x in models if x.separation != "none"), "none"),
        converged=all(each.converged for each in models),
    )
    return mean, float(masses.sum())
