"""Jobs that follow from another in one click, on the same data."""

from uuid import UUID

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_POST

from engine.analyses.registry import ANALYSES
from jobs.models.job import State
from occamweb.owners import own_job
from occamweb.pages.analyses import FORMS, submit_or_show


@require_GET
@never_cache
def fit(request: HttpRequest, job_id: UUID, number: int) -> HttpResponse:
    """A link, so that it can open in a new tab. Following it again leads to the same job."""
    job = own_job(request, job_id)
    analysis, report = ANALYSES[job.analysis].examined_by, job.report()
    if not analysis or not report or not 1 <= number <= len(report.models):
        raise Http404
    form = FORMS[analysis].with_defaults(
        request,
        job.upload,
        model=report.models[number - 1],
        functionvalues=job.request["reading"].get("function_values"),
    )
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
    if not job.error or job.error.get("suggestion") is None:
        raise Http404
    form = FORMS[job.analysis]
    change = {form.field_of_option[job.error["option"]]: job.error["suggestion"]}
    return submit_or_show(request, form(request, job.typed | change | {"upload": job.upload_id}))
