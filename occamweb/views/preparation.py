"""The preparation page. It is the page of a job that checks an upload's recipe."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_GET, require_POST, require_safe

from engine.analyses.registry import ANALYSES
from engine.data.recipe import Recipe
from engine.errors import DataError, OccamError
from jobs.models import Job, Upload
from jobs.models.job import Purpose
from jobs.models.upload import Kind
from jobs.submitting import pair, store
from occamweb.checking import cause_of, questions_of, start_check
from occamweb.forms.base import AnalysisForm
from occamweb.forms.catalogue import FORMS
from occamweb.forms.preparation import PreparationForm
from occamweb.owners import own_job, own_uploads
from occamweb.preparing import (
    RecipeChangedError,
    carry_recipe,
    has_present_recipe,
    store_recipe,
    stored_recipe,
)
from occamweb.views.analyses import show_form, status_of, submit_or_show
from occamweb.views.downloads import start_file


@require_GET
def start(request: HttpRequest, upload_id: UUID) -> HttpResponse:
    uploads = own_uploads(request).filter(kind__in=(Kind.FILE, Kind.JOINED))
    return _started(request, get_object_or_404(uploads, id=upload_id), None)


@require_GET
def before_rerun(request: HttpRequest, job_id: UUID) -> HttpResponse:
    """Open the preparation page, whose Continue then runs this job's form again."""
    job = own_job(request, job_id)
    if job.analysis not in FORMS:
        return _started(request, job.upload.prepared, None)
    unmailed = {"batchOutput": "", "emailSubject": ""}  # no form would show these
    typed = FORMS[job.analysis].values_of(job) | unmailed
    then = {"analysis": job.analysis, "typed": typed, "upload": str(job.upload_id)}
    return _started(request, job.upload.prepared, then)


@require_safe
def waiting_form(request: HttpRequest, job_id: UUID) -> HttpResponse:
    """The form that led to a preparation page, whose columns can now be picked."""
    job = own_check(request, job_id)
    if not (then := job.typed.get("then")):
        return redirect(FORMS["search"].address(job.upload))
    return show_form(request, _form_of(request, then))


@require_POST
def correct(request: HttpRequest, job_id: UUID) -> HttpResponse:
    """Take a corrected file in place of one that a check could not read, and keep all else."""
    job = own_job(request, job_id)
    if job.purpose not in (Purpose.PREPARATION, Purpose.ADVICE):
        raise Http404
    try:
        if not (file := request.FILES.get("data")):
            raise DataError("Choose the corrected file.")
        carry_recipe(job.upload, upload := store(job.owner, file))
        if job.purpose == Purpose.ADVICE:
            return redirect("dataset-advice", upload.id)
        if then := job.typed.get("then"):
            was = own_uploads(request).filter(id=then["upload"], kind=Kind.PAIR).first()
            whole = pair(job.owner, upload, was.parts[1]) if was else upload
            then = then | {"upload": str(whole.id)}
    except OccamError as error:
        messages.error(request, error.cause)
        return redirect("job", job.id)
    return _started(request, upload, then)


def _started(
    request: HttpRequest, upload: Upload, then: dict[str, Any] | None, page: int = 1
) -> HttpResponse:
    try:
        return redirect("job", start_check(upload, then, page).id)
    except OccamError as error:
        messages.error(request, error.cause)
        return redirect("datasets")


def own_check(request: HttpRequest, job_id: UUID) -> Job:
    """The ended job behind one of the requester's preparation pages. Any other is 404."""
    job = own_job(request, job_id)
    if job.purpose != Purpose.PREPARATION or job.active:
        raise Http404
    return job


def current(request: HttpRequest, job: Job) -> HttpResponse:
    """Show a check's page, or check again if the recipe has changed since, as after Back."""
    if has_present_recipe(job):
        return show(request, job, _form(job, page=request.GET.get("page")))
    return _started(request, job.upload, job.typed["then"], job.typed["page"])


def show(
    request: HttpRequest, job: Job, form: PreparationForm | None = None, status: int = 200
) -> HttpResponse:
    form, then = form or _form(job), job.typed.get("then") or {}
    problem = job.problem
    if problem and not problem.questions and not form.is_bound and problem.option in form.fields:
        form.show_error(str(problem.option), cause_of(problem))
    context = {
        "job": job,
        "preparation": form,
        "blocks": form.report.by_key if form.report else {},
        "error": job.error,
        "questions": questions_of(job),
        "cause": cause_of(problem),
        "unread": bool(problem and not form.report and not problem.option and not form.errors),
        "outdated": status == 409,
        "next": ANALYSES[then.get("analysis", "search")].title,
    }
    return render(request, "preparation/page.html", context, status=status)


@require_POST
def save(request: HttpRequest, job_id: UUID) -> HttpResponse:
    """Store the recipe, and go where the button says."""
    job = own_check(request, job_id)
    form = _form(job, request.POST, request.POST.get("page"))
    go, then = request.POST.get("go", ""), job.typed.get("then")
    if not form.is_valid():
        return show(request, job, form, 400)
    upload, recipe = job.upload, form.changed_recipe
    if (turned := form.page_asked_for(go)) and form.is_untouched and has_present_recipe(job):
        return redirect(reverse("job", args=[job.id], query={"page": turned}, fragment=form.anchor))
    # A page that is out of date shows the present version, and offers to replace it.
    harmless = has_present_recipe(job) or recipe.as_dict() == stored_recipe(upload).as_dict()
    try:
        store_recipe(upload, recipe, None if harmless else request.POST.get("replace", ""))
    except RecipeChangedError:
        upload.refresh_from_db()
        return show(request, job, form, 409)
    if not form.report or recipe.reading != job.recipe.reading:
        go = ""  # the columns may be others now
    try:
        if go == "on":
            return _go_on(request, job, then)
        if go == "settings" and then:
            return redirect("job-form", job.id)
        if go == "rows":
            return redirect("job-rows", job.id)
        if go == "convert":
            return start_file(request, job, upload, "convert", {"recipe": upload.recipe}, {})
        page = form.page_asked_for(go) or form.page.number
        return redirect("job", start_check(upload, then, page).id)
    except OccamError as error:
        form.add_error(None, error.cause)
        return show(request, job, form, status_of(error))


@require_POST
def restore(request: HttpRequest, job_id: UUID) -> HttpResponse:
    """Bring back an earlier version of the recipe, or the job's own; or start afresh."""
    job, version = own_job(request, job_id), request.POST.get("version", "job")
    upload, recipe = job.upload.prepared, job.recipe if version == "job" else Recipe()
    if version not in ("job", "none"):
        earlier = {str(each.version): each for each in upload.earlier_recipes.all()}
        if version not in earlier:
            raise Http404
        recipe = Recipe.of(earlier[version].recipe)
    try:
        store_recipe(upload, recipe, request.POST.get("seen", ""))
    except RecipeChangedError as error:
        messages.error(request, error.cause)
    else:
        if version == "job":
            messages.success(request, "The data is now prepared as it was for this report.")
    return redirect("job", job.id)  # a check's page starts again if it is out of date


def _form(job: Job, values: Any = None, page: str | None = None) -> PreparationForm:
    return PreparationForm(
        job.recipe, job.report(), page or job.typed.get("page", 1), values, questions_of(job)
    )


def _go_on(request: HttpRequest, job: Job, then: dict[str, Any] | None) -> HttpResponse:
    """Send the form that led to the preparation page, or else open Search."""
    if not then:
        return redirect(reverse("search", query={"upload": job.upload_id}))
    return submit_or_show(request, _form_of(request, then))


def _form_of(request: HttpRequest, then: dict[str, Any]) -> AnalysisForm:
    form = FORMS[then["analysis"]](request, then["typed"] | {"upload": then["upload"]})
    form.full_clean()
    return form
