"""Settling the data and the class of models that are averaged over."""

from dataclasses import replace
from typing import NamedTuple

from engine.analyses.average.options import AverageOptions
from engine.analyses.average.scored_models import ScoredModels
from engine.analyses.search.options import StateSearchOptions
from engine.analyses.search.plan import SearchPlan, make_plan, make_state_plan
from engine.data.dataset import Dataset, Rows
from engine.errors import DataError, listing, shorten
from engine.search.evaluations import Evaluations
from engine.search.scorers import scorer_for


class ScoredLattice(NamedTuple):
    """A class of models, with what is known of them so far."""

    plan: SearchPlan
    evaluations: Evaluations
    scored: ScoredModels


def make_lattice(data: Dataset, options: AverageOptions) -> ScoredLattice:
    search = options.of_search()
    if isinstance(search, StateSearchOptions):
        plan = make_state_plan(data, search)
    else:
        plan = make_plan(data, search)
    scorer = scorer_for(data, plan)
    scored = ScoredModels(scorer.margins.total, options)
    return ScoredLattice(plan, Evaluations(plan, scorer, scored), scored)


def without_constants(data: Dataset) -> Dataset:
    """Drop variables of one state. They cost no DF, so each model would count several times."""
    if data.function_values:
        raise DataError("Function values have no sample size, so their models have no BIC.")
    if data.training.total <= 1:
        raise DataError("The weights sum to 1 or less, so they can't be numbers of cases.")
    kept = [at for at, variable in enumerate(data.variables) if variable.cardinality > 1]
    if data.dv is not None and data.dv not in kept:
        raise DataError(
            f"The outcome, {shorten(data.variables[data.dv].name)}, has only one state."
        )
    if len(kept) < 2:
        raise DataError("Fewer than two variables vary, so there is only one model.")
    if len(kept) == len(data.variables):
        return data
    dropped = [variable.name for variable in data.variables if variable.cardinality == 1]
    return replace(
        data,
        variables=tuple(data.variables[at] for at in kept),
        dv=None if data.dv is None else kept.index(data.dv),
        training=Rows(data.training.codes[kept], data.training.weights),
        test=data.test and Rows(data.test.codes[kept], data.test.weights),
        notices=(*data.notices, f"Left out of the average as constant: {listing(dropped)}."),
    )
