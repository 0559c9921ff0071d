"""How a cross-validation was made, for a methods paragraph."""

from engine.analyses.learners import LEARNERS
from engine.analyses.validate.result import Validation
from engine.analyses.validate.screening import is_rescreened
from engine.errors import shorten
from engine.report.blocks import Note
from engine.report.export.methods_text import CASE_LEFT_OUT, methods_note

_REDONE = {
    "model": "the search and its choice",
    "average": "the averaging",
    "smoothed model": "the choice and smoothing of the tables",
    "tree": "the tree's growth",
}
_FOLDED = {
    "stratified": "at random, stratified by the outcome",
    "random": "at random",
    "in-turn": "in turn",
    "forward": "of successive periods, each predicted from the earlier ones alone",
}


def validation_methods(result: Validation) -> Note:
    study, options, model = result.study, result.options, result.model.predictor.name
    recipe, held_out = result.study.recipe, result.held_out
    if (analysis := LEARNERS[options.analysis]).chooses:
        sentences = analysis.describe(study, analysis.options.of(options.options))
        sentences.append(f"That gave {model}.")
        redone = f"Any binning and pooling, and {_REDONE[analysis.gives]}, were"
    else:
        sentences = [f"The model {model} was fitted by maximum likelihood."]
        redone = "The model was held fixed; its fit and any binning and pooling were"
    if is_rescreened(study, options):
        redone = f"The screening of predictors, a{redone[1:]}"
    of_ra = result.study.numbers is None
    folded = _FOLDED.get(result.method, f"by {shorten(str(recipe.group))}")
    auc = "" if held_out.auc is None else f", and the AUC within folds was {held_out.auc:.3f}"
    sentences += [
        f"For cross-validation, cases were assigned to {len(result.folds):,} folds {folded} (seed "
        f"{options.seed_in(recipe)}). {redone} repeated without each fold.",
        f"Over all held-out cases the Brier score (Brier 1950) was {held_out.model.brier:.4f}, "
        f"against {held_out.empty.brier:.4f} with no predictor, a gain of "
        f"{held_out.gain.brier:z.3f}{auc}.",
    ]
    if errors := held_out.errors:
        mae, rmse = errors[0]
        sentences.append(f"The expected value had an MAE of {mae:.4g} and an RMSE of {rmse:.4g}.")
    if (p_value := result.p_value) is not None:
        sentences.append(
            f"Repeating this for {len(result.shuffled_gains):,} permutations of the outcome gave "
            f"p = {p_value:.3g}."
        )
    if result.test:
        sentences.append(f"On the test set the gain was {result.test.gain.brier:z.3f}.")
    missing = "" if of_ra or analysis.gives == "smoothed model" else CASE_LEFT_OUT
    return methods_note(sentences, study, of_ra=of_ra, missing=missing)
