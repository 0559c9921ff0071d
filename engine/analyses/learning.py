"""Learning from a Study's training cases: its fitted steps, and then a Pipeline."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from engine.analyses.learners import LEARNERS
from engine.analyses.oda.supervised import learned_recipe
from engine.data.cases import Cases
from engine.data.dataset import Dataset, outcome_of, refuse_several_outcomes
from engine.data.diagnostics import as_notices, findings
from engine.data.expressions.evaluate import rows_meeting
from engine.data.preparation import prepare, recoded
from engine.data.recipe import Recipe, StackedModel
from engine.data.roles import in_base
from engine.data.splits import drawing_method, split_groups_notice
from engine.data.study import Diagnose, FittedSteps, Study, no_notices
from engine.data.table import Table
from engine.errors import WITHHELD, OccamError, OptionError, shorten
from engine.imputation.filling import imputed
from engine.options import one_of
from engine.prediction.assembly import bases_needed, pipeline_of, with_needs
from engine.prediction.pipeline import Base, Pipeline
from engine.runtime.progress import unwatched


def diagnosed(data: Dataset) -> Iterable[str]:
    return as_notices(findings(data))


def prepared(table: Table, recipe: Recipe, diagnose: Diagnose = diagnosed) -> Study:
    """The Study that a recipe makes of a table, with any stacked models and supervised cuts."""
    return prepare(table, recipe, FittedSteps(_stacked, learned_recipe, imputed, diagnose))


def suited(study: Study, analysis: str, options: Mapping[str, Any]) -> Study:
    """The Study as this analysis learns from it. Suiting it again changes nothing."""
    learner = LEARNERS[analysis]
    return learner.suit(recoded(study), learner.options.of(options))


def learn(study: Study, analysis: str, options: Mapping[str, Any]) -> Pipeline:
    one_of("analysis", analysis, LEARNERS)
    if study.recipe.outcomes:
        joint: Pipeline = LEARNERS[analysis].run(study, options, unwatched).pipeline()
        return joint
    outcome_of(study.observed)
    study, checked = suited(study, analysis, options), LEARNERS[analysis].options.of(options)
    return pipeline_of(study, LEARNERS[analysis].learn(study, checked), analysis, checked)


def grouped_by(study: Study, column: str | None) -> Study:
    """The Study with this column as its folds' group, and no predictor. Its test set stays."""
    if not column:
        return study
    study = recoded(study)
    recipe = study.recipe
    if (group := study.table.find(column, "group")) == recipe.group:
        return study
    predictors = [name for name in recipe.iv or () if name != group]
    if group in (recipe.dv, recipe.weight, recipe.sampling_weight, recipe.strata) or not predictors:
        cause = f"{shorten(group)} is the outcome, the weight, the strata or the only predictor."
        raise OptionError(cause, option="group")
    method = drawing_method(study) if recipe.draws_test_set else None
    split = [split_groups_notice(group)] if method not in (None, "last") else []
    recipe = replace(recipe, group=group, iv=predictors, test_method=method)
    return _stacked(
        replace(study, recipe=recipe, notices=(*study.notices, *split), groups_are="folds")
    )


def as_base(model: Pipeline, state: str | None) -> tuple[StackedModel, Recipe]:
    """How to fit the model again as a variable, and the formulas and predictions that it uses."""
    recipe, chooses = model.recipe, LEARNERS[model.analysis].chooses
    refuse_several_outcomes(recipe.outcomes)
    conditions = [recipe.where, *(base.recipe.where for base in recipe.predicted.values())]
    if any(WITHHELD in text for text in (*conditions, *recipe.derive.values())):
        raise OptionError(
            "This model's condition names cases, so its file doesn't have it, and it can't be "
            "fitted again. Choose its rows by another column, or use it without saving it.",
            option="predicted",
        )
    own = recipe.for_base(None if chooses else list(model.predictor.variables) or None)
    return StackedModel(model.analysis, model.options, own, state), with_needs(recipe, own)


def _stacked(study: Study) -> Study:
    """Fit each base model to the training cases that meet its condition, and add its column."""
    predicted, study = study.recipe.predicted, replace(study, bases={})
    for name in bases_needed(study.recipe):
        asked = predicted[name]
        recipe = replace(
            asked.recipe,
            sampling_weight=study.recipe.sampling_weight,
            gaps=asked.recipe.gaps or study.recipe.gaps,
            derive=study.recipe.derive,
            predicted=predicted,
        )
        try:
            own = replace(
                study,
                asked=recipe,
                recipe=recipe,
                training=_cases_of_base(study, recipe),
                test=study.test.nobody,
                steps=study.steps._replace(diagnose=no_notices),
                numbers=None,
                groups_are=None,
                keeps_gaps=False,
            )
            base = Base(learn(own, asked.analysis, asked.options), asked.state)
        except OccamError as error:
            raise in_base(name, error) from None
        table = study.table.with_columns({name: base.values(study.table)})
        study = replace(study, table=table, bases={**study.bases, name: base})
    return study


def _cases_of_base(study: Study, base: Recipe) -> Cases:
    table = study.table
    needed = [str(base.dv), *base.drop_missing]
    needed += [x for x in base.iv or () if x in table.columns] if base.gaps == "complete" else []
    usable = ~np.logical_or.reduce([table.columns[name].missing for name in needed])
    if base.where.strip():
        usable &= rows_meeting(base.where, table, study.frequencies, "where")[0]
    if not (chosen := usable[study.training.rows]).any():
        raise OptionError("No training case has its outcome, and meets its condition.")
    return study.training.where(chosen)
