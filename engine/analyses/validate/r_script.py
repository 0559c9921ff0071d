"""A validation as data and a script for R."""

from collections.abc import Iterator, Sequence

import numpy as np

from engine.analyses.validate.folds import Tried
from engine.data.study import Study
from engine.errors import OptionError
from engine.lattice.states.model import free_components
from engine.prediction.log_linear import LogLinear
from engine.prediction.metrics import Performance
from engine.prediction.pipeline import Pipeline
from engine.report.export.r_data import RData, numbers_csv
from engine.report.export.r_script import Files, directed_fit, script
from engine.report.export.r_syntax import string, vector


def of_validation(study: Study, tried: Sequence[Tried], pooled: Performance) -> Files:
    """Fit each fold's model in R, and check the pooled losses."""
    if not isinstance(tried[0].model.predictor, LogLinear):
        raise OptionError(
            "Only a search's or a model's validation can be exported, though an average "
            "itself can.",
            option="export_r",
        )
    models, sizes = [each.model for each in tried], [len(each.determined) for each in tried]
    used = [name for model in models for name in model.predictor.variables]
    export = RData(study, used)
    lines = [*export.opening(), 'folds <- read.csv("folds.csv")', "losses <- 0"]
    for number, model in enumerate(models, 1):
        lines += ["", f"# Fold {number}: the cuts and the model that the other folds gave"]
        is_forward = tried[0].fold.earlier is not None
        lines += _fold(export, model, number, pooled.states, bool(study.imputation), is_forward)
    lines += ["", "losses <- losses / sum(folds$weight)"]
    for row, (kind, losses) in enumerate((("Model", pooled.model), ("Empty", pooled.empty)), 1):
        for column, (loss, value) in enumerate(losses._asdict().items(), 1):
            lines.append(f'check("{kind} {loss}", losses[{row}, {column}], {value!r}, 1e-4)')
    folds = {
        "fold": np.repeat(np.arange(1.0, len(tried) + 1), sizes),
        "row": np.concatenate([each.fold.cases.rows + 1.0 for each in tried]),
        "weight": np.concatenate([each.fold.cases.weights for each in tried]),
        "determined": np.concatenate([each.determined * 1.0 for each in tried]),
        "partial": np.concatenate([each.partial * 1.0 for each in tried]),
    }
    held_out = np.concatenate([each.scored.probabilities for each in tried])
    for at, column in enumerate(held_out.T, 1):
        folds[f"p{at}"] = np.where(folds["partial"], column, np.nan)
    files = {"analysis.R": script(lines), **export.files(), "folds.csv": numbers_csv(folds)}
    for number, model in enumerate(models if study.imputation else (), 1):
        files[f"imputed{number}.csv"] = _filled_counts(export, model)
    return files


def _filled_counts(export: RData, model: Pipeline) -> bytes:
    """The table to which a fold's model was fitted, once the other folds' gaps were filled."""
    assert isinstance(model.predictor, LogLinear), "only these are exported"
    names = (export.names[name] for name in (*model.coders, model.outcome.name))
    columns = dict(zip(names, model.predictor.cells + 1.0, strict=True))
    return numbers_csv(columns | {".weight": model.predictor.counts})


def _fold(
    export: RData, model: Pipeline, number: int, states: Sequence[str], imputed: bool, forward: bool
) -> Iterator[str]:
    assert isinstance(model.predictor, LogLinear), "only these are exported"
    coders = [*model.coders.values(), model.outcome]
    parts = free_components(frozenset(model.predictor.components))
    yield f"x <- {export.coded(coders, model.bases)}"
    yield f"fold <- folds[folds$fold == {number}, ]"
    others = f"without(folds[folds$fold >= {number}, ])" if forward else "without(fold)"
    training = ("I(filled$.weight)", "filled") if imputed else (others, "x")
    if imputed:
        yield f'filled <- read.csv("imputed{number}.csv")'
        for coder in coders:
            column = f"filled${export.names[coder.name]}"
            yield f"{column} <- {vector(coder.states)}[{column}]"
    yield f"model <- {directed_fit(parts, coders, len(coders) - 1, export.names, *training)}"
    above = ""
    if model.threshold is not None and model.positive is not None:
        above = f", {string(model.outcome.states[model.positive])}, {float(model.threshold)!r}"
    if model.group_sizes:
        yield f"model <- standardised(model, {string(export.names[str(model.recipe.group)])})"
    every = ", ".join(map(string, states))
    yield f"losses <- losses + score(model, x, fold, states = c({every}){above})"
