"""Predicting a table's rows with a Pipeline, and scoring those that have an outcome."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from engine.analyses.inputs import ModelInput
from engine.analyses.learning import grouped_by, suited
from engine.analyses.predict.options import PredictOptions
from engine.analyses.predict.result import ANY_ROWS, Prediction
from engine.data.cases import Cases
from engine.data.recipe import Recipe
from engine.data.table import Table
from engine.data.weights import effective, weights_of
from engine.errors import DataError, OptionError, listing, shorten
from engine.prediction.metrics import performance
from engine.prediction.pipeline import Pipeline
from engine.runtime.arrays import Floats, Ints
from engine.runtime.progress import OnProgress, unwatched


def predict(
    given: ModelInput, options: PredictOptions, on_progress: OnProgress = unwatched
) -> Prediction:
    """Predict the new cases, or else the table's own rows that training left out."""
    model = given.model(options)
    if given.new_cases is not None:
        return predict_table(model, given.new_cases, shares=options.shares)
    study = suited(grouped_by(given.study, options.group), options.analysis, options.options)
    used = np.union1d(study.training.rows, study.test.rows)
    excluded = np.setdiff1d(np.arange(len(study.source)), used, assume_unique=True)
    if not len(rows := np.union1d(study.test.rows, excluded)):
        raise DataError("Every row was used for training. Choose a file of new cases.")
    # The test set's own weights, since a row of counts may have cases on both sides.
    weights = _weights(model.recipe, study.source)[excluded]
    kinds = {"The test set": study.test, "Rows left out": Cases(excluded, weights, False)}
    return predict_table(model, study.source, rows, kinds, options.shares)


def predict_table(
    model: Pipeline,
    table: Table,
    rows: Ints | None = None,
    kinds: Mapping[str, Cases] | None = None,
    shares: bool = False,
) -> Prediction:
    """Predict these rows, or all. Each of the `kinds` of cases among them is scored apart."""
    rows = np.arange(len(table)) if rows is None else rows
    aligned = model.aligned(table)
    found = model.predict(aligned, rows, intervals=True, shares=shares)
    if shares and not found.shares:
        raise OptionError("Only a smoothed model has shares to list.", option="shares")
    notices, scores = list(_unknown_values(model, aligned, rows)), {}
    if model.outcome.name in aligned.columns:
        outcomes, states = aligned.columns[model.outcome.name], model.outcome.states
        truth = model.outcome.relabel(outcomes)
        if new := model.outcome.codes_of(truth.take(rows[~truth.missing[rows]]))[1]:
            notices.append(
                f"{shorten(model.outcome.name)} has {listing(new)}, which the model can't "
                f"predict: its states are {listing(tuple(states))}."
            )
        kinds = kinds or {ANY_ROWS: Cases(rows, _weights(model.recipe, table)[rows], False)}
        for label, cases in kinds.items():
            known = cases.where(~truth.missing[cases.rows] & (cases.weights > 0))
            if truth.take(known.rows).has(states).any():
                part = found if len(known.rows) == len(rows) else model.predict(aligned, known.rows)
                sampled = model.recipe.sampling_weight
                weights = effective(known.weights) if sampled else known.weights
                scores[label] = performance(model, part, outcomes.take(known.rows), weights)
    table = replace(table, notices=(*table.notices, *notices))
    return Prediction(model, table, rows, found, scores)


def _unknown_values(model: Pipeline, aligned: Table, rows: Ints) -> Iterator[str]:
    """Name the values that training never had. Most are slips of spelling."""
    for name, coder in model.coders.items():
        if name not in model.bases:
            column = aligned.columns[name].take(rows)
            if unknown := list(dict.fromkeys(column.take(coder.unknown(column)).words.texts())):
                known = "numbers" if coder.cuts is not None else listing(tuple(coder.states))
                yield f"{shorten(name)} has {listing(unknown)}, where training had only {known}."


def _weights(recipe: Recipe, table: Table) -> Floats:
    """The rows' weights, from the column that weighted training if the table has it in full."""
    name = recipe.weight or recipe.sampling_weight
    found = table.lookup(name) if name and not table.declared else None
    complete = found and not table.columns[found].numbers.missing.any()
    return weights_of(table, Recipe(weight=found if complete else None))
