"""Predictions as a Report."""

import numpy as np

from engine.analyses.predict.result import ANY_ROWS, Prediction
from engine.data.columns import Numeric
from engine.errors import shorten
from engine.prediction.metric_blocks import (
    calibration_blocks,
    confusion_table,
    loss_table,
    summary_table,
    verdict,
)
from engine.prediction.pipeline import FLAGS
from engine.report.blocks import Block, Column, Folded, Note, Report, TableBlock
from engine.report.prose import quantity
from engine.report.tables import titled_table

_ROWS_SHOWN = 100


def prediction_report(result: Prediction) -> Report:
    """Report on the predictions. It can be shared, so it has none of the table's values."""
    outcome = result.model.outcome.name
    blocks: list[Block] = [
        Note("answer", _answer(result), "answer"),
        Note("notices", result.table.notices, "notice"),
        _states(result),
        _flags(result),
    ]
    if scored := result.scored:
        of_which = f": {next(iter(result.scores)).lower()}" if len(result.scores) > 1 else ""
        blocks += [
            summary_table(result.scores),
            loss_table("losses", f"Losses{of_which}", scored),
            confusion_table("confusion", f"Confusion table{of_which}", outcome, scored),
            calibration_blocks(outcome, scored)[0],
        ]
    keys = [block.key for block in blocks]
    sheet = [key for key in keys if key != "calibration"]
    page: list[str | Folded] = [*keys, Folded("The first rows", ["first_rows"])]
    title = f"Predictions for {result.table.name}"
    return Report("predict", title, [*blocks, _first_rows(result)], page, sheet)


def _answer(result: Prediction) -> list[str]:
    model, flagged = result.model, int(result.found.out_of_domain.sum())
    name = shorten(model.predictor.name, 200)
    outside = (
        f"Out of its domain, and flagged: {flagged:,}."
        if flagged
        else "No row is out of its domain."
    )
    lines = [
        f"{shorten(model.outcome.name)} was predicted for {quantity(len(result.rows), 'row')}.",
        f"The model is {name}, fitted to {sum(model.sizes):,.8g} cases. {outside}",
    ]
    if partial := int(result.found.partial.sum()):
        lines.append(f"Lacking a predictor, and predicted from their others: {partial:,}.")
    if undetermined := int((~result.found.determined).sum()):
        lines.append(
            f"The model can't place {undetermined:,} of them. Those get the outcome's overall "
            "distribution, which says nothing about the case."
        )
    for label, scored in result.scores.items():
        unknown_origin = " That is optimistic if the model was fitted to them."
        lines.append(
            f"{label}: the outcome is known for {scored.cases:,.8g} cases. "
            f"{verdict(scored)}{unknown_origin if label == ANY_ROWS else ''}"
        )
    return lines


def _states(result: Prediction) -> TableBlock:
    states = result.model.outcome.states
    counts = np.bincount(result.found.states, minlength=len(states)).tolist()
    columns = (
        Column("state", shorten(result.model.outcome.name), "state"),
        Column("rows", "Rows predicted", "integer"),
        Column("mean_probability", "Mean probability", "number", ".4f"),
    )
    rows = list(zip(states, counts, result.found.probabilities.mean(axis=0).tolist(), strict=True))
    return titled_table("states", "Predictions", columns, rows, sortable=False)


def _flags(result: Prediction) -> TableBlock:
    columns = (
        Column("flag", "Flag"),
        Column("rows", "Rows", "integer"),
        Column("meaning", "Meaning"),
    )
    counts = {key: int(each.sum()) for key, each in result.found.flags.items()}
    rows = [(key, count, FLAGS[key]) for key, count in counts.items() if count]
    return titled_table("flags", "Out of domain", columns, rows, sortable=False)


def _first_rows(result: Prediction) -> TableBlock:
    first = np.arange(min(len(result.rows), _ROWS_SHOWN))
    columns, cells = [Column("row", "Row", "integer")], [(result.rows[first] + 1).tolist()]
    for at, (name, column) in enumerate(list(result.added.items())[: -len(FLAGS)]):
        if result.found.shifted and name.startswith("p_"):
            continue  # one for each fine bin
        if isinstance(shown := column.take(first), Numeric):
            columns.append(Column(f"column_{at + 1}", name, "number", ".4g"))
            cells.append([None if np.isnan(each) else each for each in shown.values.tolist()])
        else:
            columns.append(Column(f"column_{at + 1}", name, "state"))
            cells.append(shown.texts())
    return TableBlock("first_rows", "The first rows", columns, list(zip(*cells, strict=True)))
