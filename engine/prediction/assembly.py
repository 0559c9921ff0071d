"""Making a Pipeline of a Predictor, and of what its Study learned."""

import math
from dataclasses import replace

import numpy as np

from engine.data.binning import Coder
from engine.data.dataset import outcome_of
from engine.data.expressions.literals import private_literals, without_literals
from engine.data.formulas import formulas_for, named_by_rows, sources
from engine.data.recipe import Recipe
from engine.data.replay import as_read
from engine.data.roles import bases_in_order
from engine.data.study import Study
from engine.options import Options
from engine.prediction.joint import JointOutcomes
from engine.prediction.outcomes import Outcome, quantities, read_outcome
from engine.prediction.pipeline import Base, Pipeline
from engine.prediction.predictor import Predictor


def pipeline_of(study: Study, predictor: Predictor, analysis: str, options: Options) -> Pipeline:
    """The Pipeline of a predictor that this analysis found in this very Study."""
    data, coders, stated = study.view, study.coders, dict(vars(options))
    recipe = _for_model(study)
    rebinning = declared.rebinning if (declared := study.source.declared) else {}
    bases = {x: base for x in predictor.variables if isinstance(base := study.bases.get(x), Base)}
    of_bases = (name for base in bases.values() for name in base.model.needs)
    needed = [*predictor.variables, *recipe.every_outcome, *of_bases]
    read = set(map(study.source.lookup, sources(needed, recipe.derive)))

    def sizes(place: int) -> list[float]:
        return list(np.bincount(data.training.codes[place], data.training.weights).tolist())

    groups = [list(coders).index(x) for x in study.adjusted_group if x in predictor.variables]
    if isinstance(predictor, JointOutcomes):
        shape = [len(states) for states in predictor.outcomes.values()]
        codes = data.training.codes[list(map(list(coders).index, predictor.outcomes))]
        combinations = np.ravel_multi_index(tuple(codes), shape)
        counts = np.bincount(combinations, data.training.weights, math.prod(shape)).tolist()
        coder, outcome = (
            Coder(" × ".join(predictor.outcomes), "", predictor.combinations),
            Outcome(),
        )
    else:
        coder, counts = list(coders.values())[dv := outcome_of(data)], sizes(dv)
        outcome = read_outcome(data, dv, stated.get("negative_state"), stated.get("threshold"), [])
    return Pipeline(
        predictor=predictor,
        outcome=coder,
        sizes=counts,
        coders={name: coders[name] for name in predictor.variables},
        bases=bases,
        positive=outcome.positive,
        threshold=outcome.threshold,
        analysis=analysis,
        options=stated,
        recipe=recipe,
        recipe_to_save=_fit_to_save(recipe, study),
        rebinning={name: bins for name, bins in rebinning.items() if name in read},
        decimal_mark=study.source.decimal_mark,
        group_sizes=sizes(groups[0]) if groups else [],
        values=quantities(study, stated.get("expected_dv", False)) if recipe.dv else (),
    )


def bases_needed(recipe: Recipe) -> list[str]:
    """The predictions that the predictors are or depend on, each after those that it uses."""
    order, wanted = bases_in_order(recipe.predicted), set(recipe.iv or ())
    for name in reversed(order):
        if name in wanted:
            wanted.update(recipe.predicted[name].recipe.iv or ())
    return [name for name in order if name in wanted]


def with_needs(whole: Recipe, part: Recipe) -> Recipe:
    """A recipe of only those formulas and predictions, of a whole one, that a part needs."""
    needed = bases_needed(replace(whole, iv=part.iv))
    recipes = [part, *(whole.predicted[name].recipe for name in needed)]
    used = [name for each in recipes for name in (*each.variables, *named_by_rows(each))]
    predicted = {name: base for name, base in whole.predicted.items() if name in needed}
    return Recipe(derive=formulas_for(used, whole.derive), predicted=predicted)


def _for_model(study: Study) -> Recipe:
    """The recipe, less its row numbers, and less what it says of columns that no model reads."""
    recipe = study.recipe
    uses = with_needs(recipe, recipe)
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
    of_bases = (name for base in uses.predicted.values() for name in base.recipe.iv or ())
    return [*recipe.variables, *of_bases]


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
