"""Answering a request whose body the disk has no room for, where waitress would only hang up."""

import io
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from django.http import HttpRequest, HttpResponse
from waitress.buffers import OverflowableBuffer
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser


class _LostBody(io.BytesIO):
    def __init__(self, error: OSError) -> None:
        super().__init__()
        self.error = error


class _Spool(OverflowableBuffer):
    """After a failure it drops the rest, since a browser reads no reply until it has sent all."""

    _error: OSError | None = None

    def append(self, s: Any) -> None:
        try:
            if not self._error:
                super().append(s)
                if self.overflowed:
                    super().getfile().flush()
        except OSError as error:
            self._error = error
            with suppress(OSError):
                self.close()

    def getfile(self) -> Any:
        return _LostBody(self._error) if self._error else super().getfile()

    def __len__(self) -> int:
        return 0 if self._error else super().__len__()


class _Parser(HTTPRequestParser):
    def parse_header(self, header_plus: bytes) -> None:
        super().parse_header(header_plus)
        if self.body_rcv is not None:
            self.body_rcv.buf = _Spool(self.adj.inbuf_overflow)


class Channel(HTTPChannel):
    parser_class = _Parser


def lost_bodies(respond: Callable[[HttpRequest], HttpResponse]) -> Any:
    """Middleware that raises the disk's error, for the page of faults to explain."""

    def middleware(request: HttpRequest) -> HttpResponse:
        if isinstance(body := request.META.get("wsgi.input"), _LostBody):
            raise body.error
        return respond(request)

    return middleware
