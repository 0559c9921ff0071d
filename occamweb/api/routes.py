"""The API's operations. Every analysis in the registry is served alike."""

import json
from typing import Any, Literal
from uuid import UUID

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db import IntegrityError
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404
from ninja import Field, File, NinjaAPI, Query, Schema, Status, UploadedFile, errors
from ninja.pagination import LimitOffsetPagination, paginate
from ninja.security import HttpBearer

from engine import __version__
from engine.analyses.registry import ANALYSES
from engine.data.recipe import Recipe
from engine.errors import OccamError, OptionError
from engine.options import Options, one_of
from engine.report.blocks import Report
from jobs import submitting
from jobs.deletion import erase_jobs, erase_upload
from jobs.models import Job, Owner, Token, Upload
from jobs.models.upload import Kind
from jobs.tasks import call_for_work
from occamweb.api.schemas import (
    AnalysisOut,
    JobFilters,
    JobIn,
    JobLabels,
    JobOut,
    Repetition,
    UploadOut,
)
from occamweb.archives.reading import imported
from occamweb.forms.log import LogForm
from occamweb.job_settings import run_of
from occamweb.owners import act_as_script, ensure_owner, own_job, own_jobs, own_uploads
from occamweb.views.analyses import status_of
from occamweb.views.data_sets import archive_response
from occamweb.views.downloads import attached_file, report_file
from occamweb.views.jobs import relabel
from occamweb.views.reports import LostFileError, side_by_side

Suffix = Literal["csv", "json", "zip", "docx"]
_NOT_WHOLE = (Kind.ROWS, Kind.DECLARATIONS)


class BearerToken(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> Owner | None:
        if owner := Token.owner_of(token):
            act_as_script(request, owner)
        return owner


class Pages(LimitOffsetPagination):
    class Input(Schema):
        limit: int = Field(100, ge=1, le=1000)
        offset: int = Field(0, ge=0, le=10**9)


api = NinjaAPI(
    title="occamweb",
    version=__version__,
    description="Make a token on the Account page. Upload a file, submit a job, poll it, and "
    "download its report. An error is an object with a `cause`.",
    openapi_extra={"info": {"contact": {"email": settings.CONTACT}}} if settings.CONTACT else {},
    auth=BearerToken(),
    urls_namespace="api",
)


@api.exception_handler(OccamError)
def _refused(request: HttpRequest, error: Any) -> HttpResponse:
    return api.create_response(request, error.as_dict(), status=status_of(error))


@api.exception_handler(errors.ValidationError)
def _invalid(request: HttpRequest, error: Any) -> HttpResponse:
    first = error.errors[0]
    names = [part for part in first["loc"] if isinstance(part, str)]
    return _refused(request, OptionError(f"{first['msg']}.", option=names[-1] if names else None))


@api.exception_handler(errors.HttpError)
def _rejected(request: HttpRequest, error: Any) -> HttpResponse:
    return api.create_response(request, {"cause": f"{error}."}, status=error.status_code)


@api.exception_handler(errors.AuthenticationError)
def _unknown(request: HttpRequest, error: Any) -> HttpResponse:
    cause = "Send a token from the Account page, as Authorization: Bearer TOKEN."
    return api.create_response(request, {"cause": cause}, status=401)


@api.exception_handler(LostFileError)
def _lost(request: HttpRequest, error: Any) -> HttpResponse:
    return api.create_response(request, {"cause": error.cause}, status=404)


@api.exception_handler(IntegrityError)  # the upload was deleted just now
@api.exception_handler(Http404)
def _not_found(request: HttpRequest, error: Any) -> HttpResponse:
    return api.create_response(request, {"cause": "You have nothing at this address."}, status=404)


@api.get("/analyses", response=list[AnalysisOut], auth=None)
def list_analyses(request: HttpRequest) -> list[dict[str, Any]]:
    return [
        {
            "name": name,
            "title": each.title,
            "options": each.options.json_schema(),
        }
        for name, each in ANALYSES.items()
    ]


@api.post("/uploads", response={201: UploadOut})
def upload_file(request: HttpRequest, file: File[UploadedFile]) -> Any:
    return Status(201, submitting.store(ensure_owner(request), file))


@api.get("/uploads", response=list[UploadOut])
@paginate(Pages)
def list_uploads(request: HttpRequest) -> Any:
    return own_uploads(request).exclude(kind__in=_NOT_WHOLE).select_related("owner")


@api.delete("/uploads/{uuid:upload_id}", response={204: None})
def delete_upload(request: HttpRequest, upload_id: UUID) -> None:
    """Delete the upload, with every job that was made from it."""
    erase_upload(_upload(request, upload_id))


@api.get("/uploads/{uuid:upload_id}/archive.zip")
def download_archive(request: HttpRequest, upload_id: UUID) -> HttpResponseBase:
    """Download the upload's data set: all files of its name, with their recipes and reports."""
    return archive_response(_upload(request, upload_id))


@api.post("/archives", response={201: UploadOut})
def import_archive(request: HttpRequest, file: File[UploadedFile]) -> Any:
    """Import a data set, and give its newest version."""
    return Status(201, imported(ensure_owner(request), file).upload)


@api.post("/jobs", response={201: JobOut})
def submit_job(request: HttpRequest, job: JobIn) -> Any:
    one_of("analysis", job.analysis, ANALYSES)
    analysis = ANALYSES[job.analysis]
    options = _checked(analysis.options, job.options, "options")
    upload, recipe = _upload(request, job.upload), _checked(Recipe, job.recipe, "recipe")
    if job.second_upload:
        second = _upload(request, job.second_upload)
        if not analysis.takes_second_file or Kind.PAIR in (upload.kind, second.kind):
            raise OptionError(
                "Only compare, predict and rules take a second file, after a plain one.",
                option="second_upload",
            )
        upload = submitting.pair(upload.owner, upload, second)
    if job.function_values and job.analysis == "compare":
        raise OptionError("Compare needs counts.", option="function_values")
    try:
        if job.email:
            validate_email(job.email)
    except ValidationError:
        raise OptionError("Must be an email address.", option="email") from None
    reading: dict[str, Any] = {"function_values": True} if job.function_values else {}
    reading |= {"item_list": True} if job.item_list else {}
    if recipe.get("iv") is not None:
        recipe = {"open_roles": True} | recipe
    reading |= {"recipe": recipe} if recipe else {}
    made = submitting.submit(upload, job.analysis, reading, options, {}, job.email, job.subject)
    if job.name:
        relabel(made, job.name, None)
    return Status(201, made)


@api.get("/jobs", response=list[JobOut])
@paginate(Pages)
def list_jobs(request: HttpRequest, filters: Query[JobFilters]) -> Any:
    """List your jobs. `q` has words to find in their names, answers and settings."""
    return LogForm(filters.dict()).chosen(own_jobs(request))


@api.get("/jobs/{uuid:job_id}", response=JobOut)
def get_job(request: HttpRequest, job_id: UUID) -> Job:
    return own_job(request, job_id)


@api.patch("/jobs/{uuid:job_id}", response=JobOut)
def label_job(request: HttpRequest, job_id: UUID, labels: JobLabels) -> Job:
    relabel(job := own_job(request, job_id), labels.name, labels.starred)
    return job


@api.get("/jobs/{uuid:job_id}/repeat", response=Repetition)
def repeat_job(request: HttpRequest, job_id: UUID) -> dict[str, Any]:
    """The command and the Python that repeat the job. They may need its recipe as recipe.json."""
    run = run_of(own_job(request, job_id))
    return {"command": run.command, "python": run.python, "recipe": run.recipe.as_dict()}


@api.get("/jobs/{uuid:job_id}/report.{suffix}")
def download_report(request: HttpRequest, job_id: UUID, suffix: Suffix) -> HttpResponse:
    return report_file(*_reported(request, job_id), suffix)


@api.get("/jobs/{uuid:job_id}/beside/{uuid:other_id}/report.{suffix}")
def download_differences(
    request: HttpRequest, job_id: UUID, other_id: UUID, suffix: Suffix
) -> HttpResponse:
    """A report of what differs between two, in their settings and their results."""
    first, second = _reported(request, job_id), _reported(request, other_id)
    return report_file(first[0], side_by_side(first, second), suffix)


def _reported(request: HttpRequest, job_id: UUID) -> tuple[Job, Report]:
    if not (job := own_job(request, job_id)).has_report:
        raise errors.HttpError(409, f"The job is {job.state}, and has no report")
    if not (report := job.report()):
        raise LostFileError
    job.upload.touch()
    return job, report


@api.get("/jobs/{uuid:job_id}/file")
def download_file(request: HttpRequest, job_id: UUID) -> HttpResponseBase:
    """Download the file that predict, convert, save-model or export made."""
    return attached_file(own_job(request, job_id))


@api.post("/jobs/{uuid:job_id}/kill", response=JobOut)
def kill_job(request: HttpRequest, job_id: UUID) -> Job:
    """Stop the job. What is finished is kept, as an incomplete report."""
    own_job(request, job_id).stop()
    call_for_work()
    return own_job(request, job_id)


@api.delete("/jobs/{uuid:job_id}", response={204: None})
def delete_job(request: HttpRequest, job_id: UUID) -> None:
    erase_jobs(Job.objects.filter(id=own_job(request, job_id).id))


def _upload(request: HttpRequest, upload_id: UUID) -> Upload:
    return get_object_or_404(own_uploads(request).exclude(kind__in=_NOT_WHOLE), id=upload_id)


def _checked(kind: type[Options], given: dict[str, Any], field: str) -> dict[str, Any]:
    for name in given:
        one_of(field, name, kind.fields())
    kind.of(given)
    if "\\u0000" in json.dumps(given):  # PostgreSQL can't store it
        raise OptionError("Must be text without a NUL.", option=field)
    return given
