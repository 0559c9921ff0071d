"""Show Log, Manage Jobs, and the page of an owner's data."""

from uuid import UUID

from django.conf import settings
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods, require_safe

from jobs.deletion import erase_upload
from jobs.models.job import ACTIVE, Purpose
from jobs.quotas import stored_bytes
from occamweb.forms.account import SignInForm
from occamweb.forms.catalogue import FORMS
from occamweb.owners import current_owner, own_jobs, own_uploads, visible_jobs

_PER_PAGE = 50


@require_safe
def log(request: HttpRequest) -> HttpResponse:
    jobs = own_jobs(request).exclude(purpose__in=(Purpose.PREPARATION, Purpose.ADVICE))
    page = Paginator(jobs.select_related("upload__owner"), _PER_PAGE).get_page(
        request.GET.get("page")
    )
    form = SignInForm(label_suffix="")
    form.fields["email"].label = "Show Log for"
    return render(request, "jobs/log.html", {"page": page, "sign_in": form})


@require_safe
def manage(request: HttpRequest) -> HttpResponse:
    jobs = visible_jobs(request).filter(state__in=ACTIVE).order_by("-state", "created")
    page = Paginator(jobs, _PER_PAGE).get_page(request.GET.get("page"))
    return render(request, "jobs/manage.html", {"page": page})


@require_safe
def datasets(request: HttpRequest) -> HttpResponse:
    uploads, owner = own_uploads(request).select_related("owner"), current_owner(request)
    context = {
        "page": Paginator(uploads, _PER_PAGE).get_page(request.GET.get("page")),
        "stored": stored_bytes(owner) if owner and owner.email else None,
        "limits": settings.LIMITS,
        "forms": [(name, form.menu_name) for name, form in FORMS.items()],
    }
    return render(request, "datasets.html", context)


@require_http_methods(["GET", "HEAD", "POST"])
def delete_dataset(request: HttpRequest, upload_id: UUID) -> HttpResponse:
    upload = get_object_or_404(own_uploads(request), id=upload_id)
    if request.method != "POST":
        effect = "Every job and report made from it goes too."
        return render(request, "delete.html", {"name": upload, "effect": effect})
    erase_upload(upload)
    messages.success(request, "The data was deleted.")
    return redirect("datasets")
