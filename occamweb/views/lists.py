"""Show Log and Manage Jobs."""

from typing import Any

from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from jobs.models import Job
from jobs.models.job import ACTIVE
from occamweb.data_sets import listed_jobs, version_labels
from occamweb.forms.account import SignInForm
from occamweb.forms.log import LogForm
from occamweb.owners import own_jobs, own_uploads, visible_jobs

PER_PAGE = 50


@require_safe
def log(request: HttpRequest) -> HttpResponse:
    form = SignInForm(label_suffix="")
    form.fields["email"].label = "Show Log for"
    context = list_context(request, listed_jobs(own_jobs(request)))
    return render(request, "jobs/log.html", context | {"sign_in": form})


def list_context(request: HttpRequest, jobs: QuerySet[Job]) -> dict[str, Any]:
    """What jobs/list.html needs, for those of these jobs that the address asks for."""
    form = LogForm(request.GET, label_suffix="")
    page = Paginator(form.chosen(jobs), PER_PAGE).get_page(request.GET.get("page"))
    labels = version_labels(own_uploads(request).defer("recipe", "summary"))
    lines = [(job, labels.get(job.upload_id, job.upload.title)) for job in page]
    return {"filters": form, "page": page, "lines": lines, "total": jobs.count()}


@require_safe
def manage(request: HttpRequest) -> HttpResponse:
    jobs = visible_jobs(request).filter(state__in=ACTIVE).order_by("-state", "created")
    page = Paginator(jobs, PER_PAGE).get_page(request.GET.get("page"))
    return render(request, "jobs/manage.html", {"page": page})
