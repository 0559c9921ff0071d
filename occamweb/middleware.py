"""Middleware that answers before the site does."""

import threading
import time
from collections import Counter
from collections.abc import Callable

from django.conf import settings
from django.db import Error, connection
from django.http import HttpRequest, HttpResponse

from occamweb.owners import client_party

Handler = Callable[[HttpRequest], HttpResponse]


def error_line(cause: str, status: int) -> HttpResponse:
    response = HttpResponse(f"ERROR: {cause}\n", "text/plain; charset=utf-8", status=status)
    if status in (429, 503):
        response["Retry-After"] = "10"
    return response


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
