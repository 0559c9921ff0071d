"""The jobs that check an upload, whose pages are the preparation page and the advisor's."""

from collections.abc import Sequence
from typing import Any

from django.db.models import Q

from engine.data.recipe import Recipe
from engine.errors import OccamError, Question
from jobs.deletion import discard_jobs
from jobs.models import Job, Upload
from jobs.models.job import Purpose
from jobs.submitting import submit
from occamweb.preparing import has_present_recipe, store_recipe, stored_recipe

_CHECKS_KEPT = 30  # for the Back button, and other tabs


def start_check(
    upload: Upload, then: dict[str, Any] | None = None, page: int = 1, resent: bool = False
) -> Job:
    """Start the job whose page is the preparation page. `then` is the form that led to it.

    The page of a file that was `resent` says that it has a recipe already.
    """
    typed = {"then": then, "page": page, "resent": resent}
    return _check(upload, stored_recipe(upload), typed, Purpose.PREPARATION)


def start_advice(
    upload: Upload,
    recipe: Recipe | None = None,
    answers: dict[str, Any] | None = None,
    resent: bool = False,
) -> Job:
    """Start the job whose page has the advisor's questions or, once they are answered, its advice.

    Any `recipe` must be made from the upload's present one.
    """
    if not answers:  # the outcome is remembered, though a goal that has none leaves it out
        last = upload.jobs.filter(purpose=Purpose.ADVICE).first()
        answers = {"goal": "", "outcome": last.typed["outcome"] if last else ""}
    typed = answers | {"seen": upload.recipe_version, "resent": resent}
    return _check(upload, recipe or stored_recipe(upload), typed, Purpose.ADVICE)


def is_up_to_date(advice: Job) -> bool:
    """Whether the advisor's page has seen every version of the recipe but those that it made."""
    return advice.typed.get("seen") == advice.upload.recipe_version or has_present_recipe(advice)


def store_advice(advice: Job, recipe: Recipe) -> None:
    """Store the recipe that advice led to, and leave the advisor's other pages up to date."""
    upload, before = advice.upload, advice.upload.recipe_version
    store_recipe(upload, recipe)
    for job in upload.jobs.filter(Q(typed__seen=before) | Q(id=advice.id), purpose=Purpose.ADVICE):
        Job.objects.filter(id=job.id).update(typed=job.typed | {"seen": upload.recipe_version})


def _check(upload: Upload, recipe: Recipe, typed: dict[str, Any], purpose: Purpose) -> Job:
    reading = {"recipe": recipe.as_dict()}
    job = submit(upload, "check", reading, {"propose": True}, typed, purpose=purpose)
    old = upload.jobs.filter(purpose=purpose).values_list("id", flat=True)[_CHECKS_KEPT:]
    discard_jobs(Job.objects.filter(id__in=list(old)))
    return job


def questions_of(job: Job) -> Sequence[Question]:
    return job.problem.questions if job.problem else ()


def cause_of(problem: OccamError | None) -> str:
    if not problem:
        return ""
    return f"Line {problem.line}: {problem.cause}" if problem.line else problem.cause
