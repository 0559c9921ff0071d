"""From a Study to a Dataset, and on to a Pipeline: all that is learned from cases."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from engine.analyses.fit.options import FitOptions
from engine.analyses.fit.plan import read_outcome
from engine.analyses.oda.supervised import learned_recipe
from engine.analyses.procedure import Procedure
from engine.analyses.registry import ANALYSES
from engine.data.cases import Cases
from engine.data.dataset import Dataset
from engine.data.expressions.evaluate import rows_meeting
from engine.data.expressions.literals import private_literals, without_literals
from engine.data.formulas import formulas_for, named_by_rows, sources
from engine.data.recipe import Recipe, StackedModel
from engine.data.replay import as_read
from engine.data.roles import bases_in_order, in_base
from engine.data.splits import drawing_method, split_groups_notice
from engine.data.study import Study, make_study
from engine.data.table import column_names, table_of
from engine.data.views import Origin, code_study
from engine.errors import WITHHELD, OccamError, OptionError, shorten
from engine.prediction.pipeline import Base, Pipeline
from engine.prediction.predictor import Predictor


def dataset_of(study: Study) -> Dataset:
    """Base models run first, each fitted to those training cases that meet its own condition."""
    predicted, bases = study.recipe.predicted, dict[str, Base]()
    for name in _bases_needed(study.recipe):
        asked, table = predicted[name], study.table
        recipe = replace(
            asked.recipe,
            sampling_weight=study.recipe.sampling_weight,
            derive=study.recipe.derive,
            predicted=predicted,
        )
        try:
            own = replace(
                study,
                recipe=recipe,
                training=_cases_of_base(study, recipe),
                test=study.test.nobody,
                as_numbers=None,
            )
            bases[name] = Base(learn(coded(own, bases), asked.analysis, asked.options), asked.state)
        except OccamError as error:
            raise in_base(name, error) from None
        column = bases[name].column(bases[name].model.predict(table, np.arange(len(table))))
        study = replace(study, table=table.with_columns({name: column}))
    return coded(study, bases)


def _cases_of_base(study: Study, base: Recipe) -> Cases:
    table = study.table
    needed = [str(base.dv), *base.drop_missing]
    usable = ~np.logical_or.reduce([table.columns[name].missing for name in needed])
    if base.where.strip():
        usable &= rows_meeting(base.where, table, study.frequencies, "where")[0]
    if not (chosen := usable[study.training.rows]).any():
        raise OptionError("No training case has its outcome, and meets its condition.")
    return study.training.where(chosen)


def coded(study: Study, bases: Mapping[str, Base]) -> Dataset:
    return code_study(study, learned_recipe(study), bases)


def studied(data: Dataset) -> tuple[Dataset, Origin]:
    """A file in OCCAM's format is taken as a table, which leaves out rows with no outcome."""
    if data.origin:
        return data, data.origin
    return studied(dataset_of(make_study(table_of(data), Recipe(seed=data.seed))))


def suited(data: Dataset, analysis: str, options: dict[str, Any]) -> tuple[Dataset, Origin]:
    """As the analysis learns from it. Suiting it again changes nothing."""
    return studied(ANALYSES[analysis].suit(studied(data)[0], options))


def outcome_of(data: Dataset) -> int:
    if data.dv is None:
        raise OptionError("Say which variable is the outcome to predict.", option="dv")
    return data.dv


def grouped_by(data: Dataset, column: str | None) -> Dataset:
    """The data with this column as its group, and so not a predictor. Its test set stays."""
    if not column:
        return data
    data, origin = studied(data)
    study, recipe = origin.study, origin.study.recipe
    if (group := study.table.find(column, "group")) == recipe.group:
        return data
    predictors = [name for name in recipe.iv or () if name != group]
    if group in (recipe.dv, recipe.weight, recipe.sampling_weight) or not predictors:
        cause = f"{shorten(group)} is the outcome, the weight or the only predictor."
        raise OptionError(cause, option="group")
    method = drawing_method(study) if recipe.draws_test_set else None
    split = [split_groups_notice(group)] if method else []
    regrouped = replace(
        study,
        recipe=replace(recipe, group=group, iv=predictors, test_method=method),
        notices=(*study.notices, *split),
    )
    return replace(dataset_of(regrouped), notices=(*data.notices, *split))


def learn(data: Dataset, analysis: str, options: dict[str, Any]) -> Pipeline:
    Procedure(analysis, options)  # which checks them
    outcome_of(data)
    data = suited(data, analysis, options)[0]
    return model_of(data, ANALYSES[analysis].learn(data, options), analysis, options)


def model_of(
    data: Dataset, predictor: Predictor, analysis: str, options: dict[str, Any]
) -> Pipeline:
    """The Pipeline of a rule that this analysis found in this very data."""
    dv, origin = outcome_of(data), studied(data)[1]
    # A file in OCCAM's format may order its states otherwise than its table does.
    coders = {
        name: replace(origin.coders[name], states=variable.states)
        for name, variable in zip(column_names(data), data.variables, strict=True)
    }
    deciding: dict[str, Any] = {name: options.get(name) for name in ("negative_state", "threshold")}
    outcome = read_outcome(data, dv, FitOptions(**deciding), [])
    recipe = _for_model(origin.study)
    rebinning = declared.rebinning if (declared := origin.study.source.declared) else {}
    bases = {name: origin.bases[name] for name in predictor.variables if name in origin.bases}
    needed = [
        *predictor.variables,
        str(recipe.dv),
        *(x for own in bases.values() for x in own.model.needs),
    ]
    read = set(map(origin.study.source.lookup, sources(needed, recipe.derive)))
    return Pipeline(
        predictor=predictor,
        outcome=list(coders.values())[dv],
        sizes=np.bincount(data.training.codes[dv], data.training.weights).tolist(),
        coders={name: coders[name] for name in predictor.variables},
        bases=bases,
        positive=outcome.positive,
        threshold=outcome.threshold,
        analysis=analysis,
        options=options,
        recipe=recipe,
        recipe_to_save=_fit_to_save(recipe, origin.study),
        rebinning={name: bins for name, bins in rebinning.items() if name in read},
        decimal_mark=origin.study.source.decimal_mark,
    )


def as_base(model: Pipeline, state: str | None) -> tuple[StackedModel, Recipe]:
    """How to fit the model again as a variable, and the formulas and predictions that it uses."""
    recipe, chooses = model.recipe, ANALYSES[model.analysis].chooses
    conditions = [recipe.where, *(base.recipe.where for base in recipe.predicted.values())]
    if any(WITHHELD in text for text in (*conditions, *recipe.derive.values())):
        raise OptionError(
            "This model's condition names cases, so its file doesn't have it, and it can't be "
            "fitted again. Choose its rows by another column, or use it without saving it.",
            option="predicted",
        )
    own = recipe.for_base(None if chooses else list(model.predictor.variables) or None)
    return StackedModel(model.analysis, model.options, own, state), _with_needs(recipe, own)


def _bases_needed(recipe: Recipe) -> list[str]:
    order, wanted = bases_in_order(recipe.predicted), set(recipe.iv or ())
    for name in reversed(order):
        if name in wanted:
            wanted.update(recipe.predicted[name].recipe.iv or ())
    return [name for name in order if name in wanted]


def _with_needs(whole: Recipe, own: Recipe) -> Recipe:
    """Just the formulas and predictions, of a whole recipe's, that some variables need."""
    needed = _bases_needed(replace(whole, iv=own.iv))
    recipes = [own, *(whole.predicted[name].recipe for name in needed)]
    used = [name for each in recipes for name in (*each.variables, *named_by_rows(each))]
    predicted = {name: base for name, base in whole.predicted.items() if name in needed}
    return Recipe(derive=formulas_for(used, whole.derive), predicted=predicted)


def _for_model(study: Study) -> Recipe:
    """The recipe, less its row numbers, and less what it says of columns that no model reads."""
    recipe = study.recipe
    uses = _with_needs(recipe, recipe)
    read = {name.casefold() for name in sources(_variables_of(uses, recipe), uses.derive)}
    columns = {name for name in study.source.columns if name.casefold() in read}
    return replace(
        as_read(recipe, study.source, columns),
        derive=uses.derive,
        predicted=uses.predicted,
        last_row=None,
        leave_out="",
        test_rows="",
        test_where="",
    )


def _variables_of(uses: Recipe, recipe: Recipe) -> list[str]:
    return [
        *recipe.variables,
        *(x for base in uses.predicted.values() for x in base.recipe.iv or ()),
    ]


def _fit_to_save(recipe: Recipe, study: Study) -> Recipe:
    """The recipe, less the literals by which its conditions could single out a case."""

    def withheld(text: str) -> str:
        if not text.strip():
            return text
        return without_literals(text, private_literals(text, study.is_private, thresholds=False))

    needed = formulas_for(_variables_of(recipe, recipe), recipe.derive)
    return replace(
        recipe,
        where=withheld(recipe.where),
        derive={name: needed.get(name) or withheld(text) for name, text in recipe.derive.items()},
        predicted={
            name: replace(base, recipe=replace(base.recipe, where=withheld(base.recipe.where)))
            for name, base in recipe.predicted.items()
        },
    )
