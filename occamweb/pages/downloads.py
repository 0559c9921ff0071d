"""A job's report and figures as files."""

from uuid import UUID

from django.http import Http404, HttpRequest, HttpResponse
from django.utils.http import content_disposition_header
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from engine.report.blocks import Plot
from engine.report.csv_format import FILE_ENCODING, to_csv
from engine.report.figures import draw
from engine.report.json_format import to_json
from occamweb.owners import own_job

_TYPES = {
    "csv": "text/csv; charset=utf-8",
    "json": "application/json",
    "svg": "image/svg+xml",
    "pdf": "application/pdf",
}


@require_safe
@never_cache
def report(request: HttpRequest, job_id: UUID, suffix: str) -> HttpResponse:
    job = own_job(request, job_id)
    found = job.report()
    if not found or suffix not in ("csv", "json"):
        raise Http404
    content = to_csv(found).encode(FILE_ENCODING) if suffix == "csv" else to_json(found).encode()
    return _attachment(content, job.upload.stem, suffix)


@require_safe
@never_cache
def figure(request: HttpRequest, job_id: UUID, key: str, suffix: str) -> HttpResponse:
    job = own_job(request, job_id)
    found = job.report()
    plot = next(iter(found.select([key])), None) if found else None
    if not isinstance(plot, Plot) or suffix not in ("svg", "pdf"):
        raise Http404
    content = draw(plot, "svg" if suffix == "svg" else "pdf")
    return _attachment(content, f"{job.upload.stem}-{key}", suffix)


def _attachment(content: bytes, stem: str, suffix: str) -> HttpResponse:
    disposition = content_disposition_header(True, f"{stem}.{suffix}") or ""
    return HttpResponse(content, _TYPES[suffix], headers={"Content-Disposition": disposition})
