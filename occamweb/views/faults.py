"""The reply to a request that failed, with the cause if that is the server's state and no bug."""

import errno
import sys

from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string

from occamweb.middleware import error_line

_FULL = "The server's disk is full, so nothing was stored. Try again later, or delete some data."
_NO_DATABASE = "The site's database can't be reached just now. Nothing is lost: try again shortly."
_NO_STORAGE = "The site's storage can't be reached just now. Try again shortly."
_OURS = "The fault is in occamweb, and the server's log has the details."


def server_error(request: HttpRequest) -> HttpResponse:
    """Django calls this while it handles the exception. The page needs no database."""
    status, cause = _explained(sys.exception())
    if request.path.startswith(("/api/", "/weboccam.cgi")):
        return error_line(cause, status)
    response = HttpResponse(
        render_to_string("500.html", {"cause": cause, "status": status}), status=status
    )
    if status == 503:
        response["Retry-After"] = "10"
    return response


def _explained(error: BaseException | None) -> tuple[int, str]:
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return 507, _FULL
    if isinstance(error, InterfaceError | OperationalError):
        return (507, _FULL) if "disk is full" in str(error) else (503, _NO_DATABASE)
    return (503, _NO_STORAGE) if isinstance(error, ConnectionError) else (500, _OURS)
