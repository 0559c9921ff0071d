"""Answering a question about how a file is meant."""

from uuid import UUID

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from engine.data.recipe import Recipe
from engine.errors import OccamError
from jobs.models import Job
from jobs.models.job import Purpose
from jobs.submitting import submit
from occamweb.checking import is_up_to_date, questions_of, start_advice, start_check
from occamweb.forms.catalogue import FORMS
from occamweb.owners import once_of, own_job
from occamweb.preparing import store_answer
from occamweb.views.analyses import submit_or_show

_OF_RECIPE = Recipe.fields()


@require_POST
def answer(request: HttpRequest, job_id: UUID, question: int, number: int) -> HttpResponse:
    """Keep the answer with the data, and do again what the question stopped."""
    job = own_job(request, job_id)
    try:
        settings = questions_of(job)[question]["answers"][number]["settings"]
    except IndexError:
        raise Http404 from None
    of_data = {option: value for option, value in settings.items() if option in _OF_RECIPE}
    options = {option: value for option, value in settings.items() if option not in _OF_RECIPE}
    try:
        outdated = job.purpose == Purpose.ADVICE and not is_up_to_date(job)
        if of_data and not job.has_own_recipe:
            store_answer(job, of_data)
        if outdated:
            return redirect("job", start_advice(job.upload).id)
        return _again(request, job, job.recipe.answered(of_data), options)
    except OccamError as error:
        messages.error(request, error.cause)
        return redirect("job", job.id)


def _again(
    request: HttpRequest, job: Job, recipe: Recipe, options: dict[str, object]
) -> HttpResponse:
    """Repeat a job with this recipe and these further options, by the way that it came."""
    if job.purpose == Purpose.FORM:
        return submit_or_show(request, FORMS[job.analysis].repeating(request, job, options, recipe))
    if job.purpose == Purpose.PREPARATION:
        again = start_check(job.upload, job.typed["then"], job.typed["page"])
    elif job.purpose == Purpose.ADVICE:
        again = start_advice(job.upload, recipe, job.typed)
    else:
        reading = job.request["reading"] | {"recipe": recipe.as_dict()}
        options, purpose = job.request["options"] | options, Purpose(job.purpose)
        again = submit(
            job.upload,
            job.analysis,
            reading,
            options,
            {},
            purpose=purpose,
            follows=job.follows,
            once=once_of(request),
        )
    return redirect("job", again.id)
