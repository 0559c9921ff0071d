"""A table's rows, each with its prediction."""

import csv
import io
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.analyses.results import Attachment, Result
from engine.data.columns import Categorical, Numeric
from engine.data.columns import TableColumn as TableColumn
from engine.data.table import Table, distinct_names
from engine.prediction.metrics import Performance
from engine.prediction.pipeline import Pipeline, Predictions
from engine.report.csv_format import FILE_ENCODING, inert
from engine.runtime.arrays import Ints

ANY_ROWS = "Rows with an outcome"
_ROWS_AT_ONCE = 50_000


@dataclass(frozen=True, eq=False)
class Prediction(Result):
    """`rows` are those of the table that were predicted. `scores` has each kind of them apart."""

    model: Pipeline
    table: Table
    rows: Ints
    found: Predictions
    scores: Mapping[str, Performance]

    @property
    def scored(self) -> Performance | None:
        """Of the test set, if there is one."""
        return next(iter(self.scores.values()), None)

    @cached_property
    def added(self) -> dict[str, TableColumn]:
        """The new columns, under names that the table doesn't have."""
        found, states = self.found, tuple(self.model.outcome.states)
        flags = {"out_of_domain": found.out_of_domain, **found.flags}
        columns: dict[str, TableColumn] = {
            "prediction": Categorical(found.states.astype(np.int32), states),
            **{
                f"p_{state}": Numeric(found.probabilities[:, at]) for at, state in enumerate(states)
            },
            **{
                f"{end}_p_{state}": Numeric(own[:, at])
                for at, state in enumerate(states)
                for end, own in zip(("lowest", "highest"), found.extremes or (), strict=False)
            },
            **({} if found.stages is None else {"stage": Numeric(found.stages)}),
            "training_cases": Numeric(found.support),
            **{
                key: Categorical(each.astype(np.int32), ("FALSE", "TRUE"))
                for key, each in flags.items()
            },
        }
        names = distinct_names([*self.table.columns, *columns])[len(self.table.columns) :]
        return dict(zip(names, columns.values(), strict=True))

    def cases_csv(self) -> str:
        """Each row as it was, and then its prediction."""
        own = {name: column.take(self.rows) for name, column in self.table.columns.items()}
        if self.table.declared and (self.table.declared.weights != 1).any():
            own[distinct_names([*own, "count"])[-1]] = Numeric(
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


def _for_spreadsheets(column: TableColumn) -> tuple[np.ndarray, np.ndarray]:
    words = column.words
    labels = words.labels if isinstance(column, Numeric) else map(inert, words.labels)
    return np.array([*labels, ""], object), words.codes
