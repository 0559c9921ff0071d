"""A report as a page, for its owner or for whoever has its share link."""

from typing import Any
from uuid import UUID

from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.views.decorators.http import require_safe

from engine.report.blocks import Report, TableBlock
from engine.report.view import TableView, parts
from jobs.models import Job
from occamweb.owners import visible_jobs

ROWS_PER_PAGE = 100


class LostFileError(Http404):
    cause = "This job's file is missing from the server, or damaged. Run the job again."


def readable_job(request: HttpRequest, job_id: UUID) -> Job:
    return get_object_or_404(visible_jobs(request), id=job_id)


def readable_report(
    request: HttpRequest, job_id: UUID | None = None, token: str = ""
) -> tuple[Job, Report]:
    """A job and its report, by id; or by a share link's token, which gets the public copy."""
    if job_id:
        report = (job := readable_job(request, job_id)).report()
    else:
        job = get_object_or_404(Job.objects.exclude(share=""), share=token)
        report = job.public_report()
    if not report:
        raise LostFileError if job.has_report else Http404
    return job, report


@require_safe
def shared(request: HttpRequest, token: str) -> HttpResponse:
    job, report = readable_report(request, token=token)
    response = render(request, "jobs/shared.html", report_context(request, job, report, False))
    response["X-Robots-Tag"] = "noindex"
    return response


def report_context(request: HttpRequest, job: Job, report: Report, owned: bool) -> dict[str, Any]:
    """What a report's template needs. The report's files are under the address of its page."""

    def view(table: TableBlock) -> TableView:
        asked: Any = request.GET if request.GET.get("table") == table.key else {}
        page = Paginator(table.rows, ROWS_PER_PAGE).get_page(asked.get("page")).number
        descending = asked.get("order") == "descending"
        return TableView(table, asked.get("sort", ""), descending, page, ROWS_PER_PAGE)

    examined = report.models if owned and job.follow_ups.examiner else []
    links = {name: reverse("job-fit", args=[job.id, n]) for n, name in enumerate(examined, 1)}
    download, files = request.GET.get("download"), {"csv": "report.csv", "zip": "report.zip"}
    files |= {"file": "file"} if owned and job.attachment else {}
    return {
        "report": report,
        "parts": parts(report, view, lambda f: f"{request.path}figures/{f.key}.svg", links),
        "unfolded": request.GET.get("table"),
        "download": files.get(download or ""),
        "served": request.path,
    }
