"""The old protocol's one address. It needs no CSRF token, having no browser's authority."""

from csp.decorators import csp
from django.conf import settings
from django.core.exceptions import BadRequest, SuspiciousOperation
from django.http import HttpRequest, HttpResponse
from django.http.multipartparser import MultiPartParserError
from django.shortcuts import redirect
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.csrf import csrf_exempt

from engine import __version__
from engine.data.recipe import Recipe
from engine.errors import OccamError, shorten
from engine.report import standalone
from engine.report.csv_format import to_csv
from engine.report.zip_format import file_stem, graph_files, zipped
from jobs import supervisor
from jobs.deletion import discard_upload, erase_upload
from jobs.models import Job, Proof, Token
from jobs.models.job import State
from jobs.models.mail import Fate
from occamweb.cached import find_rows
from occamweb.forms.base import AnalysisForm
from occamweb.forms.catalogue import FORMS
from occamweb.middleware import error_line
from occamweb.old_protocol import waiting
from occamweb.old_protocol.fields import ANALYSIS_OF_ACTION, translated
from occamweb.owners import act_as_script, ensure_owner
from occamweb.views.analyses import status_of
from occamweb.views.downloads import attachment

_PAGES = {"": "home", "log": "jobs", "jobcontrol": "manage"}
_NOT_OCCAMS = ("encoding", "missing_outcome")
_NO_SCRIPTS = {
    "default-src": ["'none'"],
    "img-src": ["data:"],
    "style-src": ["'unsafe-inline'"],
    "frame-ancestors": ["'none'"],
}


@csrf_exempt
@csp(_NO_SCRIPTS)
def weboccam(request: HttpRequest) -> HttpResponse:
    try:
        sent = {name: str(each[name]) for each in (request.GET, request.POST) for name in each}
    except (MultiPartParserError, SuspiciousOperation, BadRequest):
        return error_line(
            "The request is not a form that can be read, or has too many fields.", 400
        )
    action = sent.get("action", "")
    if request.method in ("GET", "HEAD") and (page := (_PAGES | ANALYSIS_OF_ACTION).get(action)):
        # A kill link's pid is dropped here, with all else that a form doesn't start from.
        query = {name: sent[name] for name in ("model", "cached") if sent.get(name)}
        return redirect(reverse(page, query=query))
    if request.method != "POST" or action not in (*ANALYSIS_OF_ACTION, "deletecached"):
        if action in ("log", "jobcontrol"):
            return error_line(
                "Logs and jobs are private. Use the site, or the API with a token.", 403
            )
        return error_line(f'The action "{shorten(action)}" is unknown.', 400)

    kind, _, secret = request.headers.get("Authorization", "").partition(" ")
    owner = Token.owner_of(secret) if kind == "Bearer" else None
    if kind == "Bearer" and not owner:
        return error_line("The token is unknown, or was revoked.", 401)
    act_as_script(request, owner)
    if action == "deletecached":
        return _delete_cached(request, sent.get("refr", ""))
    form = FORMS[ANALYSIS_OF_ACTION[action]](request, translated(sent), request.FILES)
    try:  # any preparation that the file has on the site is not a script's
        given = {name: sent[name] for name in _NOT_OCCAMS if sent.get(name)}
        form.recipe = Recipe.of(given).as_dict()
    except OccamError as error:
        return error_line(str(error), 400)
    if sent.get("batchOutput", "").strip():
        return _accepted(form, job) if (job := form.submit()) else _refused(form)
    with waiting.seat(ensure_owner(request).party) as seated:
        if not seated:
            return error_line("Too many scripts are waiting. Try again, or use the API.", 503)
        if not (job := form.submit()):
            return _refused(form)
        try:
            return _reply(form, waiting.ended(request, job))
        finally:
            job.stop()  # if the script hung up
            _forget(form)  # nobody could ever ask for it again


def _delete_cached(request: HttpRequest, name: str) -> HttpResponse:
    if not (rows := find_rows(ensure_owner(request), shorten(name.strip(), 255))):
        return error_line("There are no cached rows of that name.", 404)
    erase_upload(rows)
    return HttpResponse("The cached rows were deleted.\n", "text/plain")


def _refused(form: AnalysisForm) -> HttpResponse:
    _forget(form)
    causes = [
        f"{name}: {error}" if name in form.fields else str(error)
        for name, errors in form.errors.items()
        for error in errors
    ]
    return _error(form, " ".join(causes), status_of(form.refusal))


def _forget(form: AnalysisForm) -> None:
    """Discard what a script with no token sent, and so its job. Its named cached rows stay."""
    for upload in form.stored:
        if upload.owner.is_shared:
            discard_upload(upload)


def _error(form: AnalysisForm, cause: str, status: int) -> HttpResponse:
    """An error that also names any rows just cached, or the script could never delete them."""
    return error_line("\n".join([cause, *map("\t".join, form.cached_names)]), status)


def _accepted(form: AnalysisForm, job: Job) -> HttpResponse:
    context = {"job": job, "proof": Proof.objects.filter(job=job).first(), "form": form}
    if job.mail.fate == Fate.HELD and not context["proof"] and job.owner.is_shared:
        _forget(form)  # it has no page on which to ask for a new link
        cause = (
            "That address has had too many confirmations. Try again in an hour, or send a token."
        )
        return _error(form, cause, 429)
    return HttpResponse(render_to_string("old_protocol/accepted.html", context))


def _reply(form: AnalysisForm, job: Job | None) -> HttpResponse:
    """Answer a script that waited for its job: with the error, a page, the CSV or a zip."""
    if job and (error := job.problem):
        field = form.option_fields.get(error.option or "")
        error.option = field.form_field if field else None
        return _error(form, str(error), 500 if error.cause == supervisor.CRASHED else 400)
    if not job or job.state != State.FINISHED or not (report := job.report()):
        return _error(form, "The job was killed.", 409)
    if not form.download:  # old scripts read the numbers from the page, so it has every row
        context = standalone.context(report, rows=None) | {
            "heading": form.cached_names,
            "contact": settings.CONTACT,
        }
        return HttpResponse(render_to_string("report/standalone.html", context))
    heading = [
        [f"Version {__version__}"],  # with the title, OCCAM's three opening lines
        [timezone.now().ctime()],
        *(["\t".join(line)] for line in form.cached_names),
    ]
    if subject := form.cleaned_data["emailSubject"]:
        heading.append(["Subject line:", subject])
    stem = file_stem(job.upload.stem)
    content = f"{to_csv(report, heading)}\nRun time: {job.seconds:.3f} seconds\n".encode()
    if form.download == "zip":
        content = zipped({f"{stem}.csv": content, **graph_files(report)})
    return attachment(content, stem, form.download, "application/octet-stream")
