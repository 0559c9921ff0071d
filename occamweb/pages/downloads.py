"""A job's report, figures and tables as files."""

from uuid import UUID

from django.http import Http404, HttpRequest, HttpResponse
from django.utils.http import content_disposition_header
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from engine.report.csv_format import FILE_ENCODING, to_csv
from engine.report.figures.drawing import draw
from engine.report.json_format import to_json
from engine.report.zip_format import download_name, table_bytes, to_zip
from occamweb.owners import own_job

_TYPES = {
    "csv": "text/csv; charset=utf-8",
    "json": "application/json",
    "zip": "application/zip",
    "svg": "image/svg+xml",
    "pdf": "application/pdf",
}


@require_safe
@never_cache
def report(request: HttpRequest, job_id: UUID, suffix: str) -> HttpResponse:
    job = own_job(request, job_id)
    found = job.report()
    if not found or suffix not in ("csv", "json", "zip"):
        raise Http404
    if suffix == "zip":
        return _attachment(to_zip(found, job.upload.stem), job.upload.stem, suffix)
    content = to_csv(found).encode(FILE_ENCODING) if suffix == "csv" else to_json(found).encode()
    return _attachment(content, job.upload.stem, suffix)


@require_safe
@never_cache
def figure(request: HttpRequest, job_id: UUID, key: str, suffix: str) -> HttpResponse:
    job = own_job(request, job_id)
    found = job.report()
    if not found or key not in found.figures or suffix not in ("svg", "pdf"):
        raise Http404
    content = draw(found.figures[key], "svg" if suffix == "svg" else "pdf")
    return _attachment(content, download_name(found.figures[key], job.upload.stem), suffix)


@require_safe
@never_cache
def table(request: HttpRequest, job_id: UUID, key: str) -> HttpResponse:
    job = own_job(request, job_id)
    found = job.report()
    if not found or key not in found.tables:
        raise Http404
    name = download_name(found.tables[key], job.upload.stem)
    return _attachment(table_bytes(found.tables[key]), name, "csv")


def _attachment(content: bytes, stem: str, suffix: str) -> HttpResponse:
    disposition = content_disposition_header(True, f"{stem}.{suffix}") or ""
    return HttpResponse(content, _TYPES[suffix], headers={"Content-Disposition": disposition})
