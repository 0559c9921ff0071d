"""Predicting a table's rows with a Model, and scoring those that have an outcome."""

import csv
import io
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from engine.analyses.predicting import score_blocks
from engine.analyses.predicting.learning import learn, suited
from engine.analyses.predicting.model import FLAGS, Model, Predictions
from engine.analyses.predicting.options import Procedure
from engine.analyses.predicting.scores import Performance, performance
from engine.arrays import Floats, Ints
from engine.data.dataset import Dataset
from engine.data.preparing.study import effective, weights_of
from engine.data.recipe import Recipe
from engine.data.tables.columns import Column as TableColumn
from engine.data.tables.columns import Numbers, Words
from engine.data.tables.table import DataTable, distinct_names
from engine.errors import DataError, listing, shorten
from engine.progress import Attachment, OnProgress, unwatched
from engine.report.blocks import Block, Column, Fold, Note, Report, Table
from engine.report.csv_format import FILE_ENCODING, inert

_ROWS_SHOWN = 100
_ROWS_AT_ONCE = 50_000


@dataclass(frozen=True, eq=False)
class Prediction:
    """`rows` are those of the table that were predicted."""

    model: Model
    table: DataTable
    rows: Ints
    found: Predictions
    scored: Performance | None

    @cached_property
    def added(self) -> dict[str, TableColumn]:
        """The new columns, under names that the table doesn't have."""
        found, states = self.found, tuple(self.model.outcome.states)
        flags = {"out_of_domain": found.out_of_domain, **found.flags}
        columns: dict[str, TableColumn] = {
            "prediction": Words(found.states.astype(np.int32), states),
            **{
                f"p_{state}": Numbers(found.probabilities[:, at]) for at, state in enumerate(states)
            },
            **{
                f"{end}_p_{state}": Numbers(own[:, at])
                for at, state in enumerate(states)
                for end, own in zip(("lowest", "highest"), found.extremes or (), strict=False)
            },
            **({} if found.stages is None else {"stage": Numbers(found.stages)}),
            "training_cases": Numbers(found.support),
            **{key: Words(each.astype(np.int32), ("FALSE", "TRUE")) for key, each in flags.items()},
        }
        names = distinct_names([*self.table.columns, *columns])[len(self.table.columns) :]
        return dict(zip(names, columns.values(), strict=True))

    def cases_csv(self) -> str:
        """Each row as it was, and then its prediction."""
        own = {name: column.take(self.rows) for name, column in self.table.columns.items()}
        if self.table.declared and (self.table.declared.weights != 1).any():
            own[distinct_names([*own, "count"])[-1]] = Numbers(
                self.table.declared.weights[self.rows]
            )
        text = io.StringIO()
        writer = csv.writer(text, lineterminator="\n")
        writer.writerow(map(inert, [*own, *self.added]))
        columns = [_for_spreadsheets(column) for column in (*own.values(), *self.added.values())]
        for start in range(0, len(self.rows), _ROWS_AT_ONCE):
            span = slice(start, start + _ROWS_AT_ONCE)
            writer.writerows(zip(*(cells[codes[span]] for cells, codes in columns), strict=True))
        return text.getvalue()

    def attachment(self) -> Attachment:
        return Attachment("predictions.csv", self.cases_csv().encode(FILE_ENCODING))

    def report(self) -> Report:
        """It can be shared, so it has none of the table's own values."""
        outcome = self.model.outcome.name
        blocks: list[Block] = [
            Note("answer", self._answer(), "answer"),
            Note("notices", self.table.notices, "notice"),
            self._states(),
            self._flags(),
        ]
        if scored := self.scored:
            blocks += [
                score_blocks.summary_table({"Rows with an outcome": scored}),
                score_blocks.loss_table("losses", "Losses", scored),
                score_blocks.confusion_table("confusion", "Confusion table", outcome, scored),
                score_blocks.calibration_blocks(outcome, scored)[0],
            ]
        keys = [block.key for block in blocks]
        sheet = [key for key in keys if key != "calibration"]
        page: list[str | Fold] = [*keys, Fold("The first rows", ["first_rows"])]
        title = f"Predictions for {self.table.name}"
        return Report("predict", title, [*blocks, self._first_rows()], page, sheet)

    def _answer(self) -> list[str]:
        model, flagged = self.model, int(self.found.out_of_domain.sum())
        lines = [
            f"{shorten(model.outcome.name)} was predicted for {len(self.rows):,} "
            f"row{'s' * (len(self.rows) != 1)}.",
            f"The model is {shorten(model.rule.name, 200)}, fitted to "
            f"{sum(model.sizes):,.8g} cases. "
            + (
                f"Out of its domain, and flagged: {flagged:,}."
                if flagged
                else "No row is out of its domain."
            ),
        ]
        if self.scored:
            lines.append(
                f"The outcome is known for {self.scored.cases:,.8g} cases. "
                f"{score_blocks.verdict(self.scored)} "
                "That is optimistic if the model was fitted to them."
            )
        return lines

    def _states(self) -> Table:
        states = self.model.outcome.states
        counts = np.bincount(self.found.states, minlength=len(states)).tolist()
        columns = (
            Column("state", shorten(self.model.outcome.name), "state"),
            Column("rows", "Rows predicted", "integer"),
            Column("mean_probability", "Mean probability", "number", ".4f"),
        )
        rows = list(
            zip(states, counts, self.found.probabilities.mean(axis=0).tolist(), strict=True)
        )
        return Table("states", "Predictions", columns, rows, headings="both", sortable=False)

    def _flags(self) -> Table:
        columns = (
            Column("flag", "Flag"),
            Column("rows", "Rows", "integer"),
            Column("meaning", "Meaning"),
        )
        counts = {key: int(each.sum()) for key, each in self.found.flags.items()}
        rows = [(key, count, FLAGS[key]) for key, count in counts.items() if count]
        return Table("flags", "Out of domain", columns, rows, headings="both", sortable=False)

    def _first_rows(self) -> Table:
        first = np.arange(min(len(self.rows), _ROWS_SHOWN))
        columns, cells = [Column("row", "Row", "integer")], [(self.rows[first] + 1).tolist()]
        for at, (name, column) in enumerate(list(self.added.items())[: -len(FLAGS)]):
            if isinstance(shown := column.take(first), Numbers):
                columns.append(Column(f"column_{at + 1}", name, "number", ".4g"))
                cells.append(shown.values.tolist())
            else:
                columns.append(Column(f"column_{at + 1}", name, "state"))
                cells.append(shown.texts())
        return Table("first_rows", "The first rows", columns, list(zip(*cells, strict=True)))


def predict_table(model: Model, table: DataTable, rows: Ints | None = None) -> Prediction:
    rows = np.arange(len(table)) if rows is None else rows
    aligned = model.aligned(table)
    found = model.predict(aligned, rows)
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


def _weights(recipe: Recipe, table: DataTable) -> Floats:
    """The column that weighted the training rows weights these too, if they have it."""
    name = recipe.weight or recipe.sampling_weight
    found = table.lookup(name) if name and not table.declared else None
    complete = found and not table.columns[found].numbers.missing.any()
    return weights_of(table, Recipe(weight=found if complete else None))


def _for_spreadsheets(column: TableColumn) -> tuple[np.ndarray, np.ndarray]:
    words = column.words
    labels = words.labels if isinstance(column, Numbers) else map(inert, words.labels)
    return np.array([*labels, ""], object), words.codes
