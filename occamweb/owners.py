"""Who may see what: jobs and uploads belong to the browser that made them."""

from uuid import UUID, uuid4

from django.db.models import QuerySet
from django.http import HttpRequest
from django.shortcuts import get_object_or_404

from jobs.models import Job, Owner, Upload

_KEY = "owner"


def ensure_owner(request: HttpRequest) -> Owner:
    owner, _ = Owner.objects.get_or_create(id=request.session.get(_KEY) or uuid4())
    request.session[_KEY] = str(owner.id)  # which also renews the cookie
    return owner


def own_jobs(request: HttpRequest) -> QuerySet[Job]:
    return Job.objects.filter(owner=request.session.get(_KEY)).select_related("upload")


def own_uploads(request: HttpRequest) -> QuerySet[Upload]:
    return Upload.objects.filter(owner=request.session.get(_KEY))


def own_job(request: HttpRequest, job_id: UUID) -> Job:
    """To a stranger, a job doesn't exist."""
    return get_object_or_404(own_jobs(request), id=job_id)
