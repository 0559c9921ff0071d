"""Data as the smoothed model takes it: numbers as they are, and gaps as states."""

from dataclasses import replace

import numpy as np

from engine.analyses.numbers import is_numeric, with_numbers
from engine.analyses.smooth.scales import fine_bins
from engine.analyses.smooth_options import SmoothOptions
from engine.data.binning import cuts_text
from engine.data.dataset import MISSING, outcome_of, refuse_several_outcomes
from engine.data.lookup import predictors_named
from engine.data.preparation import adjusted, recoded
from engine.data.recipe import DEFAULT_BINS
from engine.data.recipe_syntax import EVERY_NUMERIC, Bins
from engine.data.study import Study
from engine.errors import OptionError, TooLargeError
from engine.runtime import limits

OUTCOME_BINS = 32


def suited(study: Study, options: SmoothOptions) -> Study:
    """The Study with a mixed view, in which a measured outcome has fine bins."""
    if study.numbers is not None:
        return study
    refuse_several_outcomes(study.recipe.outcomes)
    if not study.recipe.dv:
        raise OptionError("Say which variable is the outcome to predict.", option="dv")
    study = adjusted(recoded(study))
    recipe, names = study.recipe, list(study.recipe.iv or ())
    if len(names) > limits.SMOOTHED_PREDICTORS:
        raise TooLargeError(
            f"There are {len(names):,} predictors, and the limit is "
            f"{limits.SMOOTHED_PREDICTORS:,}. Leave some out; a loopless Search can say which."
        )
    typed = [each for each in options.categorical if study.table.lookup(each) != recipe.dv]
    categorical = {*study.adjusted_group, *predictors_named(study, typed, "categorical")}
    numbers = [name for name in names if name not in categorical and is_numeric(study, name)]
    if recipe.gaps == "impute":
        recipe = replace(recipe, gaps="state")
    if _has_default_bins(study) and not _is_categorical(study, options):
        recipe = replace(recipe, bins={**recipe.bins, str(recipe.dv): _outcome_cuts(study)})
    return with_numbers(replace(study, recipe=recipe), numbers, names)


def is_quantity(study: Study, options: SmoothOptions) -> bool:
    """Whether the outcome's states are steps of a quantity, and not just classes."""
    states = study.view.variables[outcome_of(study.view)].states
    binned = study.recipe.dv in study.recipe.bins and not _is_categorical(study, options)
    return (binned or options.expected_dv) and len(states) > 2 and MISSING not in states


def _is_categorical(study: Study, options: SmoothOptions) -> bool:
    return study.recipe.dv in map(study.table.lookup, options.categorical)


def _has_default_bins(study: Study) -> bool:
    """Whether the outcome is in bins, and nobody chose them."""
    dv, asked = str(study.recipe.dv), study.asked.bins
    if dv not in study.recipe.bins or len(Bins.parse(study.recipe.bins[dv]).cuts) >= DEFAULT_BINS:
        return False
    own = (text for name, text in asked.items() if study.table.lookup(name) == dv)
    return next(own, asked.get(EVERY_NUMERIC, str(DEFAULT_BINS))) == str(DEFAULT_BINS)


def _outcome_cuts(study: Study) -> str:
    dv = str(study.recipe.dv)
    values = study.table.columns[dv].numbers.values[study.training.rows]
    if np.isnan(values).any():  # a missing outcome is then a class, beside the usual bins
        return study.recipe.bins[dv]
    cuts = fine_bins(values, study.weights(study.training), OUTCOME_BINS).cuts
    return cuts_text(cuts.tolist()) if len(cuts) >= DEFAULT_BINS else study.recipe.bins[dv]
