"""Who may see what: jobs and uploads belong to the browser that made them, or to its account."""

import ipaddress
from collections.abc import Collection
from contextlib import suppress
from datetime import timedelta
from typing import Any
from uuid import UUID, uuid5

from django.contrib.auth.middleware import AuthenticationMiddleware
from django.contrib.auth.models import AnonymousUser
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.utils.functional import SimpleLazyObject

from jobs.models import Job, Mail, Owner, Proof, Upload
from jobs.submitting import release

_KEY = "owner"
_SET_ASIDE = "anonymous owner"
_DOUBLE_CLICK = timedelta(minutes=1)  # with the time to send a file
_SCRIPTS = UUID("6f0c2a0e-6d0b-4a55-9d53-7b1f6a8c1e42")
_NOT_JOINED = (
    " You see that account's jobs now. This browser's own did not join it, since another browser "
    "asked for the link. They come back when you sign out."
)


class OwnerMiddleware(AuthenticationMiddleware):
    """Sets `request.user` to the session's owner.

    Django's own login would change the CSRF token at a browser's first job, and so spoil the forms
    open in its other tabs.
    """

    def process_request(self, request: Any) -> None:
        def find() -> Owner | AnonymousUser:
            key = request.session.get(_KEY)
            return (key and Owner.objects.filter(id=key).first()) or AnonymousUser()

        request.user = SimpleLazyObject(find)


def client_party(request: HttpRequest) -> str:
    """The client's address, hashed. With IPv6, one customer has a whole /64."""
    address = request.META.get("REMOTE_ADDR", "")
    with suppress(ValueError):
        if not (parsed := ipaddress.IPv6Address(address)).ipv4_mapped:
            address = str(int(parsed) >> 64)
    return salted_hmac("party", address).hexdigest()


def current_owner(request: HttpRequest) -> Owner | None:
    return request.user if isinstance(request.user, Owner) else None


def ensure_owner(request: HttpRequest) -> Owner:
    """The requester's owner, which is made if the browser has none yet."""
    owner = current_owner(request) or _new_owner(request)
    if not getattr(request, "is_script", False):
        request.session[_KEY] = str(owner.id)  # which also renews the cookie
    request.user = owner
    return owner


def once_of(request: HttpRequest) -> str:
    """What stands for the page that sent this request, if it has the tag of that name."""
    return request.POST.get("once", "")[:100]


def _new_owner(request: HttpRequest) -> Owner:
    """Both requests of a browser's first double click come with no session, but get one owner."""
    fields = {"party": client_party(request)}
    if once := once_of(request):
        key = salted_hmac("owner", f"{once} {request.META.get('CSRF_COOKIE')}").digest()
        owner = Owner.objects.get_or_create(id=UUID(bytes=key[:16]), defaults=fields)[0]
        if timezone.now() - owner.created < _DOUBLE_CLICK:
            return owner
    return Owner.objects.create(**fields)


def act_as_script(request: Any, owner: Owner | None) -> None:
    """Make the request a script's: of its token's owner, or of one that its address shares."""
    if not owner:
        party = client_party(request)
        fields = {"party": party, "is_shared": True}
        owner = Owner.objects.get_or_create(id=uuid5(_SCRIPTS, party), defaults=fields)[0]
    request.user, request.is_script = owner, True


def own_jobs(request: HttpRequest) -> QuerySet[Job]:
    owner = current_owner(request)
    return Job.objects.filter(owner=owner and owner.id).select_related("upload__first", "mail")


def own_uploads(request: HttpRequest) -> QuerySet[Upload]:
    owner = current_owner(request)
    uploads = Upload.objects.filter(owner=owner and owner.id, owner__is_shared=False)
    return uploads.select_related("first")


def own_job(request: HttpRequest, job_id: UUID) -> Job:
    """The requester's job of this id. A stranger gets 404."""
    return get_object_or_404(own_jobs(request), id=job_id)


def visible_jobs(request: HttpRequest) -> QuerySet[Job]:
    """The jobs that the requester may see and kill. Staff get all, but not to run or share."""
    if request.user.is_staff:
        return Job.objects.select_related("upload", "owner", "mail")
    return own_jobs(request)


def joining(request: HttpRequest, proof: Proof) -> Owner | None:
    """The browser's owner, if its jobs would join the account: it asked for the link itself."""
    owner = current_owner(request)
    return owner if owner and not owner.email and owner.id == proof.asker_id else None


def sign_in(request: HttpRequest, proof: Proof, kept_tokens: Collection[str] = ()) -> str:
    """Sign in to the proof's account, and say whose jobs are shown now.

    A browser that asked for the link brings its data along.
    """
    # Only the API tokens listed join it, since someone else may have made some in this browser.
    account, earlier = Owner.account(proof.email), current_owner(request)
    told, had_data = f"You are signed in as {account.email}.", earlier and earlier.uploads.exists()
    if earlier and joining(request, proof):
        told += " This browser's data and jobs have joined that account." if had_data else ""
        with transaction.atomic():
            release(Mail.objects.filter(job__owner=earlier, address=proof.email))
            for rows in (earlier.jobs, earlier.uploads):
                rows.update(owner=account)
            earlier.proofs.update(asker=account)
            kept = [token.id for token in earlier.tokens.all() if str(token.id) in kept_tokens]
            earlier.tokens.filter(id__in=kept).update(owner=account)
            earlier.tokens.all().delete()
    elif earlier and not earlier.email:
        request.session[_SET_ASIDE] = str(earlier.id)
        told += _NOT_JOINED if had_data else ""
    elif earlier and earlier != account:
        told += f" You see that account's jobs now, and no longer those of {earlier.email}."
    request.session.cycle_key()
    request.session[_KEY] = str(account.id)
    return told


def sign_out(request: HttpRequest) -> None:
    earlier = request.session.get(_SET_ASIDE)
    request.session.flush()
    if earlier:
        request.session[_KEY] = earlier


def all_owners(request: HttpRequest) -> QuerySet[Owner]:
    """The browser's owner, and any that it set aside to sign in."""
    keys = (key for key in (_KEY, _SET_ASIDE) if key in request.session)
    return Owner.objects.filter(id__in=[request.session[key] for key in keys])
