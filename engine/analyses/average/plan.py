"""Settling the data and the class of models that are averaged over."""

from dataclasses import replace

from engine.analyses.average.lattices import Lattice, StateLattice, VariableLattice
from engine.analyses.average.options import AverageOptions
from engine.analyses.search.options import StateSearchOptions
from engine.analyses.search.plan import make_plan, make_state_plan
from engine.data.dataset import Dataset, Rows
from engine.errors import DataError, listing, shorten
from engine.loglinear.margins import Margins


def make_lattice(data: Dataset, options: AverageOptions) -> Lattice:
    search = options.of_search()
    if isinstance(search, StateSearchOptions):
        plan = make_state_plan(data, search)
        return StateLattice(data, plan, Margins(data, plan.system), options)
    plan = make_plan(data, search)
    return VariableLattice(data, plan, Margins(data, plan.system), options)


def without_constants(data: Dataset) -> Dataset:
    """A variable of one state costs nothing, so it would count each model again and again."""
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
