"""A job's page, from the queue to its report, and what its owner can do with it."""

from collections.abc import Sequence
from typing import Any
from uuid import UUID

from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.http import require_POST, require_safe
from django_htmx.http import HttpResponseClientRefresh

from engine.errors import shorten
from engine.report.redaction import rows_with_few_cases
from jobs import quotas
from jobs.models import Job, Proof
from jobs.models.job import ACTIVE, LONGEST_NAME, Purpose
from jobs.models.mail import Fate
from jobs.submitting import ask_to_confirm
from jobs.tasks import call_for_work
from occamweb.checking import questions_of
from occamweb.data_sets import data_set_of
from occamweb.follow_ups import offers
from occamweb.forms.catalogue import FORMS
from occamweb.job_settings import run_of
from occamweb.owners import own_job, own_jobs
from occamweb.preparing import changes
from occamweb.views import advisor, preparation
from occamweb.views.analyses import show_form
from occamweb.views.deleting import way_back
from occamweb.views.reports import readable_job, report_context

_MOST_SIBLINGS = 30


@require_safe
def detail(request: HttpRequest, job_id: UUID) -> HttpResponse:
    """Show a job as its state and purpose ask: its progress, its own page, a report or an error."""
    job = readable_job(request, job_id)
    owned = job.owner_id == request.user.pk
    context = _progress_context(job) | {"owned": owned, "has_form": job.analysis in FORMS}
    if owned:
        job.upload.touch()
        context["questions"] = questions_of(job) if job.error else ()
        context["proof"] = hasattr(job, "mail") and Proof.live().filter(job=job).first()
        context["share"] = job.share and settings.SITE_URL + reverse("shared", args=[job.share])
    if job.active:
        return render(request, "jobs/running.html", context)
    if job.purpose == Purpose.PREPARATION and owned:
        return preparation.current(request, job)
    if job.purpose == Purpose.ADVICE and owned:
        return advisor.current(request, job)
    if report := job.report():
        if owned and (job.share or hasattr(job, "mail")):
            differs = job.public_file or not job.screened
            context["few"] = rows_with_few_cases((differs and job.public_report()) or report)
        if owned:
            context |= {"changed": changes(job), "offers": list(offers(job, report))}
            context |= {"run": run_of(job), "siblings": _siblings(job)}
        context |= report_context(request, job, report, owned)
        return render(request, "jobs/report.html", context)
    if job.error and owned and job.analysis in FORMS:
        return show_form(request, FORMS[job.analysis].refilled(request, job), 200, **context)
    return render(request, "jobs/stopped.html", context)


@require_safe
def progress(request: HttpRequest, job_id: UUID) -> HttpResponse:
    job = readable_job(request, job_id)
    if not job.active:
        return HttpResponseClientRefresh()
    return render(request, "jobs/progress.html", _progress_context(job))


@require_safe
def mail(request: HttpRequest, job_id: UUID) -> HttpResponse:
    """The box about a job's mail, which its page asks for until the mail server has answered."""
    job = own_job(request, job_id)
    return render(
        request, "jobs/mail.html", {"job": job, "proof": Proof.live().filter(job=job).first()}
    )


@require_POST
def stop(request: HttpRequest, job_id: UUID) -> HttpResponse:
    job = readable_job(request, job_id)
    job.stop(by_staff=job.owner_id != request.user.pk)
    call_for_work()
    return redirect("manage") if "from_list" in request.POST else redirect("job", job_id)


@require_safe
def again(request: HttpRequest, job_id: UUID) -> HttpResponse:
    job = own_job(request, job_id)
    if job.analysis not in FORMS:
        return redirect("job", job.id)
    form = FORMS[job.analysis].refilled(request, job)
    asked = {"job": job, "questions": questions} if (questions := questions_of(job)) else {}
    return show_form(request, form, 200, **asked)


@require_POST
def share(request: HttpRequest, job_id: UUID) -> HttpResponse:
    job = own_job(request, job_id)
    if "withdraw" in request.POST:
        own_jobs(request).filter(id=job_id).update(share="")
        messages.success(request, "The link no longer works.")
    elif job.is_imported:  # nothing is known of what its report could give away
        messages.error(request, "An imported report can't be shared. Run it again first.")
    else:
        job.shared()
    return redirect("job", job_id)


@require_POST
def confirm_again(request: HttpRequest, job_id: UUID) -> HttpResponse:
    job = own_job(request, job_id)
    if hasattr(job, "mail") and job.mail.fate == Fate.HELD:
        try:
            quotas.check_mail(job.owner.party)
            if not ask_to_confirm(job, job.mail.address):
                messages.error(request, quotas.TOO_MANY_LINKS)
        except quotas.QuotaError as error:
            messages.error(request, error.cause)
    return redirect("job", job_id)


@require_POST
def label(request: HttpRequest, job_id: UUID) -> HttpResponse:
    """Name a job, or give or take its star."""
    job, sent = own_job(request, job_id), request.POST
    relabel(job, sent.get("name"), sent["starred"] == "yes" if "starred" in sent else None)
    if "HX-Request" in request.headers:
        return render(request, "jobs/star.html", {"job": job})
    return redirect(way_back(request, reverse("job", args=[job.id])))


def relabel(job: Job, name: str | None, starred: bool | None) -> None:
    """Change those of the two that are given."""
    changes: dict[str, Any] = {} if starred is None else {"starred": starred}
    if name is not None:
        changes["name"] = shorten(" ".join(name.split()), LONGEST_NAME)[:LONGEST_NAME]
    Job.objects.filter(id=job.id).update(**changes)
    job.refresh_from_db(fields=["name", "starred"])


def _siblings(job: Job) -> Sequence[Job]:
    """The latest other reports on the same data."""
    others = data_set_of(job.upload).jobs.exclude(id=job.id).exclude(report_file="")
    others = others.filter(attachment="").exclude(state__in=ACTIVE).select_related("upload__first")
    return list(others.defer("lines", "typed", "next_steps")[:_MOST_SIBLINGS])


def _progress_context(job: Job) -> dict[str, Any]:
    """The job, and the milliseconds until the next poll: few at first, for a quick job's sake."""
    age = (timezone.now() - job.created).total_seconds()
    return {"job": job, "pause": int(1000 * min(1.0, max(0.04, age / 4)))}
