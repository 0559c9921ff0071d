"""Proving an address, signing in and out, and tokens for scripts."""

from uuid import UUID

from django.conf import settings
from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from jobs.models import Mail, Proof, Token
from jobs.models.token import digest
from jobs.quotas import QuotaError
from jobs.submitting import ask_to_sign_in, release
from occamweb import owners
from occamweb.forms.account import SignInForm, TokenForm

_MOST_TOKENS = 20
_PROVED = "proved"
_page = require_http_methods(["GET", "HEAD", "POST"])


@_page
def sign_in(request: HttpRequest) -> HttpResponse:
    form = SignInForm(request.POST or None, label_suffix="")
    status = 400 if form.errors else 200
    if form.is_valid():
        try:
            ask_to_sign_in(owners.ensure_owner(request), form.cleaned_data["email"])
        except QuotaError as error:
            form.add_error("email", error.cause)
            status = 429
        else:
            return _sent(request)
    return render(request, "account/sign_in.html", {"sign_in": form}, status=status)


@require_safe
def sent(request: HttpRequest) -> HttpResponse:
    return _sent(request)


def _sent(request: HttpRequest) -> HttpResponse:
    """What has become of the latest sign-in link that this browser asked for."""
    asked = Proof.live().filter(asker__isnull=False, asker=request.user.pk, job=None)
    if not (proof := asked.select_related("mail").order_by("-expires").first()):
        return redirect("account")
    context = {
        "mail": proof.mail,
        "printed": settings.EMAIL_BACKEND.endswith("FolderBackend"),
        "sign_in": SignInForm(initial={"email": proof.email}, label_suffix=""),
    }
    return render(request, "account/sent.html", context)


@_page
def prove(request: HttpRequest, token: str) -> HttpResponse:
    """The page of a mailed link. Only a POST spends it, because mail scanners open every link."""
    if not (proof := Proof.of_token(token)):
        if request.method != "POST" and request.session.get(_PROVED) == digest(
            token
        ):  # as after Back
            return redirect("jobs")
        return render(request, "account/spent.html", status=404)
    needs_code = bool(proof.job_id) and (not proof.asker_id or proof.asker_id != request.user.pk)
    tokens = list(earlier.tokens.all()) if (earlier := owners.joining(request, proof)) else []
    # A confirmation also signs in, unless that would leave an account or revoke a token.
    signs_in = not proof.job_id or (bool(earlier) and not tokens)
    context = {"proof": proof, "needs_code": needs_code, "signs_in": signs_in, "tokens": tokens}
    if request.method != "POST":
        return render(request, "account/prove.html", context)
    with transaction.atomic():
        if not (proof.spend_with(request.POST.get("code", "")) if needs_code else proof.spend()):
            return render(request, "account/prove.html", context | {"wrong": True}, status=400)
        if proof.job_id:
            release(Mail.objects.filter(job=proof.job_id))
    request.session[_PROVED] = digest(token)
    if needs_code:
        return render(request, "account/confirmed.html")
    if signs_in:
        messages.info(request, owners.sign_in(request, proof, request.POST.getlist("keep")))
    return redirect("job", proof.job_id) if proof.job_id else redirect("jobs")


@require_POST
def sign_out(request: HttpRequest) -> HttpResponse:
    owners.sign_out(request)
    messages.info(request, "You are signed out, and see only the jobs of this browser itself.")
    return redirect("home")


@_page
def account(request: HttpRequest) -> HttpResponse:
    form, secret = TokenForm(request.POST or None, label_suffix=""), ""
    if form.is_valid():
        owner = owners.ensure_owner(request)
        if owner.tokens.count() >= _MOST_TOKENS:
            form.add_error("name", f"The limit is {_MOST_TOKENS} tokens. Revoke one.")
        else:
            secret = Token.issue(owner, form.cleaned_data["name"], owners.once_of(request))
            form = TokenForm(label_suffix="")
            if not secret:
                messages.info(
                    request, "That token was made already. Its secret is shown only once."
                )
    context = {
        "token_form": form,
        "secret": secret,
        "tokens": Token.objects.filter(owner=request.user.pk).order_by("created"),
        "sign_in": SignInForm(label_suffix=""),
    }
    return render(request, "account/account.html", context)


@require_POST
def revoke(request: HttpRequest, token_id: UUID) -> HttpResponse:
    get_object_or_404(Token, id=token_id, owner=request.user.pk).delete()
    return redirect("account")


@require_safe
def limits(request: HttpRequest) -> HttpResponse:
    return render(request, "limits.html", {"limits": settings.LIMITS})
