"""Data as a regression takes it: numbers are not binned, and no predictor is missing."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from engine.analyses.logistic.options import LogisticOptions
from engine.analyses.numbers import has_numbers, is_numeric, with_numbers
from engine.data.dataset import Dataset
from engine.data.lookup import predictors_named
from engine.data.preparation import adjusted, recoded
from engine.data.study import Study
from engine.data.type_inference import distinct
from engine.errors import DataError, OptionError, TooLargeError, listing, shorten
from engine.runtime import limits
from engine.runtime.arrays import Floats

_SAMPLED = 200
_EXTREME, _BEYOND_FITTING = 1e3, 1e10  # in usual distances from the median


def for_regression(study: Study, options: LogisticOptions) -> Study:
    """The Study whose view has the measurements as numbers. Unless it imputes, it loses rows."""
    if study.numbers is not None:
        return study
    study = adjusted(recoded(study))
    recipe, names = study.recipe, study.recipe.iv or ()
    if len(names) > limits.PREDICTORS:
        raise TooLargeError(
            f"There are {len(names):,} predictors, and the limit is {limits.PREDICTORS}. "
            "Leave some out; a loopless Search can say which."
        )
    numbers = _numeric_predictors(study, options)
    candidates = [name for name, prior in priors_of(study, options).items() if prior]
    needed = [] if recipe.gaps == "impute" else [x for x in candidates if x != recipe.group]
    complete = _complete_cases(study, needed)
    gaps = [*recipe.drop_missing, *(name for name in needed if name not in recipe.predicted)]
    prepared = replace(
        complete,
        recipe=replace(recipe, drop_missing=gaps),
        notices=(*complete.notices, *_outliers(complete, numbers, candidates)),
    )
    return with_numbers(prepared, numbers, candidates, _many_states)


def _numeric_predictors(study: Study, options: LogisticOptions) -> list[str]:
    """The predictors in which the log odds are a line."""
    categorical = {
        *study.adjusted_group,
        *predictors_named(study, options.categorical, "categorical"),
        *predictors_named(study, options.baselines, "baselines"),
    }
    numeric = predictors_named(study, options.numeric, "numeric")
    for name in numeric:
        if name in categorical:
            cause = f"{shorten(name)} is listed as categorical too, or has a baseline."
            raise OptionError(cause, option="numeric")
        if not has_numbers(study, name):
            cause = f"{shorten(name)} has words, or states that are merged."
            raise OptionError(cause, option="numeric")

    def is_measured(name: str) -> bool:
        if name in categorical or not is_numeric(study, name):
            return False
        column = study.table.columns[name]
        whole = not np.nan_to_num(column.numbers.values % 1).any()
        few = distinct(column, limits.MOST_STATES_UNBINNED) <= limits.MOST_STATES_UNBINNED
        return name in study.recipe.predicted or not (few and whole)

    return [name for name in study.recipe.iv or () if name in numeric or is_measured(name)]


def priors_of(study: Study, options: LogisticOptions) -> dict[str, float]:
    """Each predictor's prior probability of inclusion, which is 1 if it is forced."""
    named = predictors_named(study, options.priors, "priors")
    priors = dict(zip(named, map(float, options.priors.values()), strict=True))
    for name in (*predictors_named(study, options.force, "force"), *study.adjusted_for):
        if priors.setdefault(name, 1.0) != 1:
            raise OptionError(f"{shorten(name)} can't be forced, and have a prior.", option="force")
    return {name: priors.get(name, float(options.prior)) for name in study.recipe.iv or ()}


def middle_and_spread(values: Floats) -> tuple[float, float]:
    """The median, and the median distance of the other values from it; from an even sample."""
    some = np.sort(values[:: 1 + len(values) // _SAMPLED])
    middle = some[len(some) // 2]
    distances = np.sort(np.abs(some[some != middle] - middle))
    return float(middle), float(distances[len(distances) // 2]) if len(distances) else math.inf


def _complete_cases(study: Study, candidates: list[str]) -> Study:
    missing = {name: study.table.columns[name].missing for name in candidates}
    rows = np.zeros(len(study.table), np.bool_)
    lacking = np.logical_or.reduce([rows, *missing.values()])
    rows[study.training.rows] = rows[study.test.rows] = True
    if not (lost := int(np.count_nonzero(lacking[rows]))):
        return study
    training, test = (each.where(~lacking[each.rows]) for each in (study.training, study.test))
    counts = {name: int(np.count_nonzero(flags[rows])) for name, flags in missing.items()}
    worst = sorted(filter(counts.__getitem__, counts), key=lambda name: -counts[name])
    gaps = ", ".join(f"{shorten(name)} ({counts[name]:,})" for name in worst[:6])
    cases = study.training.number + study.test.number - training.number - test.number
    holding = f", with {cases:,} cases" if cases != lost and study.training.counted else ""
    notice = (
        f"Rows with a predictor missing are left out of every model: {lost:,} of "
        f"{rows.sum():,}{holding}. The gaps are in {gaps}{' and others' if worst[6:] else ''}."
    )
    if not len(training.rows):
        raise DataError(f"No cases are left for training. {notice}")
    return replace(
        study,
        training=training,
        test=test,
        left_out=study.left_out | {"with a predictor missing": lost},
        notices=(*study.notices, notice),
    )


def _outliers(study: Study, numbers: list[str], candidates: list[str]) -> Iterator[str]:
    for name in (each for each in numbers if each in candidates):
        column = study.table.columns[name].numbers
        if not len(rows := study.training.rows[~column.missing[study.training.rows]]):
            raise DataError(f"No training case has a value of {shorten(name)}. Leave it out.")
        values = column.values[rows]
        middle, spread = middle_and_spread(values)
        at = int(np.abs(values / 2 - middle / 2).argmax())
        cause = (
            f'{shorten(name)} has the extreme value "{values[at]:.15g}", far from its median. '
            "If that is a code, list it as missing; if not, take logarithms."
        )
        if (distance := abs(float(values[at]) - middle) / spread) > _BEYOND_FITTING:
            raise study.table.error(int(rows[at]), cause)
        if distance > _EXTREME:
            yield cause


def _many_states(data: Dataset) -> Iterator[str]:
    if many := [v.name for v in data.variables if v.cardinality > limits.MOST_STATES_UNBINNED]:
        yield (
            f"Used as categories, with a coefficient for each of many states: {listing(many, 20)}. "
            "A date or an amount must be given as a number."
        )
