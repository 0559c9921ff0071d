"""How well a directed model's rules do: on test data, and in confusion matrices."""

from typing import NamedTuple, Self

import numpy as np

from engine.analyses.fit.conditional import Conditional
from engine.analyses.fit.report.chapter import Chapter
from engine.data.dataset import Variable
from engine.report.blocks import Column, Grid, TableBlock, shown
from engine.report.prose import in_state
from engine.report.tables import Columns
from engine.runtime.arrays import Floats, Ints

_UNDEFINED = "undefined"


class _Confusion(NamedTuple):
    tn: float
    fp: float
    fn: float
    tp: float

    @classmethod
    def of(cls, rules: Ints, counts: Floats, negative: int) -> Self:
        """The binary confusion matrix. Predicting the wrong positive state is a true positive."""
        negatives, positives = counts[:, negative], np.delete(counts, negative, axis=1).sum(axis=1)
        no = rules == negative
        cells = (negatives[no], negatives[~no], positives[no], positives[~no])
        return cls(*(float(cell.sum()) for cell in cells))

    def statistics(self) -> dict[tuple[str, str], float | None]:
        """Each statistic by its name and definition. None where its denominator is 0."""
        tn, fp, fn, tp = self
        ratios = {
            ("%correct", "(TN + TP) / (AN + AP)"): (tn + tp, tn + fp + fn + tp),
            ("Sensitivity (aka Recall)", "TP / AP"): (tp, fn + tp),
            ("Specificity", "TN / AN"): (tn, tn + fp),
            ("Precision", "TP / RP"): (tp, fp + tp),
            ("Negative Predictive Value", "TN / RN"): (tn, tn + fn),
            ("F1 score", "2 TP / (2 TP + FP + FN)"): (2 * tp, 2 * tp + fp + fn),
        }
        return {key: part / whole if whole else None for key, (part, whole) in ratios.items()}


def add_test_summary(chapter: Chapter, table: Conditional, test: Floats) -> None:
    default, best = (
        float(100 * hits.sum() / test.sum())
        for hits in (test[:, table.default_rule], test.max(axis=1))
    )
    model = table.percent_correct(test)
    gain = 100 * (model - default) / (best - default) if best - default > 1e-9 else 0.0
    rows = (
        ("Independence Model rule", default, "always predicting the default state"),
        ("Model rule", model, "predicting by the model's rules"),
        ("Best possible", best, "by the rules that suit the test data best"),
        ("Improvement by model", gain, "of the way from the first to the third"),
    )
    title = "Performance on Test Data"
    lines = [[f"{label}:", shown(value, ".3f") + "%", meaning] for label, value, meaning in rows]
    chapter.add(Grid("test_lines", title, lines), page=False)
    columns = (
        Column("rule", "Correct"),
        Column("percent", "Percent", "number", ".3f"),
        Column("meaning", "Meaning"),
    )
    chapter.add(TableBlock("test_summary", title, columns, rows, sortable=False), sheet=False)


def add_confusion(chapter: Chapter, dv: Variable, table: Conditional, negative: int) -> None:
    blocks = {"Training": table.training, "Test": table.test}
    confusions = {
        rows: _Confusion.of(table.rules, c, negative) for rows, c in blocks.items() if c is not None
    }
    label = dv.states[negative]
    for rows, confusion in confusions.items():
        chapter.add(*_grids(rows, confusion, dv.abbreviation, label), page=False)

    no = in_state(dv.name, label)
    yes = (
        in_state(dv.name, dv.states[1 - negative])
        if dv.cardinality == len(dv.labels) == 2
        else f"{dv.name} ≠ {label}"
    )
    headings = (
        Column("data", "Data"),
        Column("actual", "Actual"),
        Column("predicted_negative", f"Predicted {no}", "number"),
        Column("predicted_positive", f"Predicted {yes}", "number"),
    )
    counts = []
    for rows, (tn, fp, fn, tp) in confusions.items():
        counts += [(rows, f"{no} (negative)", tn, fp), (rows, f"{yes} (positive)", fn, tp)]
    matrix = TableBlock("confusion", "Confusion matrix", headings, counts, sortable=False)
    chapter.add(matrix, _statistics_table(confusions), sheet=False)


def _statistics_table(confusions: dict[str, _Confusion]) -> TableBlock:
    names, definitions = zip(*confusions["Training"].statistics(), strict=True)
    columns = Columns()
    columns.add(Column("statistic", "Statistic"), names)
    for rows, confusion in confusions.items():
        column = Column(rows.lower(), rows, "number", ".3f", absent=_UNDEFINED)
        columns.add(column, confusion.statistics().values())
    columns.add(Column("definition", "Definition"), definitions)
    caption = (
        "All are fractions. T and F stand for true and false, A for actual, R for the rule's, and "
        "N and P for negative and positive."
    )
    title = "Classification statistics"
    return columns.table("classification", title, sortable=False, caption=caption)


def _grids(rows: str, confusion: _Confusion, dv: str, label: str) -> tuple[Grid, Grid]:
    def cells(**counts: float) -> list[str]:
        return [
            text for name, count in counts.items() for text in (f"{name}=", shown(count, ".3f"))
        ]

    tn, fp, fn, tp = confusion
    no, yes = f"{dv}={label}", f"{dv}=not{label}"
    matrix = [
        ["", "Actual", "|", "Rule"],
        ["", "", "|", no, "", yes],
        ["", no, "|", *cells(TN=tn, FP=fp, AN=tn + fp)],
        ["", yes, "|", *cells(FN=fn, TP=tp, AP=fn + tp)],
        ["", "", "|", *cells(RN=tn + fn, RP=fp + tp, **{"#correct": tn + tp})],
    ]
    statistics = [["", "Statistic", "Definition", "Value"]] + [
        ["", *key, shown(value, ".3f") or _UNDEFINED]
        for key, value in confusion.statistics().items()
    ]
    return (
        Grid(f"{rows.lower()}_matrix_lines", f"Confusion Matrix for Fit Rule ({rows})", matrix),
        Grid(f"{rows.lower()}_statistic_lines", "", statistics),
    )
