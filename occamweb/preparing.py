"""An upload's recipe: changing it, and telling which reports are stale."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from engine.analyses.follow_ups import ModelOffer
from engine.data.formulas import formulas_for, named_by_rows
from engine.data.recipe import NO_RECIPE, Recipe, StackedModel
from engine.data.roles import bases_in_order
from engine.errors import OccamError, OptionError, listing
from jobs.models import Job, Upload
from jobs.models.job import Purpose


class RecipeChangedError(OccamError):
    """A page would have overwritten a version of the recipe that it had not seen."""

    def __init__(self) -> None:
        super().__init__("The preparation has changed since this page was made. Nothing was saved.")


def stored_recipe(upload: Upload) -> Recipe:
    return Recipe.of(upload.recipe or {})


def store_recipe(upload: Upload, recipe: Recipe, seen: str | None = None) -> None:
    """Replace the recipe, unless it has changed since the version that a page has `seen`."""
    outdated = seen not in (None, str(upload.recipe_version))
    if outdated or not upload.replace_recipe(recipe.as_dict()):
        raise RecipeChangedError


def carry_recipe(old: Upload, new: Upload) -> None:
    """Give a corrected file its predecessor's recipe, less what goes by the numbers of rows."""
    if old.recipe and not new.recipe and old.is_table == new.is_table:
        by_number = ("leave_out", "test_rows", "header_row", "last_row")
        new.replace_recipe({name: x for name, x in old.recipe.items() if name not in by_number})


def has_present_recipe(job: Job) -> bool:
    return job.recipe.as_dict() == stored_recipe(job.upload.prepared).as_dict()


def store_answer(job: Job, settings: dict[str, Any]) -> None:
    """Add an answer to the data's recipe, but replace no setting that has changed since the job."""
    upload = job.upload.prepared
    then, now = job.recipe, stored_recipe(upload)
    safe = {
        option: value
        for option, value in settings.items()
        if getattr(now, option) in (getattr(then, option), getattr(NO_RECIPE, option))
        or (isinstance(value, list | dict) and option != "iv")
    }
    store_recipe(upload, now.answered(safe))


def add_prediction(job: Job, model: ModelOffer, name: str, state: str | None) -> None:
    """Add a model's prediction to the recipe, in place of any earlier one of that name."""
    if not name:
        raise OptionError("Give the new variable a name.")
    current, procedure = stored_recipe(job.upload), model.procedure
    columns = [each["name"] for each in (job.upload.summary or {}).get("variables", ())]
    if name.casefold() in map(str.casefold, [*columns, *current.derive]):
        raise OptionError(f'There is a column "{name}" already.')
    made = formulas_for([*model.abbreviations, *named_by_rows(job.recipe)], job.recipe.derive)
    if not made.items() <= current.derive.items() or _stale(
        job.recipe, current, model.abbreviations
    ):
        raise OptionError("This model's variables have changed since. Run it again first.")
    ivs = [each for each in model.abbreviations if each != model.outcome]
    if not ivs:
        raise OptionError("This model has no predictor, so its prediction is a constant.")
    own = replace(job.recipe, dv=model.outcome, abbreviations=model.abbreviations)
    base = StackedModel(procedure["analysis"], procedure["options"], own.for_base(ivs), state)
    predicted = {**current.predicted, name: base}
    bases_in_order(predicted)
    used = None if current.iv is None else list(dict.fromkeys([*current.iv, name]))
    store_recipe(job.upload, replace(current, predicted=predicted, iv=used))


def changes(job: Job) -> str:
    """How the data's recipe has changed since the job, if that could change its result."""
    if job.purpose == Purpose.FILE or job.request["reading"].get("item_list"):
        return ""
    if job.has_own_recipe:
        has_own = job.recipe.as_dict() and not has_present_recipe(job)
        return "This job brought a preparation of its own." if has_own else ""
    then, now = job.recipe, stored_recipe(job.upload.prepared)
    if stale := _stale(then, now, then.predicted if then.iv is None else then.iv):
        return f"This report is stale: the model behind {listing(stale)} has changed since."
    own_seed = job.analysis == "rules" and job.typed.get("seed") is not None

    def compared(recipe: Recipe) -> dict[str, Any]:
        """The recipe, less what is changed by saving a prediction or by the seed of Rules."""
        others, seed = now.predicted, then.seed if own_seed else recipe.seed
        ivs = None if recipe.iv is None else [name for name in recipe.iv if name not in others]
        bins = {name: text for name, text in recipe.bins.items() if name not in others}
        return replace(recipe, iv=ivs, bins=bins, predicted={}, seed=seed).as_dict()

    changed = compared(then) != compared(now)
    return "The data's preparation has changed since this job." if changed else ""


def _stale(then: Recipe, now: Recipe, variables: Iterable[str]) -> list[str]:
    """The predictions among these variables, or behind them, whose models have changed."""
    used = [name for name in variables if name in then.predicted]
    for name in used:
        behind = then.predicted[name].recipe.iv or ()
        used += [each for each in behind if each in then.predicted and each not in used]
    return [name for name in used if then.predicted[name] != now.predicted.get(name)]
