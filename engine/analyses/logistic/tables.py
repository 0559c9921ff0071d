"""The tables of a logistic average."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from engine.analyses.logistic.design import Design
from engine.analyses.logistic.estimates import Estimate, Moments
from engine.analyses.logistic.result import LogisticAverage
from engine.analyses.logistic.stepwise import Path
from engine.analyses.posterior import blocks as shared
from engine.report.blocks import Column, TableBlock
from engine.report.tables import Columns

NOT_ESTIMABLE = "not estimable"
Value = float | str | None

_TERM = Column("term", "Term", "state")
_PROBNE0 = Column(
    "probne0", "probne0", "number", ".1f", "The probability, in percent, that it is in the model."
)
_DEVIANCE = Column("deviance", "Deviance", "number", ".4f", "−2 × the log-likelihood.")
_AIC = Column("aic", "AIC", "number", ".4f", "Deviance + 2 × coefficients. A step takes its least.")
_number = partial(Column, kind="number", number_format=".6g", page_format="#.4g")
_COEFFICIENT, _SE = _number("coefficient", "Coefficient"), _number("se", "SE")
_LARGEST_LOG = 700


def _term_columns(result: LogisticAverage) -> Columns:
    """Each term's name, and its predictor's probability of inclusion."""
    design, columns = result.design, Columns()
    percents = [result.inclusion[design.predictors[at].name] for at in design.owners[1:]]
    columns.add(_TERM, design.terms)
    columns.add(_PROBNE0, [100.0, *percents])  # every model has the intercept
    return columns


def coefficients(result: LogisticAverage) -> TableBlock:
    best, columns = result.models[: shared.BEST], _term_columns(result)
    means, deviations = _moments(result, result.overall)
    meaning = "The mean coefficient, taken as 0 in the models that lack it."
    columns.add(_number("ev", "EV", help=meaning), means)
    meaning = "Its standard deviation, with the doubt about the model included."
    columns.add(_number("sd", "SD", help=meaning), deviations)
    if complete := result.in_complete:
        for key, cells in zip(("EV", "SD"), _moments(complete, complete.overall), strict=True):
            group = "Complete cases only" if key == "EV" else ""
            columns.add(_number(f"complete_{key.lower()}", key, group=group), cells)
    for rank, model in enumerate(best, 1):
        group = "The best models" if rank == 1 else ""
        values = [_coefficient(model, term)[0] for term in range(len(means))]
        columns.add(_number(f"model_{rank}", f"Model {rank}", group=group), values)
    under = {
        "Predictors": [str(model.subset.bit_count()) for model in best],
        "BIC": [f"{result.bic(model):.4f}" for model in best],
        "postprob": [f"{each:.5f}" for each in result.probabilities[: len(best)]],
    }
    return columns.table(
        "coefficients",
        "Coefficients",
        headings="both",
        sortable=False,
        caption="Log odds for one unit, or against the baseline. A coefficient that changes along "
        "its row is confounded with what the models differ in.",
        footers=[(label, *[""] * (5 if complete else 3), *cells) for label, cells in under.items()],
    )


def predictors(result: LogisticAverage) -> TableBlock:
    columns = [
        Column("predictor", "Predictor", "state"),
        _PROBNE0,
        shared.SUPPORT,
        Column("prior", "Prior", "number", ".4g", "1 forces it in, and 0 bars it."),
        Column("baseline", "Baseline", "state", help="A number has none."),
        Column("stepwise", "Stepwise AIC", "state", hidden=not result.path),
        *([shared.COMPLETE] if result.in_complete else []),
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
            *([result.in_complete.inclusion[each.name]] if result.in_complete else []),
        )
        for at, each in enumerate(result.design.predictors)
    ]
    return TableBlock(
        "predictors", "Predictors", columns, rows, headings="both", caption=shared.CAVEAT
    )


def effects(result: LogisticAverage) -> TableBlock:
    columns, (means, deviations) = _term_columns(result), _moments(result, result.conditional)
    meaning = "The mean coefficient over the models that have it."
    columns.add(_number("ev", "Conditional EV", help=meaning), means)
    meaning = "Its standard deviation over them."
    columns.add(_number("sd", "Conditional SD", help=meaning), deviations)
    meaning = "exp(conditional EV): per unit, or to the baseline."
    ratios = [None, *map(_odds_ratio, means[1:])]  # the intercept has none
    columns.add(_number("odds_ratio", "Odds ratio", help=meaning), ratios)
    caption = "With a low probne0 these overstate the effect, since only its best showings count."
    return columns.table("effects", "Effects, if included", headings="both", caption=caption)


def models(result: LogisticAverage) -> TableBlock:
    design, kept, columns = result.design, result.models, Columns()
    subsets = [model.subset for model in kept]
    columns.add(shared.RANK, range(1, len(kept) + 1))
    columns.add(Column("model", "Predictors", "name"), map(design.name, subsets))
    counts = [subset.bit_count() for subset in subsets]
    columns.add(Column("count", "Number", "integer", help="Of predictors."), counts)
    columns.add_fields([_DEVIANCE], kept)
    meaning = "Deviance − (N − coefficients) × ln N. Less is better."
    columns.add(Column("bic", "BIC", "number", ".4f", meaning), map(result.bic, kept))
    shared.add_probabilities(columns, result.probabilities)
    separated = any(model.separation != "none" for model in kept)
    columns.add_fields([Column("separation", "Separation", "state", hidden=not separated)], kept)
    columns.add(Column("predictors", "Their names", hidden=True), map(design.names, subsets))
    return columns.table("models", "Models", headings="both")


def estimates(result: LogisticAverage) -> TableBlock:
    rows = [
        (rank, *row)
        for rank, model in enumerate(result.models, 1)
        for row in _terms(result.design, model)
    ]
    columns = (replace(shared.RANK, label="Model"), _TERM, _COEFFICIENT, _SE)
    return TableBlock("estimates", "Every model's coefficients", columns, rows, headings="both")


def stepwise(design: Design, path: Path, with_p: bool) -> list[TableBlock]:
    z = _number("z", "z", help="Coefficient/SE.")
    p = _number("p", "p", help="Two-sided, by Wald's test.")
    about_p = "These p-values ignore the selection, so they are too small."
    if not with_p:
        about_p = "It has no p-values, which would ignore the design or the imputation."
    final = TableBlock(
        "stepwise",
        "Stepwise AIC",
        (_TERM, _COEFFICIENT, _SE, z, p),
        [
            (term, b, se, *_wald(b, se if with_p else None))
            for term, b, se in _terms(design, path.final)
        ],
        headings="both",
        caption=f"AIC went from {_aic_before(path, 0):.4f} to {_aic_before(path, -1):.4f}. "
        f"{about_p} AIC tends to keep too much, and BIC too little.",
    )
    columns = (
        Column("step", "Step", "integer"),
        Column("change", "Change", "state"),
        Column("predictor", "Predictor", "state"),
        Column("df", "df", "integer", help="The predictor's coefficients."),
        _DEVIANCE,
        _AIC,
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


def _aic_before(path: Path, step: int) -> float:
    return next(move.aic for move in path.steps[step] if move.predictor is None)


def _coefficient(model: Estimate, term: int) -> tuple[Value, Value]:
    """A term's coefficient and standard error in one model, as cells."""
    if model.diverging[term]:
        return NOT_ESTIMABLE, NOT_ESTIMABLE
    if not model.present[term]:
        return None, None
    return float(model.values[term]), float(model.errors[term])


def _terms(design: Design, model: Estimate) -> Iterator[tuple[str, Value, Value]]:
    for at in np.flatnonzero(model.present).tolist():
        yield design.terms[at], *_coefficient(model, at)


def _moments(result: LogisticAverage, moments: Moments) -> list[list[Value]]:
    """The means and the deviations as cells, which are blank where no model has the term."""
    cells = np.array(moments).astype(object)
    cells[:, np.isnan(moments.means)] = None
    cells[:, np.isnan(result.overall.means)] = NOT_ESTIMABLE
    return list(cells.tolist())


def _odds_ratio(log: Value) -> Value:
    if not isinstance(log, float):
        return log
    return math.exp(log) if log < _LARGEST_LOG else "over 1e300"


def _wald(value: Value, error: Value) -> tuple[float | None, float | None]:
    if not (isinstance(value, float) and isinstance(error, float) and error):
        return None, None
    return value / error, math.erfc(abs(value / error) / math.sqrt(2))
