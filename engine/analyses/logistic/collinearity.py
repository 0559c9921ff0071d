"""Predictors that no regression can tell apart from the others."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from engine.analyses.logistic.design import Design, make_design
from engine.analyses.logistic.design_matrix import for_regression
from engine.analyses.logistic.kernels.algebra import cross_products, restricted
from engine.analyses.logistic.options import LogisticOptions
from engine.analyses.posterior.samples import complete_cases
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
        raise _collinear(name, others)
    complete = complete_cases(study, 1.0)
    if complete and complete.training.total > 2 * len(design.terms):
        # Imputed numbers would hide a sum or a multiple, which the complete cases show.
        for at, others in _redundant(make_design(study.with_view(complete), options)):
            if others and {design.predictors[at].name, *others} <= complete.numbers.keys():
                raise _collinear(shorten(design.predictors[at].name), others)
    return design


def _collinear(name: str, others: list[str]) -> DataError:
    return DataError(
        f"{name} is collinear with {listing(others)}, so their effects can't be told apart. "
        "Leave one out."
    )


def suited(study: Study, options: LogisticOptions) -> Study:
    """The Study as a regression takes it, checked whole. Its folds are not checked again."""
    return checked_design(study, options).study if study.numbers is None else study


def without_redundant(design: Design) -> Design:
    """Bar constant and collinear predictors: a fold may lack the few cases in which one varies."""
    barred = {at for at, _ in _redundant(design)}
    kept = [p._replace(prior=0.0) if at in barred else p for at, p in enumerate(design.predictors)]
    return replace(design, predictors=kept)


def _redundant(design: Design) -> Iterator[tuple[int, list[str]]]:
    """Each predictor that is a combination of earlier ones, with their names."""
    cases, taken = design.cases, list[int]()
    every = np.arange(len(cases.columns))
    covariances = cross_products(cases.columns, every, cases.weights / cases.weights.sum())
    covariances -= np.outer(covariances[0], covariances[0])
    spreads = np.sqrt(np.maximum(covariances.diagonal(), 1e-300))
    correlations = covariances / spreads / spreads[:, None]
    residual = correlations.copy()  # with the predictors taken so far swept out
    for at in members(design.allowed):
        terms = list(range(cases.starts[at], cases.starts[at + 1]))
        if not terms or not cases.columns[terms[0]].any():
            yield at, []
            continue
        sizes, directions = np.linalg.eigh(residual[np.ix_(terms, terms)])
        if sizes[0] > _COLLINEAR:
            restricted(np.zeros(len(residual)), residual, terms[0], terms[-1] + 1)
            taken += terms
        else:
            shared = correlations[np.ix_(taken, terms)] @ directions[:, 0]
            parts = np.linalg.solve(correlations[np.ix_(taken, taken)], shared)
            owners = np.unique(design.owners[taken][np.abs(parts) > _INVOLVED])
            yield at, [design.predictors[owner].name for owner in owners]
