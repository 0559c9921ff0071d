"""A job's report, figures and tables as files. `job` has its id, or the token of its share link."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import FileResponse, Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_safe

from engine.report.blocks import Report
from engine.report.csv_format import FILE_ENCODING, to_csv
from engine.report.docx_format import to_docx
from engine.report.figures.drawing import draw
from engine.report.json_format import to_json
from engine.report.zip_format import download_name, file_stem, table_bytes, to_zip
from jobs.models import Job, Upload
from jobs.models.job import Purpose
from jobs.storage import stored_size
from jobs.submitting import submit
from occamweb.owners import once_of, own_job
from occamweb.views.reports import LostFileError, readable_report

_TYPES = {
    "csv": "text/csv; charset=utf-8",
    "json": "application/json",
    "zip": "application/zip",
    "docx": "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
    "svg": "image/svg+xml",
    "pdf": "application/pdf",
}


@require_safe
def report(request: HttpRequest, suffix: str, **job: Any) -> HttpResponse:
    return report_file(*readable_report(request, **job), suffix)


def report_file(job: Job, found: Report, suffix: str) -> HttpResponse:
    if suffix not in ("csv", "json", "zip", "docx"):
        raise Http404
    with _drawing(job):
        if suffix == "docx":
            return attachment(to_docx(found), job.upload.stem, suffix)
        if suffix == "zip":
            return attachment(to_zip(found, job.upload.stem), job.upload.stem, suffix)
    content = to_csv(found).encode(FILE_ENCODING) if suffix == "csv" else to_json(found).encode()
    return attachment(content, job.upload.stem, suffix)


@require_safe
def figure(request: HttpRequest, key: str, suffix: str, **job: Any) -> HttpResponse:
    source, found = readable_report(request, **job)
    if key not in found.figures or suffix not in ("svg", "pdf"):
        raise Http404
    with _drawing(source):
        narrow = "narrow" in request.GET
        content = draw(found.figures[key], "svg" if suffix == "svg" else "pdf", narrow)
    response = attachment(content, download_name(found.figures[key], source.upload.stem), suffix)
    # Some browsers hold an image to its own policy, and an SVG's colours are inline styles.
    response["Content-Security-Policy"] = "default-src 'none'; style-src 'unsafe-inline'"
    return response


@contextmanager
def _drawing(job: Job) -> Iterator[None]:
    """An imported figure's parts may not fit each other, which is no fault of ours."""
    try:
        yield
    except Exception as error:
        if job.is_imported:
            raise LostFileError from error
        raise


@require_safe
def recipe(request: HttpRequest, job_id: UUID) -> HttpResponse:
    text = json.dumps(own_job(request, job_id).recipe.as_dict(), ensure_ascii=False, indent=1)
    return attachment(text.encode(), "recipe", "json")


@require_safe
def table(request: HttpRequest, key: str, **job: Any) -> HttpResponse:
    source, found = readable_report(request, **job)
    if key not in found.tables:
        raise Http404
    name = download_name(found.tables[key], source.upload.stem)
    return attachment(table_bytes(found.tables[key]), name, "csv")


@require_safe
def file(request: HttpRequest, job_id: UUID) -> HttpResponseBase:
    try:
        return attached_file(own_job(request, job_id))
    except LostFileError as error:
        messages.error(request, error.cause)
        return redirect("job", job_id)


def start_file(
    request: HttpRequest,
    job: Job,
    upload: Upload,
    analysis: str,
    reading: dict[str, Any],
    options: dict[str, Any],
) -> HttpResponse:
    """Follow a job with one that makes a file. Its page downloads any but predictions at once."""
    made = submit(
        upload,
        analysis,
        reading,
        options,
        {},
        purpose=Purpose.FILE,
        follows=job.id,
        once=once_of(request),
    )
    query = None if analysis == "predict" else {"download": "file"}
    return redirect(reverse("job", args=[made.id], query=query))


def attached_file(job: Job) -> HttpResponseBase:
    """The file that a job made. It may hold cases, so only the job's owner may get it."""
    if not job.attachment:
        raise Http404
    if not stored_size(job.attachment.name):
        raise LostFileError
    about = job.upload.second if job.analysis == "predict" and job.upload.kind == "pair" else None
    name = f"{file_stem((about or job.upload).stem)}-{job.attachment_name}"
    return FileResponse(job.attachment.open("rb"), as_attachment=True, filename=name)


def attachment(content: bytes, stem: str, suffix: str, content_type: str = "") -> HttpResponse:
    """A response that browsers save as a file."""
    disposition = content_disposition_header(True, f"{file_stem(stem)}.{suffix}") or ""
    headers = {"Content-Disposition": disposition}
    return HttpResponse(content, content_type or _TYPES[suffix], headers=headers)
