"""The page of each analysis's form."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_http_methods

from engine.analyses.registry import ANALYSES
from engine.errors import OccamError, TooLargeError
from jobs.quotas import QuotaError
from occamweb.checking import start_check
from occamweb.examples import examples_of
from occamweb.forms.base import AnalysisForm
from occamweb.forms.catalogue import FORMS


@require_http_methods(["GET", "HEAD", "POST"])
def form_page(request: HttpRequest, analysis: str) -> HttpResponse:
    if request.method != "POST":
        return show_form(request, FORMS[analysis].at_address(request))
    return submit_or_show(request, FORMS[analysis](request, request.POST, request.FILES))


def submit_or_show(request: HttpRequest, form: AnalysisForm) -> HttpResponse:
    """Start the form's job, or first the preparation of its data; or else show its errors."""
    if form.is_valid() and form.kept and (form.needs_preparing or "prepare" in request.POST):
        then = {"analysis": form.analysis, "typed": form.typed, "upload": str(form.kept.id)}
        try:
            return redirect("job", start_check(form.kept.prepared, then, resent=form.is_resent).id)
        except OccamError as error:
            form.add_error(None, error.cause)
            return show_form(request, form, status_of(error))
    if not (job := form.submit()):
        return show_form(request, form, status_of(form.refusal))
    query = {"download": form.download} if form.download else None
    return redirect(reverse("job", args=[job.id], query=query))


def show_form(
    request: HttpRequest, form: AnalysisForm, status: int = 200, **context: Any
) -> HttpResponse:
    context |= {
        "form": form,
        "title": ANALYSES[form.analysis].title,
        "examples": examples_of(form.analysis),
    }
    return render(request, "forms/analysis.html", context, status=status)


def status_of(refusal: OccamError | None) -> int:
    """The HTTP status of a request that was refused for this cause, or for a wrong field."""
    if isinstance(refusal, QuotaError):
        return 429
    return 413 if isinstance(refusal, TooLargeError) else 400
