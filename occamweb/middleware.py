"""Middleware that answers before the site does."""

import json
import threading
import time
from collections import Counter
from collections.abc import Callable

from django.conf import settings
from django.db import Error, connection
from django.http import HttpRequest, HttpResponse
from django.utils.crypto import constant_time_compare

from occamweb.owners import client_party

Handler = Callable[[HttpRequest], HttpResponse]

_ERROR = "ERROR: "
_CAUSES = {
    400: "The request could not be read, is too large, or was sent under another host's name.",
    404: "The API has no such address. /api/v1/docs lists them.",
    405: "This address doesn't take that method.",
}


def error_line(cause: str, status: int) -> HttpResponse:
    response = HttpResponse(f"{_ERROR}{cause}\n", "text/plain; charset=utf-8", status=status)
    if status in (429, 503):
        response["Retry-After"] = "10"
    return response


def api_errors(respond: Handler) -> Handler:
    """Give a `cause` to those errors of the API that arise outside its own operations."""

    def middleware(request: HttpRequest) -> HttpResponse:
        response = respond(request)
        kind, status = response.get("Content-Type", ""), response.status_code
        if status < 400 or not request.path.startswith("/api/") or "json" in kind:
            return response
        text = response.content.decode()
        cause = _CAUSES.get(status, f"{response.reason_phrase}.")
        response.content = json.dumps(
            {"cause": text.removeprefix(_ERROR).strip() if text.startswith(_ERROR) else cause}
        )
        response["Content-Type"], response["Content-Length"] = (
            "application/json",
            len(response.content),
        )
        return response

    return middleware


def health(respond: Handler) -> Handler:
    """Answer /health under any host name and without TLS, as a container's own check asks."""

    def middleware(request: HttpRequest) -> HttpResponse:
        if request.path.rstrip("/") != "/health":
            return respond(request)
        try:
            with connection.cursor() as cursor:
                cursor.execute("SELECT 1")
        except Error:
            return error_line("The database can't be reached.", 503)
        return HttpResponse("ok\n", "text/plain")

    return middleware


def metrics(respond: Handler) -> Handler:
    """Answer /metrics likewise, but only to its token. To anyone else there is no such page."""

    def middleware(request: HttpRequest) -> HttpResponse:
        token, sent = settings.METRICS_TOKEN, request.headers.get("Authorization", "")
        if request.path.rstrip("/") != "/metrics":
            return respond(request)
        if not token or not constant_time_compare(sent, f"Bearer {token}"):
            return error_line("There is nothing at this address for you.", 404)
        from jobs.metrics import exposition

        return HttpResponse(*exposition(), headers={"Cache-Control": "no-store"})

    return middleware


def request_rate(respond: Handler) -> Handler:
    """Limit each client's requests a minute."""
    # Counted in each web process, since a write to the database would cost more than it saves.
    counts: dict[int, Counter[str]] = {}
    lock = threading.Lock()

    def middleware(request: HttpRequest) -> HttpResponse:
        if most := settings.LIMITS.requests_per_minute:
            party, minute = client_party(request), int(time.time() // 60)
            with lock:
                if minute not in counts:
                    counts.clear()
                counts.setdefault(minute, Counter())[party] += 1
                if counts[minute][party] > most:
                    return error_line(f"The limit is {most:,g} requests a minute.", 429)
        return respond(request)

    return middleware
