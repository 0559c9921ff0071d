"""The pages that delete jobs and data. Each says first what goes with them."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.db.models import Q, QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_http_methods

from engine.report.prose import quantity
from jobs.deletion import erase_jobs, erase_owner, erase_upload, jobs_using
from jobs.models import Job, Mail, Token, Upload
from jobs.models.job import ACTIVE
from jobs.models.mail import Fate
from jobs.models.token import digest
from jobs.models.upload import Kind
from occamweb import owners
from occamweb.data_sets import data_set_of, data_sets, listed_jobs

_DELETED = "deleted"
_MOST_REMEMBERED = 300
_page = require_http_methods(["GET", "HEAD", "POST"])


@_page
def jobs(request: HttpRequest, job_id: UUID | None = None) -> HttpResponse:
    """Delete the job of the address, or those that were ticked."""
    ids, back = [job_id] if job_id else ticked_jobs(request), way_back(request, reverse("jobs"))
    if not ids:
        messages.error(request, "Tick the jobs to delete.")
        return redirect(back)
    chosen = Job.objects.filter(
        id__in=list(owners.own_jobs(request).filter(id__in=ids).values_list("id", flat=True))
    )
    if not (count := chosen.count()):
        return _gone(request, ids[0])
    if request.method != "POST":
        name = quantity(count, "job") if count > 1 else str(chosen.get())
        goes, cancel = list(_with_jobs(chosen)), reverse("job", args=[job_id]) if job_id else back
        return _asking(request, name, goes, cancel, "The data stays.", chosen if count > 1 else ())
    _remember(request, ids)
    erase_jobs(chosen)
    messages.success(
        request, "The job was deleted." if count == 1 else f"{count:,} jobs were deleted."
    )
    return redirect(back)


@_page
def data(request: HttpRequest, upload_id: UUID, whole: bool = False) -> HttpResponse:
    """Delete one version of a data set, or the `whole` of it."""
    if not (upload := owners.own_uploads(request).filter(id=upload_id).first()):
        return _gone(request, upload_id)
    every = data_set_of(upload).uploads
    chosen = every if whole else [upload]
    using = jobs_using(chosen)
    if request.method != "POST":
        versions = [quantity(len(chosen), "file")] if chosen[1:] else []
        prepared = (
            ["its preparation, with the earlier ones"] if any(x.recipe for x in chosen) else []
        )
        declared = Upload.objects.filter(
            Q(first__in=chosen) | Q(second__in=chosen), kind=Kind.JOINED
        )
        declared = declared.exclude(id__in=[each.id for each in chosen])
        goes = [*versions, *prepared, *_counted(declared, "file", " of declarations for it")]
        goes += [*_counted(listed_jobs(using), "job"), *_with_jobs(using)]
        stays = "Its other files stay." if len(chosen) < len(every) else ""
        return _asking(
            request,
            upload.title if whole else str(upload),
            goes,
            reverse("dataset", args=[upload.id]),
            stays,
        )
    _remember(request, [*using.values_list("id", flat=True), *(each.id for each in chosen)])
    erase_upload(*chosen)
    messages.success(request, "The data was deleted.")
    return redirect("datasets")


@_page
def everything(request: HttpRequest) -> HttpResponse:
    mine = owners.all_owners(request)
    if request.method != "POST":
        every, sets = (
            Job.objects.filter(owner__in=mine),
            data_sets(Upload.objects.filter(owner__in=mine)),
        )
        goes = [
            quantity(len(sets), "data set"),
            *_counted(listed_jobs(every), "job"),
            *_with_jobs(every),
        ]
        goes += _counted(Token.objects.filter(owner__in=mine), "token", " for scripts")
        goes += [f"the account of {owner.email}" for owner in mine if owner.email]
        return _asking(request, "everything", goes, reverse("account"))
    for owner in mine:
        erase_owner(owner)
    owners.sign_out(request)
    messages.success(request, "Everything of yours was deleted.")
    return redirect("home")


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    """The page of a 404, which after a deletion is where Back leads."""
    is_deleted = any(_was_deleted(request, part) for part in request.path.split("/")[:4])
    return render(request, "deleted.html" if is_deleted else "404.html", status=404)


def ticked_jobs(request: HttpRequest) -> list[UUID]:
    ids = []
    for text in request.GET.getlist("job"):
        with suppress(ValueError):
            ids.append(UUID(text))
    return ids


def way_back(request: HttpRequest, otherwise: str) -> str:
    """The page of this site that the request names as `next`."""
    asked = request.POST.get("next") or request.GET.get("next", "")
    return (
        asked
        if asked.startswith("/") and url_has_allowed_host_and_scheme(asked, None)
        else otherwise
    )


def _asking(
    request: HttpRequest,
    name: str,
    goes: Sequence[str],
    cancel: str,
    stays: str = "",
    listed: Iterable[Job] = (),
) -> HttpResponse:
    context = {"name": name, "goes": goes, "stays": stays, "jobs": listed}
    return render(request, "delete.html", context | {"cancel": way_back(request, cancel)})


def _with_jobs(jobs: QuerySet[Job]) -> list[str]:
    unsent = Mail.objects.filter(job__in=jobs, fate__in=(Fate.HELD, Fate.WAITING))
    return [
        *_counted(listed_jobs(jobs).exclude(report_file=""), "report"),
        *_counted(jobs.filter(starred=True), "starred job"),
        *_counted(jobs.filter(state__in=ACTIVE), "job", " still queued or running"),
        *_counted(jobs.exclude(share=""), "share link"),
        *_counted(unsent, "unsent mail"),
    ]


def _counted(rows: QuerySet[Any], noun: str, rest: str = "") -> list[str]:
    return [quantity(count, noun) + rest] if (count := rows.count()) else []


def _remember(request: HttpRequest, ids: Iterable[UUID]) -> None:
    marks = [*request.session.get(_DELETED, ()), *(_mark(str(each)) for each in ids)]
    request.session[_DELETED] = marks[-_MOST_REMEMBERED:]


def _was_deleted(request: HttpRequest, own_id: str) -> bool:
    return _mark(own_id) in getattr(request, "session", {}).get(_DELETED, ())


def _mark(own_id: str) -> str:
    """What stands for an id, of which nothing may stay."""
    return digest(own_id)[:12]


def _gone(request: HttpRequest, own_id: UUID) -> HttpResponse:
    """For Back to the page that asked, or a second click on its button."""
    if not _was_deleted(request, str(own_id)):
        raise Http404
    return render(request, "deleted.html")
