"""The advisor. Its questions and its advice are each the page of a job that checks the data."""

from dataclasses import replace
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_GET, require_http_methods, require_POST

from engine.analyses.profile.advice import GOALS, Situation, Suggestion, advise
from engine.errors import OccamError
from engine.io.formats import is_item_list
from engine.report.blocks import Report
from jobs.models import Job, Upload
from jobs.models.job import Purpose, State
from occamweb.checking import cause_of, is_up_to_date, questions_of, start_advice, store_advice
from occamweb.examples import examples_of
from occamweb.forms.catalogue import FORMS
from occamweb.forms.questions import QuestionsForm
from occamweb.forms.source import SourceForm
from occamweb.owners import own_job, own_uploads
from occamweb.preparing import RecipeChangedError, stored_recipe
from occamweb.views.analyses import status_of

_FINDINGS_SHOWN = 8
_KEPT = "The data was prepared after that advice. This form uses that preparation, which is kept."
_ASKED_AGAIN = "The data was prepared after those questions, so here they are for it as it is now."


@require_http_methods(["GET", "HEAD", "POST"])
def choose_data(request: HttpRequest) -> HttpResponse:
    if request.method != "POST":
        return _show_data_form(request, SourceForm(request))
    return begin_or_show(request, SourceForm(request, request.POST, request.FILES))


@require_GET
def of_dataset(request: HttpRequest, upload_id: UUID) -> HttpResponse:
    upload = get_object_or_404(own_uploads(request), id=upload_id)
    return begin_or_show(request, SourceForm(request, {"upload": upload.id}))


def begin_or_show(request: HttpRequest, form: SourceForm) -> HttpResponse:
    """Start the advisor on the form's data, or show the form with its errors."""
    if form.is_valid() and form.kept:
        try:
            return _begin(request, form.kept, form.is_resent)
        except OccamError as error:
            form.refuse(error, "data")
    return _show_data_form(request, form, status_of(form.refusal))


def current(request: HttpRequest, job: Job) -> HttpResponse:
    """The page of an advisor's job that has ended: its questions, or its advice."""
    if not is_up_to_date(job):  # as after Back from the preparation page
        return _begin_again(request, job, job.typed["goal"])
    asked, check = questions_of(job), job.report()
    if asked or not check:
        return render(
            request,
            "advisor/unread.html",
            {"job": job, "questions": asked, "cause": cause_of(job.problem)},
        )
    if not job.typed["goal"]:
        return _show_questions(request, job, _questions(job))
    recommended, *alternatives = _advice(job, check)
    findings = check.tables["checks"].rows if "checks" in check.tables else []
    context = {
        "job": job,
        "question": GOALS[job.typed["goal"]].question,
        "blocks": check.by_key,
        "problem": cause_of(job.problem),
        "recommended": recommended,
        "alternatives": alternatives,
        "findings": findings[:_FINDINGS_SHOWN],
        "more_findings": len(findings[_FINDINGS_SHOWN:]),
    }
    return render(request, "advisor/advice.html", context)


@require_http_methods(["GET", "HEAD", "POST"])
def questions(request: HttpRequest, job_id: UUID) -> HttpResponse:
    job, _ = _own_advice(request, job_id)
    if not is_up_to_date(job) or not is_up_to_date(_latest(job)):
        if request.method == "POST":
            messages.info(request, _ASKED_AGAIN)
        return _begin_again(request, job, "")
    if request.method != "POST":
        return _show_questions(request, job, _questions(job))
    if not (form := _questions(job, request.POST)).is_valid():
        return _show_questions(request, job, form, 400)
    answers = {name: form.cleaned_data[name] for name in ("goal", "outcome")}
    try:
        return redirect("job", start_advice(job.upload, form.answered, answers).id)
    except OccamError as error:
        form.add_error(None, error.cause)
        return _show_questions(request, job, form, status_of(error))


@require_POST
def follow(request: HttpRequest, job_id: UUID, number: int) -> HttpResponse:
    """Open the form that a suggestion names. Only now do the answers become the data's recipe."""
    job, check = _own_advice(request, job_id)
    if not job.typed["goal"] or number >= len(advice := _advice(job, check)):
        raise Http404
    suggestion, recipe = advice[number], job.recipe
    if suggestion.uses_group and recipe.group:
        recipe = replace(recipe, group=None, iv=[*(recipe.iv or ()), recipe.group])
    if suggestion.needs_outcome and recipe.dv:
        recipe = replace(recipe, drop_missing=[*recipe.drop_missing, recipe.dv])
    try:
        if not is_up_to_date(job):
            raise RecipeChangedError
        store_advice(job, recipe)
    except RecipeChangedError:
        messages.info(request, _KEPT)
    return redirect(FORMS[suggestion.analysis].address(job.upload, suggestion.options))


def _begin(request: HttpRequest, upload: Upload, resent: bool) -> HttpResponse:
    if is_item_list(upload.name):
        messages.info(request, "This is an item list, so Rules is the analysis for it.")
        return redirect(FORMS["rules"].address(upload))
    return redirect("job", start_advice(upload, resent=resent).id)


def _begin_again(request: HttpRequest, job: Job, goal: str) -> HttpResponse:
    """Start again on the present recipe: with advice if its roles suit the goal, else questions."""
    recipe = stored_recipe(job.upload)
    suits = goal and recipe.iv is not None and GOALS[goal].outcome in (None, bool(recipe.dv))
    answers = {"goal": goal, "outcome": recipe.dv or ""} if suits else None
    try:
        return redirect("job", start_advice(job.upload, answers=answers).id)
    except OccamError as error:
        messages.error(request, error.cause)
        return redirect("datasets")


def _own_advice(request: HttpRequest, job_id: UUID) -> tuple[Job, Report]:
    job = own_job(request, job_id)
    if job.purpose != Purpose.ADVICE or not (check := job.report()):
        raise Http404
    return job, check


def _advice(job: Job, check: Report) -> list[Suggestion]:
    return advise(job.typed["goal"], Situation.of(check))


def _latest(job: Job) -> Job:
    return job.upload.jobs.filter(purpose=Purpose.ADVICE, state=State.FINISHED).first() or job


def _questions(job: Job, values: Any = None) -> QuestionsForm:
    """The form of questions, with the latest answers about this data, so that Back keeps them."""
    latest = _latest(job)
    if not (check := latest.report()):
        raise Http404
    return QuestionsForm(latest, check, values)


def _show_data_form(request: HttpRequest, form: SourceForm, status: int = 200) -> HttpResponse:
    context = {"form": form, "examples": examples_of("advice")}
    return render(request, "advisor/data.html", context, status=status)


def _show_questions(
    request: HttpRequest, job: Job, form: QuestionsForm, status: int = 200
) -> HttpResponse:
    return render(request, "advisor/questions.html", {"job": job, "form": form}, status=status)
