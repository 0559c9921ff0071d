"""A table's rows, each with its prediction."""

import csv
import io
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.analyses.results import Attachment, Result
from engine.data.columns import Categorical, Numeric, TableColumn
from engine.data.table import Table, distinct_names
from engine.prediction.joint import JointOutcomes
from engine.prediction.metrics import Performance
from engine.prediction.pipeline import Pipeline, Predictions
from engine.report.csv_format import FILE_ENCODING, inert
from engine.runtime.arrays import Ints

ANY_ROWS = "Rows with an outcome"
_ROWS_AT_ONCE = 50_000


@dataclass(frozen=True, eq=False)
class Prediction(Result):
    """The predictions for some `rows` of a table, and `scores` for each kind of those rows."""

    model: Pipeline
    table: Table
    rows: Ints
    found: Predictions
    scores: Mapping[str, Performance]

    @property
    def scored(self) -> Performance | None:
        """The performance on the first kind of rows, which is the test set if there is one."""
        return next(iter(self.scores.values()), None)

    @cached_property
    def added(self) -> dict[str, TableColumn]:
        """The new columns, under names that the table doesn't have."""
        found, states = self.found, tuple(self.model.outcome.states)
        columns: dict[str, TableColumn] = {}
        if found.shifted:
            distributions = (found.probabilities, *found.shifted)
            for end, each in zip(("", "lowest_", "highest_"), distributions, strict=True):
                columns[f"{end}expected"] = Numeric(self.model.expected(each))
        if isinstance(joint := self.model.predictor, JointOutcomes):
            for name, own, risks in joint.margins(found.probabilities):
                columns[f"prediction_{name}"] = Categorical(
                    risks.argmax(axis=1).astype(np.int32), tuple(own)
                )
                columns |= {f"p_{name}_{x}": Numeric(risks[:, at]) for at, x in enumerate(own)}
        columns["prediction"] = Categorical(found.states.astype(np.int32), states)
        for at, state in enumerate(states):
            columns[f"p_{state}"] = Numeric(found.probabilities[:, at])
        for at, state in enumerate(states):
            for end, extreme in zip(("lowest", "highest"), found.extremes or (), strict=False):
                columns[f"{end}_p_{state}"] = Numeric(extreme[:, at])
        if found.stages is not None:
            columns["stage"] = Numeric(found.stages)
        for label, shares in (found.shares or {}).items():
            columns[f"share_{label}"] = Numeric(shares)
        columns["training_cases"] = Numeric(found.support)
        for key, flags in {"out_of_domain": found.out_of_domain, **found.flags}.items():
            columns[key] = Categorical(flags.astype(np.int32), ("FALSE", "TRUE"))
        names = distinct_names([*self.table.columns, *columns])[len(self.table.columns) :]
        return dict(zip(names, columns.values(), strict=True))

    def cases_csv(self) -> str:
        """Each row as it was, and then its prediction."""
        given = {name: column.take(self.rows) for name, column in self.table.columns.items()}
        if (declared := self.table.declared) and (declared.weights != 1).any():
            given[distinct_names([*given, "count"])[-1]] = Numeric(declared.weights[self.rows])
        text = io.StringIO()
        writer = csv.writer(text, lineterminator="\n")
        writer.writerow(map(inert, [*given, *self.added]))
        columns = [_for_spreadsheets(column) for column in (*given.values(), *self.added.values())]
        for start in range(0, len(self.rows), _ROWS_AT_ONCE):
            span = slice(start, start + _ROWS_AT_ONCE)
            writer.writerows(zip(*(cells[codes[span]] for cells, codes in columns), strict=True))
        return text.getvalue()

    def attachment(self) -> Attachment:
        return Attachment("predictions.csv", self.cases_csv().encode(FILE_ENCODING))


def _for_spreadsheets(column: TableColumn) -> tuple[np.ndarray, np.ndarray]:
    words = column.words
    labels = words.labels if isinstance(column, Numeric) else map(inert, words.labels)
    return np.array([*labels, ""], object), words.codes
