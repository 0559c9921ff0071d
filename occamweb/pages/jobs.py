"""A job's page, from the queue to its report, and the list of a browser's jobs."""

from typing import Any
from uuid import UUID

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe
from django_htmx.http import HttpResponseClientRefresh

from engine.analyses.registry import ANALYSES
from engine.report.blocks import Figure, Report, Table
from engine.report.view import TableView, parts
from jobs.models import Job
from occamweb.owners import own_job, own_jobs
from occamweb.pages.analyses import FORMS, show_form

ROWS_PER_PAGE = 100


@require_safe
@never_cache
def listing(request: HttpRequest) -> HttpResponse:
    page = Paginator(own_jobs(request), ROWS_PER_PAGE).get_page(request.GET.get("page"))
    return render(request, "jobs/list.html", {"page": page})


@require_safe
@never_cache
def detail(request: HttpRequest, job_id: UUID) -> HttpResponse:
    job = own_job(request, job_id)
    context: dict[str, Any] = {"job": job, "duration": _duration(job)}
    if job.active:
        return render(request, "jobs/running.html", context)
    if report := job.report():
        return render(request, "jobs/report.html", context | _report_context(request, job, report))
    if job.error:
        return show_form(request, FORMS[job.analysis].refilled(request, job))
    return render(request, "jobs/stopped.html", context)


@require_safe
@never_cache
def progress(request: HttpRequest, job_id: UUID) -> HttpResponse:
    job = own_job(request, job_id)
    if not job.active:
        return HttpResponseClientRefresh()
    return render(request, "jobs/progress.html", {"job": job, "duration": _duration(job)})


@require_POST
def stop(request: HttpRequest, job_id: UUID) -> HttpResponse:
    own_job(request, job_id).stop()
    return redirect("job", job_id)


@require_safe
@never_cache
def again(request: HttpRequest, job_id: UUID) -> HttpResponse:
    job = own_job(request, job_id)
    return show_form(request, FORMS[job.analysis].refilled(request, job))


def _report_context(request: HttpRequest, job: Job, report: Report) -> dict[str, Any]:
    def view(table: Table) -> TableView:
        asked: Any = request.GET if request.GET.get("table") == table.key else {}
        page = Paginator(table.rows, ROWS_PER_PAGE).get_page(asked.get("page")).number
        descending = asked.get("order") == "descending"
        return TableView(table, asked.get("sort", ""), descending, page, ROWS_PER_PAGE)

    def image(figure: Figure) -> str:
        return reverse("job-figure", args=[job.id, figure.key, "svg"])

    examined = report.models if ANALYSES[job.analysis].examined_by else []
    links = {name: reverse("job-fit", args=[job.id, n]) for n, name in enumerate(examined, 1)}
    download = request.GET.get("download")
    return {
        "report": report,
        "parts": parts(report, view, image, links),
        "unfolded": request.GET.get("table"),
        "download": download if download in ("csv", "zip") else None,
        "served": True,
    }


def _duration(job: Job) -> str:
    if not job.started:
        return ""
    seconds = ((job.ended or timezone.now()) - job.started).total_seconds()
    if seconds < 60:
        return f"{seconds:.{2 if job.ended and seconds < 10 else 0}f} s"
    hours, minutes = divmod(int(seconds // 60), 60)
    return f"{hours} h {minutes} min" if hours else f"{minutes} min {int(seconds % 60)} s"
