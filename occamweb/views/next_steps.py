"""Jobs that follow from another in one click, on the same data."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseNotAllowed
from django.shortcuts import redirect
from django.views.decorators.http import require_GET, require_POST

from engine.analyses.follow_ups import FollowUp, ModelOffer
from engine.analyses.registry import ANALYSES
from engine.errors import OccamError, shorten
from jobs.models.job import ACTIVE, Job, State
from jobs.submitting import pair, store
from occamweb.checking import start_check
from occamweb.forms.base import AnalysisForm
from occamweb.forms.catalogue import FORMS
from occamweb.owners import own_job
from occamweb.preparing import add_prediction, stored_recipe
from occamweb.views.analyses import submit_or_show
from occamweb.views.downloads import start_file


@require_GET
def fit(request: HttpRequest, job_id: UUID, number: int) -> HttpResponse:
    """Fit one of a report's models. This is a link, so following it again gives the same job."""
    job = own_job(request, job_id)
    analysis, report = job.follow_ups.examiner, job.report()
    if not analysis or not report or not 1 <= number <= len(report.models):
        raise Http404
    options = {"models": report.models[number - 1], "searched_from": job.follow_ups.searched_from}
    options |= job.follow_ups.carried
    if job.analysis == analysis:  # a model one term away keeps the settings
        options = job.request["options"] | {"models": options["models"]}
    form = _form(request, job, analysis, options)
    if form.is_valid():
        asked = (form.reading(), form.options())
        for earlier in job.upload.jobs.filter(
            analysis=analysis, state__in=(*ACTIVE, State.FINISHED)
        ):
            if (earlier.request["reading"], earlier.request["options"]) == asked:
                return redirect("job", earlier.id)
    return submit_or_show(request, form)


@require_POST
def suggested(request: HttpRequest, job_id: UUID) -> HttpResponse:
    """Run a refused job again, with the setting that its error says would work."""
    job = own_job(request, job_id)
    if not job.error or job.error.get("suggestion") is None or job.analysis not in FORMS:
        raise Http404
    change = {job.error["option"]: job.error["suggestion"]}
    return submit_or_show(request, FORMS[job.analysis].repeating(request, job, change, job.recipe))


def follow(request: HttpRequest, job_id: UUID, key: str) -> HttpResponse:
    """Take one of the next steps that are stored with a report."""
    job = own_job(request, job_id)
    model, steps = job.follow_ups.model, {step.key: step for step in job.follow_ups.steps}
    if model:
        saving, shares = (
            steps["make/save-model"],
            {"shares": True} if "shares" in request.POST else {},
        )
        steps["make/predict"] = replace(
            saving, analysis="predict", options={**saving.options, **shares}
        )
    # Every unknown address under a job's comes here, so 404 goes before the check of the method.
    if key not in steps and not (model and key == "variable"):
        raise Http404
    if request.method != "POST":
        return HttpResponseNotAllowed(["POST"])
    try:
        if model and key == "variable":
            return _add_variable(request, job, model)
        return (_make_file if steps[key].how == "file" else _start)(request, job, steps[key])
    except OccamError as error:
        messages.error(request, error.cause)
        return redirect("job", job.id)


def _start(request: HttpRequest, job: Job, step: FollowUp) -> HttpResponse:
    """Run a step, or open its form once its recipe is the data's."""
    recipe = replace(job.recipe, **step.recipe).as_dict()
    # If the data has been prepared otherwise since, that stays, and the step is run at once.
    unchanged = stored_recipe(job.upload).as_dict() in (job.recipe.as_dict(), recipe)
    if step.how == "fill in" and unchanged and job.upload.replace_recipe(recipe):
        return redirect(FORMS[step.analysis].address(job.upload, step.options))
    form = _form(request, job, step.analysis, step.options)
    form.recipe = recipe
    return submit_or_show(request, form)


def _make_file(request: HttpRequest, job: Job, step: FollowUp) -> HttpResponse:
    """Start the job that makes predictions, a saved model, an export to R or prepared data."""
    upload, reading = job.upload, job.request["reading"]
    if step.recipe:
        reading = reading | {"recipe": replace(job.recipe, **step.recipe).as_dict()}
    if ANALYSES[step.analysis].takes_second_file and (cases := request.FILES.get("cases")):
        upload = pair(job.owner, upload, store(job.owner, cases))
    return start_file(request, job, upload, step.analysis, reading, dict(step.options))


def _add_variable(request: HttpRequest, job: Job, model: ModelOffer) -> HttpResponse:
    name, state = (
        shorten(" ".join(request.POST.get(k, "").split()), 100) for k in ("name", "state")
    )
    add_prediction(job, model, name, state or None)
    return redirect("job", start_check(job.upload).id)


def _form(
    request: HttpRequest, job: Job, analysis: str, options: Mapping[str, Any]
) -> AnalysisForm:
    """The analysis's form for the job's own data and recipe, with these options."""
    kind, function_values = FORMS[analysis], job.request["reading"].get("function_values")
    values = kind.values_for(options) | {"functionvalues": function_values}
    form = kind.with_defaults(request, job.upload, **values)
    form.recipe = job.recipe.as_dict()
    return form
