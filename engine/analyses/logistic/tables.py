"""The tables of a logistic average."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from engine.analyses.logistic.design import Design
from engine.analyses.logistic.estimates import Estimate, Moments
from engine.analyses.logistic.result import LogisticAverage
from engine.analyses.logistic.stepwise import Path
from engine.analyses.posterior import blocks as shared
from engine.report.blocks import Column, TableBlock

NOT_ESTIMABLE = "not estimable"
Value = float | str | None

_TERM = Column("term", "Term", "state")
_PROBNE0 = Column(
    "probne0", "probne0", "number", ".1f", "The probability, in percent, that it is in the model."
)
_DEVIANCE = Column("deviance", "Deviance", "number", ".4f", "−2 × the log-likelihood.")
_COEFFICIENT = Column("coefficient", "Coefficient", "number", ".6g", page_format="#.4g")
_SE = Column("se", "SE", "number", ".6g", page_format="#.4g")
_LARGEST_LOG = 700


def _number(key: str, label: str, explanation: str = "", group: str = "") -> Column:
    return Column(key, label, "number", ".6g", explanation, group=group, page_format="#.4g")


def coefficients(result: LogisticAverage) -> TableBlock:
    design, best = result.design, result.models[: shared.BEST]
    columns = [
        _TERM,
        _PROBNE0,
        _number("ev", "EV", "The mean coefficient, taken as 0 in the models that lack it."),
        _number("sd", "SD", "Its standard deviation, with the doubt about the model included."),
        *(
            _number(f"model_{rank}", f"Model {rank}", group="The best models" * (rank == 1))
            for rank in range(1, len(best) + 1)
        ),
    ]
    rows = [
        (
            term,
            _probne0(result, at),
            *_moments(result, result.overall, at),
            *(_own(model, at)[0] for model in best),
        )
        for at, term in enumerate(design.terms)
    ]
    under = {
        "Predictors": [str(model.subset.bit_count()) for model in best],
        "BIC": [f"{result.bic(model):.4f}" for model in best],
        "postprob": [f"{each:.5f}" for each in result.window.probabilities[: len(best)]],
    }
    return TableBlock(
        "coefficients",
        "Coefficients",
        columns,
        rows,
        headings="both",
        sortable=False,
        caption="Log odds for one unit, or against the baseline. A coefficient that changes along "
        "its row is confounded with what the models differ in.",
        footers=[(label, "", "", "", *cells) for label, cells in under.items()],
    )


def predictors(result: LogisticAverage) -> TableBlock:
    columns = [
        Column("predictor", "Predictor", "state"),
        _PROBNE0,
        shared.SUPPORT,
        Column("prior", "Prior", "number", ".4g", "1 forces it in, and 0 bars it."),
        Column("baseline", "Baseline", "state", help="A number has none."),
        Column("stepwise", "Stepwise AIC", "state", hidden=not result.path),
    ]
    rows = [
        (
            each.name,
            result.inclusion[each.name],
            {0.0: "barred", 1.0: "forced"}.get(each.prior)
            or shared.support(result.inclusion[each.name], result.found.complete),
            each.prior,
            each.states[each.baseline] if each.states else None,
            result.path and ("in" if result.path.final.subset >> at & 1 else "out"),
        )
        for at, each in enumerate(result.design.predictors)
    ]
    return TableBlock(
        "predictors", "Predictors", columns, rows, headings="both", caption=shared.CAVEAT
    )


def effects(result: LogisticAverage) -> TableBlock:
    columns = (
        _TERM,
        _PROBNE0,
        _number("ev", "Conditional EV", "The mean coefficient over the models that have it."),
        _number("sd", "Conditional SD", "Its standard deviation over them."),
        _number("odds_ratio", "Odds ratio", "exp(conditional EV): per unit, or to the baseline."),
    )
    rows = []
    for at, term in enumerate(result.design.terms):
        mean, deviation = _moments(result, result.conditional, at)
        ratio = _odds_ratio(mean) if at else None
        rows.append((term, _probne0(result, at), mean, deviation, ratio))
    caption = "With a low probne0 these overstate the effect, since only its best showings count."
    return TableBlock(
        "effects", "Effects, if included", columns, rows, headings="both", caption=caption
    )


def models(result: LogisticAverage) -> TableBlock:
    columns = (
        shared.RANK,
        Column("model", "Predictors", "name"),
        Column("count", "Number", "integer", help="Of predictors."),
        _DEVIANCE,
        Column(
            "bic", "BIC", "number", ".4f", "Deviance − (N − coefficients) × ln N. Less is better."
        ),
        shared.POSTPROB,
        shared.CUMULATIVE,
        Column(
            "separation",
            "Separation",
            "state",
            hidden=all(each.separation == "none" for each in result.models),
        ),
        Column("predictors", "Their names", hidden=True),
    )
    design, shares = result.design, result.window.probabilities
    weights = zip(result.models, shares.tolist(), np.cumsum(shares).tolist(), strict=True)
    rows = [
        (
            rank,
            design.name(model.subset),
            model.subset.bit_count(),
            model.deviance,
            result.bic(model),
            share,
            so_far,
            model.separation,
            design.names(model.subset),
        )
        for rank, (model, share, so_far) in enumerate(weights, 1)
    ]
    return TableBlock("models", "Models", columns, rows, headings="both")


def estimates(result: LogisticAverage) -> TableBlock:
    rows = [
        (rank, *row)
        for rank, model in enumerate(result.models, 1)
        for row in _terms(result.design, model)
    ]
    columns = (replace(shared.RANK, label="Model"), _TERM, _COEFFICIENT, _SE)
    return TableBlock("estimates", "Every model's coefficients", columns, rows, headings="both")


def stepwise(design: Design, path: Path) -> list[TableBlock]:
    tests = (_number("z", "z", "Coefficient/SE."), _number("p", "p", "Two-sided, by Wald's test."))
    final = TableBlock(
        "stepwise",
        "Stepwise AIC",
        (_TERM, _COEFFICIENT, _SE, *tests),
        [(term, b, se, *_wald(b, se)) for term, b, se in _terms(design, path.final)],
        headings="both",
        caption=f"AIC went from {_staying(path, 0):.4f} to {_staying(path, -1):.4f}. These "
        "p-values ignore the selection, so they are too small. AIC tends to keep too much, and "
        "BIC too little.",
    )
    columns = (
        Column("step", "Step", "integer"),
        Column("change", "Change", "state"),
        Column("predictor", "Predictor", "state"),
        Column("df", "df", "integer", help="The predictor's coefficients."),
        _DEVIANCE,
        Column(
            "aic", "AIC", "number", ".4f", "Deviance + 2 × coefficients. A step takes its least."
        ),
    )
    rows, taken = list[tuple[object, ...]](), []
    for number, moves in enumerate(path.steps, 1):
        taken.append(len(rows))
        for at, subset, deviance, aic in moves:
            change: tuple[object, ...] = ("stay", None, None)
            if at is not None:
                verb = "add" if subset >> at & 1 else "drop"
                change = (verb, design.predictors[at].name, design.widths[at])
            rows.append((number, *change, deviance, aic))
    return [final, TableBlock("steps", "Steps", columns, rows, taken, "both", sortable=False)]


def _staying(path: Path, step: int) -> float:
    return next(move.aic for move in path.steps[step] if move.predictor is None)


def _probne0(result: LogisticAverage, term: int) -> float:
    design = result.design
    return result.inclusion[design.predictors[design.owners[term]].name] if term else 100.0


def _own(model: Estimate, term: int) -> tuple[Value, Value]:
    if model.diverging[term]:
        return NOT_ESTIMABLE, NOT_ESTIMABLE
    if not model.present[term]:
        return None, None
    return float(model.values[term]), float(model.errors[term])


def _terms(design: Design, model: Estimate) -> Iterator[tuple[str, Value, Value]]:
    return ((design.terms[at], *_own(model, at)) for at in np.flatnonzero(model.present).tolist())


def _moments(result: LogisticAverage, moments: Moments, term: int) -> tuple[Value, Value]:
    if math.isnan(result.overall.means[term]):
        return NOT_ESTIMABLE, NOT_ESTIMABLE
    if math.isnan(moments.means[term]):
        return None, None
    return float(moments.means[term]), float(moments.deviations[term])


def _odds_ratio(log: Value) -> Value:
    if not isinstance(log, float):
        return log
    return math.exp(log) if log < _LARGEST_LOG else "over 1e300"


def _wald(value: Value, error: Value) -> tuple[float | None, float | None]:
    if not (isinstance(value, float) and isinstance(error, float) and error):
        return None, None
    return value / error, math.erfc(abs(value / error) / math.sqrt(2))
