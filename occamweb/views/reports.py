"""A report as a page, for its owner or for whoever has its share link."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_safe

from engine.report.blocks import Report, TableBlock
from engine.report.differences import Side, differences
from engine.report.view import TableView, contents, parts
from jobs.models import Job, Upload
from occamweb.data_sets import version_labels
from occamweb.job_settings import settings_of
from occamweb.owners import own_jobs, visible_jobs
from occamweb.views.deleting import ticked_jobs, way_back

ROWS_PER_PAGE = 100


class LostFileError(Http404):
    cause = "This job's file is missing from the server, or damaged. Run the job again."


def readable_job(request: HttpRequest, job_id: UUID) -> Job:
    return get_object_or_404(visible_jobs(request), id=job_id)


def readable_report(
    request: HttpRequest, job_id: UUID | None = None, token: str = "", other_id: UUID | None = None
) -> tuple[Job, Report]:
    """A job and its report, by id; or by a share link's token, which gets the public copy.

    With another job's id too, the report is of what differs between the two.
    """
    if other_id:
        (job, first), (other, second) = (readable_report(request, x) for x in (job_id, other_id))
        return job, side_by_side((job, first), (other, second))
    if job_id:
        report = (job := readable_job(request, job_id)).report()
    else:
        job = get_object_or_404(Job.objects.exclude(share=""), share=token)
        report = job.public_report()
    if not report:
        raise LostFileError if job.has_report else Http404
    return job, report


def side_by_side(*both: tuple[Job, Report]) -> Report:
    labels = version_labels(
        Upload.objects.filter(owner=both[0][0].owner_id).select_related("first")
    )

    def side(job: Job, report: Report) -> Side:
        data = {"data": labels.get(job.upload_id, str(job.upload))}
        return Side(str(job), report, settings_of(job) | data)

    return differences(*(side(*each) for each in both))


@require_safe
def choose_two(request: HttpRequest) -> HttpResponse:
    """Go from two ticked jobs to their page, with the earlier one first."""
    ticked = own_jobs(request).filter(id__in=ticked_jobs(request)).order_by("created")
    if len(ticked) != 2 or not all(job.has_report for job in ticked):
        messages.error(request, "Tick two jobs that have reports, to set them side by side.")
        return redirect(way_back(request, reverse("jobs")))
    return redirect("side-by-side", *(job.id for job in ticked))


@require_safe
def beside(request: HttpRequest, job_id: UUID, other_id: UUID) -> HttpResponse:
    job, report = readable_report(request, job_id, other_id=other_id)
    sides = {"First": job, "Second": readable_job(request, other_id)}
    context = report_context(request, job, report, False) | {"sides": sides}
    return render(request, "jobs/beside.html", context)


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
    before, _, after = reverse("job-fit", args=[job.id, 0]).rpartition("0")  # one for each is slow
    links = {name: f"{before}{number}{after}" for number, name in enumerate(examined, 1)}
    download, files = request.GET.get("download"), {"csv": "report.csv", "zip": "report.zip"}
    files |= {"file": "file"} if owned and job.attachment else {}
    laid_out = parts(report, view, lambda f: f"{request.path}figures/{f.key}.svg", links)
    return {
        "report": report,
        "parts": laid_out,
        "contents": contents(laid_out),
        "unfolded": request.GET.get("table"),
        "download": files.get(download or ""),
        "served": request.path,
    }
