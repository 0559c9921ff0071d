"""The page of each analysis's form."""

from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods

from engine.analyses.registry import ANALYSES
from engine.errors import OccamError, TooLargeError
from jobs.quotas import QuotaError
from occamweb.examples import EXAMPLES
from occamweb.forms.averaging import AverageForm, LogisticForm
from occamweb.forms.base import AnalysisForm
from occamweb.forms.compare import CompareForm
from occamweb.forms.fit import FitForm, StateFitForm
from occamweb.forms.optimal import CtaForm, OdaForm
from occamweb.forms.rules import RulesForm
from occamweb.forms.search import SearchForm, StateSearchForm
from occamweb.forms.validate import ValidateForm
from occamweb.preparing import start_check

_FORMS: list[type[AnalysisForm]] = [
    SearchForm,
    FitForm,
    StateSearchForm,
    StateFitForm,
    CompareForm,
    AverageForm,
    LogisticForm,
    RulesForm,
    OdaForm,
    CtaForm,
    ValidateForm,
]
FORMS = {form.analysis: form for form in _FORMS}
_FROM_ADDRESS = ("model", "upload", "cached", "refr", "testrefr", "item_list")


@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
def form_page(request: HttpRequest, analysis: str) -> HttpResponse:
    if request.method != "POST":
        initial = {name: request.GET[name] for name in _FROM_ADDRESS if name in request.GET}
        return show_form(request, FORMS[analysis](request, initial=initial))
    return submit_or_show(request, FORMS[analysis](request, request.POST, request.FILES))


def submit_or_show(request: HttpRequest, form: AnalysisForm) -> HttpResponse:
    if form.is_valid() and form.kept and (form.needs_preparing or "prepare" in request.POST):
        then = {"analysis": form.analysis, "typed": form.typed, "upload": str(form.kept.id)}
        try:
            return redirect("job", start_check(form.kept.prepared, then).id)
        except OccamError as error:
            form.add_error(None, error.cause)
            return show_form(request, form, status_of(error))
    if not (job := form.submit()):
        return show_form(request, form, status_of(form.refusal))
    query = {"download": form.download} if form.download else None
    return redirect(reverse("job", args=[job.id], query=query))


def show_form(
    request: HttpRequest,
    form: AnalysisForm,
    status: int = 200,
    context: dict[str, Any] | None = None,
) -> HttpResponse:
    context = (context or {}) | {
        "form": form,
        "title": ANALYSES[form.analysis].title,
        "examples": [each for each in EXAMPLES.values() if each.analysis == form.analysis],
        "limits": settings.LIMITS,
    }
    return render(request, f"analyses/{form.analysis}.html", context, status=status)


def status_of(refusal: OccamError | None) -> int:
    return (
        429
        if isinstance(refusal, QuotaError)
        else 413
        if isinstance(refusal, TooLargeError)
        else 400
    )
