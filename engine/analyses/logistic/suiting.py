"""Data as a regression takes it: numbers are not binned, and no predictor is missing."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from engine import limits
from engine.analyses.logistic.options import LogisticOptions
from engine.analyses.predicting.learning import studied
from engine.data.dataset import Dataset
from engine.data.preparing import guesses
from engine.data.preparing.coder import cuts_text
from engine.data.preparing.coding import code_study
from engine.data.preparing.findings import as_notices, findings
from engine.data.preparing.roles import BINNED_BY_DEFAULT
from engine.data.preparing.study import Study
from engine.data.recipe import DEFAULT_BINS, EVERY_NUMERIC
from engine.data.tables.columns import Numbers
from engine.errors import DataError, OptionError, TooLargeError, listing, shorten


def with_numbers(data: Dataset, options: LogisticOptions) -> Dataset:
    """A number's variable has one state, and its values are in the Study's table."""
    data, origin = studied(data)
    study, recipe, names = origin.study, origin.study.recipe, origin.study.recipe.iv or ()
    if study.as_numbers is not None:
        return data
    if len(names) > limits.PREDICTORS:
        raise TooLargeError(
            f"There are {len(names):,} predictors, and the limit is {limits.PREDICTORS}. "
            "Leave some "
            "out; a loopless Search can say which."
        )
    categorical = {
        *predictors_named(study, options.categorical, "categorical"),
        *predictors_named(study, options.baselines, "baselines"),
    }
    numbers = [name for name in names if name not in categorical and _is_numeric(study, name)]
    complete = _complete_cases(study)
    notices = [each for each in complete.notices if not each.startswith(BINNED_BY_DEFAULT)]
    own = replace(
        complete,
        recipe=replace(recipe, bins={**recipe.bins, **dict.fromkeys(numbers, cuts_text(()))}),
        table=study.table.with_columns({n: study.table.columns[n].numbers for n in numbers}),
        as_numbers=tuple(numbers),
        notices=(*notices, *_advice(study, numbers)),
    )
    data = code_study(own, origin.bases)
    found = [each for each in findings(data) if each.column not in numbers]
    return replace(data, notices=(*data.notices, *as_notices(found)))


def predictors_named(study: Study, typed: Iterable[str], option: str) -> list[str]:
    names = [study.table.find(each, option) for each in typed]
    if others := [name for name in names if name not in (study.recipe.iv or ())]:
        raise OptionError(f"{shorten(others[0])} is not one of the predictors.", option=option)
    return names


def _is_numeric(study: Study, name: str) -> bool:
    recipe, column = study.recipe, study.table.columns[name]
    if name in recipe.predicted:
        return recipe.predicted[name].state is not None
    if name in recipe.merge or name in recipe.pool:
        return False
    if name in recipe.derive:  # whose numbers may have been turned into states
        plain = (column.numbers.missing == column.missing).all()
        return isinstance(column, Numbers) or bool(column.ordered and plain)
    return not study.source.declared and isinstance(study.source.columns[name], Numbers)


def _complete_cases(study: Study) -> Study:
    missing = {name: study.table.columns[name].missing for name in study.recipe.iv or ()}
    lacking = np.logical_or.reduce(list(missing.values()))
    rows = np.zeros(len(lacking), np.bool_)
    rows[study.training.rows] = rows[study.test.rows] = True
    if not (lost := int(np.count_nonzero(lacking[rows]))):
        return study
    training, test = (each.where(~lacking[each.rows]) for each in (study.training, study.test))
    counts = {name: int(np.count_nonzero(own[rows])) for name, own in missing.items()}
    worst = sorted(filter(counts.__getitem__, counts), key=lambda name: -counts[name])
    told = ", ".join(f"{shorten(name)} ({counts[name]:,})" for name in worst[:6])
    notice = (
        f"Rows with a predictor missing are left out of every model: {lost:,} of {rows.sum():,}. "
        f"The gaps are in {told}{' and others' * (len(worst) > 6)}."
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


def _advice(study: Study, numbers: list[str]) -> Iterator[str]:
    most, asked = limits.MOST_STATES_UNBINNED, study.asked.bins
    if few := [n for n in numbers if 2 < guesses.distinct(study.table.columns[n], most) <= most]:
        yield (
            f"Used as numbers, though they have few values: {listing(few, 20)}. List any that are "
            "codes as categorical."
        )
    own = {study.table.lookup(name) or name: text for name, text in asked.items()}
    usual = own.get(EVERY_NUMERIC, "none")
    if binned := [n for n in numbers if own.get(n, usual) not in ("none", str(DEFAULT_BINS))]:
        yield (
            f"Used as numbers, and not in bins: {listing(binned, 20)}. To use a column's "
            "bins, list "
            "it as categorical."
        )
