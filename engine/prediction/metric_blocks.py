"""The tables and figures that show a Performance."""

from collections.abc import Mapping

import numpy as np

from engine.errors import shorten
from engine.prediction.metrics import Measure, Performance, relative_gains
from engine.report.blocks import Column, Curve, Curves, TableBlock
from engine.report.tables import MOST_STATES_CROSSED, titled_table

_LOSSES = ("Error rate", "Brier score", "Log loss")

_POINTS = 400
_MOST_BINS_AS_CLASSES = 10
_SUMMARY = (
    Column("cases_of", "Cases of"),
    Column("cases", "Number", "number", ".8g"),
    Column("pct_correct", "% Correct", "number", ".2f", help="Cases whose state was predicted."),
    Column("brier_gain", "Brier gain", "number", ".4f", help=(
        "1 − loss/empty loss: 0 is no better than the empty model, and 1 is perfect."
    )),
    Column("ess", "ESS", "number", ".1f", help=(
        "Effect strength for sensitivity: the states' mean hit rate, from 0 for chance to 100."
    )),
    Column("auc", "AUC", "number", ".4f", help="The area under the ROC curve: 0.5 is chance."),
    Column("out_of_domain", "Out of domain", "number", ".8g", help=(
        "Cases with a missing value, an unknown state, an unseen combination or a number beyond "
        "the training range."
    )),
    Column("extrapolated", "From parameters", "number", ".8g", help=(
        "Cases of an unseen combination that the fitted parameters determine."
    )),
    Column("undetermined", "Undetermined", "number", ".8g", help=(
        "Cases of an unseen combination that got the outcome's training distribution."
    )),
    Column("partial", "From some predictors", "number", ".8g", help=(
        "Cases with a blank or unknown predictor, which were predicted from their others."
    )),
)  # fmt: skip


def summary_table(performances: Mapping[str, Performance]) -> TableBlock:
    rows = [
        (
            label,
            each.cases,
            100 * (1 - each.model.error_rate),
            each.gain.brier,
            each.ess,
            each.auc,
            *map(each.total, ("out_of_domain", "extrapolated", "undetermined", "partial")),
        )
        for label, each in performances.items()
    ]
    return titled_table("performance", "Performance", _SUMMARY, rows, sortable=False)


def loss_table(key: str, title: str, performance: Performance) -> TableBlock:
    columns = (
        Column("loss", "Loss"),
        Column("model", "Model", "number", ".5f", help="The mean over the cases. Less is better."),
        Column("empty", "Empty model", "number", ".5f", help="The same, using no predictor."),
        Column("gain", "Gain", "number", ".5f", help="1 − loss/empty loss. It can be negative."),
    )
    rows = list(zip(_LOSSES, performance.model, performance.empty, performance.gain, strict=True))
    if errors := performance.errors:
        rows += zip(("MAE", "RMSE"), *errors, relative_gains(np.array(errors)), strict=True)
    return titled_table(key, title, columns, rows, sortable=False)


def confusion_table(key: str, title: str, outcome: str, performance: Performance) -> TableBlock:
    if len(performance.states) > MOST_STATES_CROSSED or is_finely_binned(performance):
        return TableBlock(key, title, (), ())
    columns = [Column("true", shorten(outcome), "state")] + [
        Column(f"as_{at + 1}", state, "number", ".8g", group="" if at else "Predicted as")
        for at, state in enumerate(performance.states)
    ]
    columns.append(Column("pct_correct", "% Correct", "number", ".2f"))
    rows = [
        (performance.states[at], *row, 100 * row[at] / sum(row) if sum(row) else None)
        for at, row in enumerate(performance.confusion.tolist())
    ]
    return titled_table(key, title, columns, rows, sortable=False)


def calibration_blocks(outcome: str, performance: Performance) -> tuple[Curves, TableBlock]:
    event = (
        "each state"
        if performance.positive is None
        else shorten(performance.states[performance.positive])
    )
    predicted, observed, cases = (each.tolist() for each in performance.calibration)
    figure = Curves(
        "calibration",
        "Calibration",
        "Cases are grouped by their predicted probability. Points on the diagonal mean that the "
        "probabilities can be taken at their word.",
        "Predicted probability",
        "Observed share",
        [Curve(f"{shorten(outcome, 20)}: {shorten(event, 20)}", predicted, observed)],
        marked=True,
    )
    columns = (
        Column("predicted", "Predicted", "number", ".4f"),
        Column("observed", "Observed", "number", ".4f"),
        Column("cases", "Cases", "number", ".8g"),
    )
    rows = list(zip(predicted, observed, cases, strict=True))
    return figure, titled_table("calibration_points", "Calibration", columns, rows)


def roc_figure(performances: Mapping[str, Performance]) -> list[Curves]:
    curves = []
    for label, each in performances.items():
        if roc := each.roc:
            step = 1 + len(roc.sensitivities) // _POINTS
            xs = [*roc.false_positive_rates[::step].tolist(), 1.0]
            ys = [*roc.sensitivities[::step].tolist(), 1.0]
            curves.append(Curve(f"{label}: AUC {roc.area:.3f}", xs, ys))
    caption = "The farther above the diagonal, the better the probabilities rank the cases."
    figure = Curves("roc", "ROC curve", caption, "1 − specificity", "Sensitivity", curves)
    return [figure] if curves else []


def how_much_better(gain: float) -> str:
    return f"{gain:.1%} better" if gain >= 0.0005 else "no better"


def is_finely_binned(performance: Performance) -> bool:
    """Whether the outcome is a quantity in so many bins that hitting one is beside the point."""
    return bool(performance.errors) and len(performance.states) > _MOST_BINS_AS_CLASSES


def verdict(performance: Performance, measure: Measure | None = None) -> str:
    """The sentence after a headline: the accuracy, that of guessing, and any AUC."""
    if performance.errors and (measure == "RMSE" or is_finely_binned(performance)):
        model, mean = performance.errors
        return (
            f"Its expected value is off by {model.mae:.4g} on average (MAE), against "
            f"{mean.mae:.4g} for the mean. Its RMSE is {model.rmse:.4g}, against {mean.rmse:.4g}."
        )
    auc = "" if performance.auc is None else f", and the AUC is {performance.auc:.3f}"
    right, guessed = 1 - performance.model.error_rate, 1 - performance.empty.error_rate
    return (
        f"It gets {right:.1%} right, against {guessed:.1%} for always guessing the commonest "
        f"state{auc}."
    )
