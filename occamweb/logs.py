"""Keeping users' data and secret links out of the log."""

import logging
import re
from typing import Any

from jobs.child import without_data

_SECRET_PATH = re.compile(r"/(prove|shared)/[^/\s]+")


class Discreet(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        record.exc_text = None  # another handler's formatter may have cached it whole
        if record.name.startswith("celery.app.trace") and record.exc_info:
            record.msg, record.args = "A task failed.", None
        if record.name == "django.security.DisallowedHost":  # whose advice names no setting of ours
            record.msg = "A request's Host is not that of OCCAM_URL. A proxy must pass it on."
            record.args = record.exc_info = None
        return _SECRET_PATH.sub(r"/\1/…", super().format(record))

    def formatException(self, exception: Any) -> str:  # noqa: N802
        return without_data(exception[1])
