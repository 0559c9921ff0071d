"""From a Study to a Dataset, and on to a Model. Whatever is learned from cases is learned here."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from engine.analyses.fit.options import FitOptions
from engine.analyses.fit.plan import read_outcome
from engine.analyses.oda.supervised import learned_recipe
from engine.analyses.predicting.model import Base, Model
from engine.analyses.predicting.options import Procedure
from engine.analyses.registry import ANALYSES
from engine.data.conditions.evaluate import columns_in
from engine.data.dataset import Dataset
from engine.data.preparing.coding import Origin, code_study
from engine.data.preparing.formulas import formulas_for, sources
from engine.data.preparing.roles import bases_in_order, in_base
from engine.data.preparing.study import Study, make_study
from engine.data.recipe import BaseModel, Recipe
from engine.data.tables.replay import as_read
from engine.data.tables.table import table_of
from engine.errors import OccamError, OptionError


def dataset_of(study: Study) -> Dataset:
    """Base models run first, each fitted to those training cases that have its outcome."""
    predicted, bases = study.recipe.predicted, dict[str, Base]()
    for name in _bases_needed(study.recipe):
        asked, table = predicted[name], study.table
        known = ~table.columns[str(asked.recipe.dv)].missing[study.training.rows]
        recipe = replace(
            asked.recipe,
            sampling_weight=study.recipe.sampling_weight,
            derive=study.recipe.derive,
            predicted=predicted,
        )
        own = replace(
            study,
            recipe=recipe,
            training=study.training.where(known),
            test=study.test.nobody,
            as_numbers=None,
        )
        try:
            if not known.any():
                raise OptionError("No training case has its outcome.")
            bases[name] = Base(learn(coded(own, bases), asked.analysis, asked.options), asked.state)
        except OccamError as error:
            raise in_base(name, error) from None
        column = bases[name].column(bases[name].model.predict(table, np.arange(len(table))))
        study = replace(study, table=table.with_columns({name: column}))
    return coded(study, bases)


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


def learn(data: Dataset, analysis: str, options: dict[str, Any]) -> Model:
    Procedure(analysis, options)  # which checks them
    outcome_of(data)
    data, origin = suited(data, analysis, options)
    dv, rule = outcome_of(data), ANALYSES[analysis].learn(data, options)
    deciding: dict[str, Any] = {name: options.get(name) for name in ("negative_state", "threshold")}
    outcome = read_outcome(data, dv, FitOptions(**deciding), [])
    bases = {name: origin.bases[name] for name in rule.variables if name in origin.bases}
    return Model(
        rule=rule,
        outcome=origin.coders[data.variables[dv].name],
        sizes=np.bincount(data.training.codes[dv], data.training.weights).tolist(),
        coders={name: origin.coders[name] for name in rule.variables},
        bases=bases,
        positive=outcome.positive,
        threshold=outcome.threshold,
        analysis=analysis,
        options=options,
        recipe=_without_cases(origin.study),
    )


def as_base(model: Model, state: str | None) -> tuple[BaseModel, Recipe]:
    """How to fit the model again as a variable, and the formulas and predictions that it uses."""
    recipe, chooses = model.recipe, ANALYSES[model.analysis].chooses
    own = recipe.for_base(None if chooses else list(model.rule.variables) or None)
    return BaseModel(model.analysis, model.options, own, state), _with_needs(recipe, own)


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
    used = [name for each in recipes for name in each.variables]
    predicted = {name: base for name, base in whole.predicted.items() if name in needed}
    return Recipe(derive=formulas_for(used, whole.derive), predicted=predicted)


def _without_cases(study: Study) -> Recipe:
    """The recipe, less all that could single out a case: rows, and conditions on other columns."""
    recipe = study.recipe
    uses = _with_needs(recipe, recipe)
    used = recipe.variables

    bases = [base.recipe for base in uses.predicted.values()]
    names = [*used, *(name for base in bases for name in base.iv or ())]
    read = {name.casefold() for name in sources(names, uses.derive)}

    def harmless(condition: str) -> str:
        named = columns_in(condition, study.table) if condition.strip() else []
        return condition if set(named) <= set(used) else ""

    columns = {name for name in study.source.columns if name.casefold() in read}
    return replace(
        as_read(recipe, study.source, columns),
        derive=uses.derive,
        predicted={
            name: replace(base, recipe=replace(base.recipe, where=harmless(base.recipe.where)))
            for name, base in uses.predicted.items()
        },
        where=harmless(recipe.where),
        test_where=harmless(recipe.test_where),
        last_row=None,
        leave_out="",
        test_rows="",
    )
