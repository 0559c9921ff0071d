"""Predicting a table's rows with a Model, and scoring those that have an outcome."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from engine.analyses.predict.result import Prediction
from engine.analyses.predicting.learning import learn, suited
from engine.analyses.predicting.model import Model
from engine.analyses.predicting.options import Procedure
from engine.analyses.predicting.scores import performance
from engine.arrays import Floats, Ints
from engine.data.dataset import Dataset
from engine.data.preparing.study import effective, weights_of
from engine.data.recipe import Recipe
from engine.data.tables.table import DataTable
from engine.errors import DataError, listing, shorten
from engine.progress import OnProgress, unwatched


def predict(
    given: tuple[Dataset, DataTable | None], options: Procedure, on_progress: OnProgress = unwatched
) -> Prediction:
    """With no new cases, the table's own rows that training left out are predicted."""
    (data, origin), new = suited(given[0], options.analysis, options.options), given[1]
    model, study = learn(data, options.analysis, options.options), origin.study
    if new is not None:
        return predict_table(model, new)
    left_out = np.setdiff1d(np.arange(len(study.source)), study.training.rows, assume_unique=True)
    if not len(left_out):
        raise DataError("Every row was used for training. Choose a file of new cases.")
    return predict_table(model, study.source, left_out)


def predict_table(model: Model, table: DataTable, rows: Ints | None = None) -> Prediction:
    rows = np.arange(len(table)) if rows is None else rows
    aligned = model.aligned(table)
    found = model.predict(aligned, rows)
    table = replace(table, notices=(*table.notices, *_unknown_values(model, aligned, rows)))
    if model.outcome.name not in aligned.columns:
        return Prediction(model, table, rows, found, None)
    truth = model.outcome.relabel(aligned.columns[model.outcome.name].take(rows))
    weights, states = _weights(model.recipe, table)[rows], model.outcome.states
    known = ~truth.missing & (weights > 0)
    if new := model.outcome.codes_of(truth.take(known))[1]:
        notice = (
            f"{shorten(model.outcome.name)} has {listing(new)}, which the model can't predict: its "
            f"states are {listing(tuple(states))}."
        )
        table = replace(table, notices=(*table.notices, notice))
    if not (known & truth.has(states)).any():
        return Prediction(model, table, rows, found, None)
    own, weights = found if known.all() else model.predict(aligned, rows[known]), weights[known]
    weights = effective(weights) if model.recipe.sampling_weight else weights
    return Prediction(
        model, table, rows, found, performance(model, own, truth.take(known), weights)
    )


def _unknown_values(model: Model, aligned: DataTable, rows: Ints) -> Iterator[str]:
    """Most are slips of spelling, which the user can put right."""
    for name, coder in model.coders.items():
        if name not in model.bases:
            column = aligned.columns[name].take(rows)
            if unknown := list(dict.fromkeys(column.take(coder.unknown(column)).words.texts())):
                known = "numbers" if coder.cuts is not None else listing(tuple(coder.states))
                yield f"{shorten(name)} has {listing(unknown)}, where training had only {known}."


def _weights(recipe: Recipe, table: DataTable) -> Floats:
    """The column that weighted the training rows weights these too, if they have it."""
    name = recipe.weight or recipe.sampling_weight
    found = table.lookup(name) if name and not table.declared else None
    complete = found and not table.columns[found].numbers.missing.any()
    return weights_of(table, Recipe(weight=found if complete else None))
