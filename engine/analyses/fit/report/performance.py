"""How well a directed model's rules do: on test data, and in confusion matrices."""

from engine.analyses.fit.conditional import BinaryConfusion, Conditional
from engine.analyses.fit.report.chapter import Chapter
from engine.data.dataset import Variable
from engine.report.blocks import Column, Grid, TableBlock, shown
from engine.report.prose import in_state
from engine.runtime.arrays import Floats

_STATISTICS = {
    "correct": ("%correct", "(TN + TP) / (AN + AP)"),
    "sensitivity": ("Sensitivity (aka Recall)", "TP / AP"),
    "specificity": ("Specificity", "TN / AN"),
    "precision": ("Precision", "TP / RP"),
    "negative_predictive_value": ("Negative Predictive Value", "TN / RN"),
    "f1": ("F1 score", "2 TP / (2 TP + FP + FN)"),
}
_UNDEFINED = "undefined"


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
    found = {rows: table.confusion(c, negative) for rows, c in blocks.items() if c is not None}
    label = dv.states[negative]
    for rows, confusion in found.items():
        chapter.add(*_grids(rows, confusion, dv.abbreviation, label), page=False)

    no = in_state(dv.name, label)
    yes = (
        in_state(dv.name, dv.states[1 - negative])
        if dv.cardinality == len(dv.labels) == 2
        else f"{dv.name} ≠ {label}"
    )
    matrix = TableBlock(
        "confusion",
        "Confusion matrix",
        (
            Column("data", "Data"),
            Column("actual", "Actual"),
            Column("predicted_negative", f"Predicted {no}", "number"),
            Column("predicted_positive", f"Predicted {yes}", "number"),
        ),
        [
            row
            for rows, (tn, fp, fn, tp) in found.items()
            for row in ((rows, f"{no} (negative)", tn, fp), (rows, f"{yes} (positive)", fn, tp))
        ],
        sortable=False,
    )
    statistics = TableBlock(
        "classification",
        "Classification statistics",
        (
            Column("statistic", "Statistic"),
            *(Column(rows.lower(), rows, "number", ".3f", absent=_UNDEFINED) for rows in found),
            Column("definition", "Definition"),
        ),
        [
            (name, *(each.statistics()[key] for each in found.values()), definition)
            for key, (name, definition) in _STATISTICS.items()
        ],
        sortable=False,
        caption="All are fractions. T and F stand for true and false, A for actual, R for the "
        "rule's, and N and P for negative and positive.",
    )
    chapter.add(matrix, statistics, sheet=False)


def _grids(rows: str, confusion: BinaryConfusion, dv: str, label: str) -> tuple[Grid, Grid]:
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
        ["", *_STATISTICS[key], shown(value, ".3f") or _UNDEFINED]
        for key, value in confusion.statistics().items()
    ]
    return (
        Grid(f"{rows.lower()}_matrix_lines", f"Confusion Matrix for Fit Rule ({rows})", matrix),
        Grid(f"{rows.lower()}_statistic_lines", "", statistics),
    )
