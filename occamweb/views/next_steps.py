"""Jobs that follow from another in one click, on the same data."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_POST

from engine.analyses.registry import examiner_of
from engine.data.dataset import MISSING
from engine.errors import OccamError, shorten
from jobs.models.job import Job, State
from jobs.submitting import pair, store, submit
from occamweb.checking import start_check
from occamweb.forms.averaging import AverageForm
from occamweb.forms.base import AnalysisForm
from occamweb.forms.catalogue import FORMS
from occamweb.forms.validate import ValidateForm
from occamweb.owners import own_job
from occamweb.preparing import add_prediction, stored_recipe, with_survivors
from occamweb.steps import Steps, steps_after
from occamweb.views.analyses import submit_or_show


@require_GET
@never_cache
def fit(request: HttpRequest, job_id: UUID, number: int) -> HttpResponse:
    """A link, so that it can open in a new tab. Following it again leads to the same job."""
    job = own_job(request, job_id)
    analysis, report = examiner_of(job.analysis, job.request["options"]), job.report()
    if not analysis or not report or not 1 <= number <= len(report.models):
        raise Http404
    form = FORMS[analysis].with_defaults(
        request,
        job.upload,
        model=report.models[number - 1],
        functionvalues=job.request["reading"].get("function_values"),
    )
    form.recipe = job.recipe.as_dict()
    if form.is_valid():
        asked = (form.reading(), form.options())
        useful = job.upload.jobs.filter(analysis=analysis).exclude(
            state__in=(State.STOPPED, State.FAILED)
        )
        for earlier in useful:
            if (earlier.request["reading"], earlier.request["options"]) == asked:
                return redirect("job", earlier.id)
    return submit_or_show(request, form)


@require_POST
def suggested(request: HttpRequest, job_id: UUID) -> HttpResponse:
    """Run a refused job again, with the setting that its error says would work."""
    job = own_job(request, job_id)
    if not job.error or job.error.get("suggestion") is None or job.analysis not in FORMS:
        raise Http404
    form = FORMS[job.analysis]
    change = form.values_for({job.error["option"]: job.error["suggestion"]})
    changed = form(request, job.typed | change | {"upload": job.upload_id})
    changed.recipe = job.recipe.as_dict()
    return submit_or_show(request, changed)


@require_POST
def validate(request: HttpRequest, job_id: UUID) -> HttpResponse:
    job, steps = _with_steps(request, job_id)
    if not steps.can_validate:
        raise Http404
    values = ValidateForm.values_for(steps.procedure)
    return _run_on_the_same_data(request, job, ValidateForm, values)


@require_POST
def survivors(request: HttpRequest, job_id: UUID) -> HttpResponse:
    job, steps = _with_steps(request, job_id)
    if not steps.survivors:
        raise Http404
    recipe, search, options = with_survivors(job, steps), FORMS["search"], {"models": "all"}
    same = (job.recipe.as_dict(), recipe.as_dict())
    if stored_recipe(job.upload).as_dict() in same and job.upload.replace_recipe(same[1]):
        return redirect(search.address(job.upload, options))
    # The data has been prepared otherwise since, and that stays.
    form = search.with_defaults(request, job.upload, **search.values_for(options))
    form.recipe = recipe.as_dict()
    return submit_or_show(request, form)


@require_POST
def average(request: HttpRequest, job_id: UUID, offer: str) -> HttpResponse:
    job, steps = _with_steps(request, job_id)
    if (options := steps.averages.get(offer)) is None:
        raise Http404
    return _run_on_the_same_data(request, job, AverageForm, AverageForm.values_for(options))


@require_POST
def make_file(request: HttpRequest, job_id: UUID, analysis: str) -> HttpResponse:
    """Predictions, the saved model, the export to R or the prepared data."""
    job, steps = _with_steps(request, job_id)
    if (options := steps.files.get(analysis)) is None:
        raise Http404
    upload, sent = job.upload, {"download": "file"} if analysis != "predict" else None
    reading = job.request["reading"]
    if MISSING in steps.states:  # as reported, whatever was the default at the time
        reading = reading | {"recipe": job.recipe.as_dict() | {"missing_outcome": "state"}}
    try:
        if analysis == "predict" and (cases := request.FILES.get("cases")):
            upload = pair(job.owner, upload, store(job.owner, cases))
        made = submit(upload, analysis, reading, options, {"from": str(job.id)})
    except OccamError as error:
        messages.error(request, error.cause)
        return redirect("job", job.id)
    return redirect(reverse("job", args=[made.id], query=sent))


@require_POST
def variable(request: HttpRequest, job_id: UUID) -> HttpResponse:
    """Add the model's prediction to the data's recipe."""
    job, steps = _with_steps(request, job_id)
    if "predict" not in steps.files:
        raise Http404
    name, state = (
        shorten(" ".join(request.POST.get(k, "").split()), 100) for k in ("name", "state")
    )
    try:
        add_prediction(job, steps, name, state or None)
        return redirect("job", start_check(job.upload).id)
    except OccamError as error:
        messages.error(request, error.cause)
        return redirect("job", job.id)


def _with_steps(request: HttpRequest, job_id: UUID) -> tuple[Job, Steps]:
    job = own_job(request, job_id)
    if not (report := job.report()):
        raise Http404
    return job, steps_after(job, report)


def _run_on_the_same_data(
    request: HttpRequest, job: Job, kind: type[AnalysisForm], values: dict[str, Any]
) -> HttpResponse:
    form = kind.with_defaults(request, job.upload, **values)
    form.recipe = job.recipe.as_dict()
    return submit_or_show(request, form)
