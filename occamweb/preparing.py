"""An upload's recipe: checking it in a job, changing it, and telling which reports are stale."""

from dataclasses import replace
from typing import Any

from engine.data.preparing.roles import bases_in_order
from engine.data.recipe import BaseModel, Recipe
from engine.errors import OptionError, listing
from jobs.erasing import erase_jobs
from jobs.models import Job, Upload
from jobs.submitting import submit
from occamweb.steps import Steps


def stored_recipe(upload: Upload) -> Recipe:
    return Recipe.of(upload.recipe or {})


def store_recipe(upload: Upload, recipe: Recipe) -> None:
    upload.recipe = recipe.as_dict()
    Upload.objects.filter(id=upload.id).update(recipe=upload.recipe)


def start_check(upload: Upload, then: dict[str, Any] | None = None, page: int = 1) -> Job:
    """The job whose page is the preparation page. `then` is the form that led to it.

    Until the columns have been given their roles, the job proposes them.
    """
    recipe = upload.recipe or {}
    reading, options = {"recipe": recipe}, {"propose": "iv" not in recipe}
    job = submit(upload, "check", reading, options, {"then": then, "page": page})
    erase_jobs(upload.jobs.filter(analysis="check").exclude(id=job.id))
    return job


def add_prediction(job: Job, steps: Steps, name: str, state: str | None) -> None:
    """Under a name that is in use, it replaces that variable's model."""
    if not name:
        raise OptionError("Give the new variable a name.")
    current, procedure = stored_recipe(job.upload), steps.procedure
    ivs = [each for each in steps.abbreviations if each != steps.outcome]
    if not ivs:
        raise OptionError("This model has no predictor, so its prediction is a constant.")
    own = replace(job.recipe, dv=steps.outcome, abbreviations=steps.abbreviations)
    base = BaseModel(procedure["analysis"], procedure["options"], own.for_base(ivs), state)
    predicted = {**current.predicted, name: base}
    bases_in_order(predicted)
    used = None if current.iv is None else list(dict.fromkeys([*current.iv, name]))
    store_recipe(job.upload, replace(current, predicted=predicted, iv=used))


def changes(job: Job) -> str:
    """How the data's recipe has changed since the job, if that could change its result."""
    if not job.typed or "from" in job.typed:  # it brought its own recipe
        return ""
    then, now = job.recipe, stored_recipe(job.upload.prepared)
    used = [name for name in then.predicted if then.iv is None or name in then.iv]
    for name in used:  # grows, to take in the predictions behind these
        used += [
            n for n in then.predicted[name].recipe.iv or () if n in then.predicted and n not in used
        ]
    if stale := [name for name in used if then.predicted[name] != now.predicted.get(name)]:
        return f"This report is stale: the model behind {listing(stale)} has changed since."

    def compared(recipe: Recipe) -> Recipe:
        """Less what saving a prediction, or a validation's own form, changes."""
        others = {*now.predicted, then.group, now.group}
        ivs = None if recipe.iv is None else [name for name in recipe.iv if name not in others]
        bins = {name: text for name, text in recipe.bins.items() if name not in others}
        return replace(recipe, iv=ivs, bins=bins, predicted={}, group=None, seed=0)

    changed = compared(then).as_dict() != compared(now).as_dict()
    return "The data's preparation has changed since this report." * changed
