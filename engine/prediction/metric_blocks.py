"""The tables and figures that show a Performance."""

from collections.abc import Mapping

from engine.errors import shorten
from engine.prediction.metrics import Performance
from engine.report.blocks import Column, Curve, Curves, TableBlock

_LOSSES = ("Error rate", "Brier score", "Log loss")
_MOST_STATES_CROSSED = 50
_POINTS = 400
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
    return TableBlock("performance", "Performance", _SUMMARY, rows, headings="both", sortable=False)


def loss_table(key: str, title: str, found: Performance) -> TableBlock:
    columns = (
        Column("loss", "Loss"),
        Column("model", "Model", "number", ".5f", help="The mean over the cases. Less is better."),
        Column("empty", "Empty model", "number", ".5f", help="The same, using no predictor."),
        Column("gain", "Gain", "number", ".5f", help="1 − loss/empty loss. It can be negative."),
    )
    rows = list(zip(_LOSSES, found.model, found.empty, found.gain, strict=True))
    return TableBlock(key, title, columns, rows, headings="both", sortable=False)


def confusion_table(key: str, title: str, outcome: str, found: Performance) -> TableBlock:
    if len(found.states) > _MOST_STATES_CROSSED:
        return TableBlock(key, title, (), ())
    columns = [Column("true", shorten(outcome), "state")] + [
        Column(f"as_{at + 1}", state, "number", ".8g", group="" if at else "Predicted as")
        for at, state in enumerate(found.states)
    ]
    columns.append(Column("pct_correct", "% Correct", "number", ".2f"))
    rows = [
        (state, *row, 100 * row[at] / sum(row) if sum(row) else None)
        for at, (state, row) in enumerate(zip(found.states, found.confusion.tolist(), strict=True))
    ]
    return TableBlock(key, title, columns, rows, headings="both", sortable=False)


def calibration_blocks(outcome: str, found: Performance) -> tuple[Curves, TableBlock]:
    event = "each state" if found.positive is None else shorten(found.states[found.positive])
    predicted, observed, cases = (each.tolist() for each in found.calibration)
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
    return figure, TableBlock("calibration_points", "Calibration", columns, rows, headings="both")


def roc_figure(performances: Mapping[str, Performance]) -> list[Curves]:
    curves = []
    for label, each in performances.items():
        if roc := each.roc:
            step = 1 + len(roc.sensitivities) // _POINTS
            xs, ys = (
                [*a[::step].tolist(), 1.0] for a in (roc.false_positive_rates, roc.sensitivities)
            )
            curves.append(Curve(f"{label}: AUC {roc.area:.3f}", xs, ys))
    caption = "The farther above the diagonal, the better the probabilities rank the cases."
    figure = Curves("roc", "ROC curve", caption, "1 − specificity", "Sensitivity", curves)
    return [figure] if curves else []


def verdict(found: Performance) -> str:
    """The figures that follow a headline."""
    auc = "" if found.auc is None else f", and the AUC is {found.auc:.3f}"
    return (
        f"It gets {1 - found.model.error_rate:.1%} right, against {1 - found.empty.error_rate:.1%} "
        f"for always guessing the commonest state{auc}."
    )
