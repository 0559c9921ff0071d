"""Predictors that no regression can tell apart from the others."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from engine.analyses.logistic.design import Design, make_design
from engine.analyses.logistic.design_matrix import for_regression
from engine.analyses.logistic.kernels.algebra import cross_products, restricted
from engine.analyses.logistic.options import LogisticOptions
from engine.data.lookup import predictors_named, required_state
from engine.data.study import Study
from engine.errors import DataError, listing, shorten
from engine.lattice.sets import members

_COLLINEAR = 1e-12  # of a column's variance, left over by the others
_INVOLVED = 1e-5


def checked_design(study: Study, options: LogisticOptions) -> Design:
    """The design matrix. Raises `DataError` if a predictor is constant or collinear."""
    study = for_regression(study, options)
    design = make_design(study, options)
    names = predictors_named(study, options.baselines, "baselines")
    for name, typed in zip(names, options.baselines.values(), strict=True):
        required_state(name, study.coders[name].states, typed, "baselines")
    for at, others in _redundant(design):
        name = shorten(design.predictors[at].name)
        if not others:
            raise DataError(f"{name} is the same in all the cases used. Leave it out.")
        if design.coefficients(design.allowed) > len(design.cases.signs):
            raise DataError(
                f"The predictors have {design.coefficients(design.allowed):,} coefficients, which "
                f"is more than {len(design.cases.signs):,} rows can determine. Leave some out."
            )
        raise DataError(
            f"{name} is collinear with {listing(others)}, so their effects can't be told apart. "
            "Leave one out."
        )
    return design


def suited(study: Study, options: LogisticOptions) -> Study:
    """The whole sample is checked. A fold of it, which is suited already, is not."""
    return checked_design(study, options).study if study.numbers is None else study


def without_redundant(design: Design) -> Design:
    """A fold may lack the few cases in which a predictor varies."""
    barred = {at for at, _ in _redundant(design)}
    own = [p._replace(prior=0.0) if at in barred else p for at, p in enumerate(design.predictors)]
    return replace(design, predictors=own)


def _redundant(design: Design) -> Iterator[tuple[int, list[str]]]:
    """Each predictor that is a combination of earlier ones, with their names."""
    cases, taken = design.cases, list[int]()
    every = np.arange(len(cases.columns))
    whole = cross_products(cases.columns, every, cases.weights / cases.weights.sum())
    whole -= np.outer(whole[0], whole[0])
    spreads = np.sqrt(np.maximum(whole.diagonal(), 1e-300))
    left = (whole := whole / spreads / spreads[:, None]).copy()
    for at in members(design.allowed):
        own = list(range(cases.starts[at], cases.starts[at + 1]))
        if not own or not cases.columns[own[0]].any():
            yield at, []
            continue
        sizes, directions = np.linalg.eigh(left[own[0] : own[-1] + 1, own[0] : own[-1] + 1])
        if sizes[0] > _COLLINEAR:
            restricted(np.zeros(len(left)), left, own[0], own[-1] + 1)
            taken += own
        else:
            shared = whole[np.ix_(taken, own)] @ directions[:, 0]
            parts = np.linalg.solve(whole[np.ix_(taken, taken)], shared)
            owners = np.unique(design.owners[taken][np.abs(parts) > _INVOLVED])
            yield at, [design.predictors[owner].name for owner in owners]
