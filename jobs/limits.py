"""The service's limits. Each comes from the environment variable of its name: OCCAM_UPLOAD_MB."""

import os
from dataclasses import dataclass, field, fields
from typing import Any

from django.core.exceptions import ImproperlyConfigured

MEGABYTE = 10**6


def _limit(production: float, embedded: float, label: str) -> Any:
    return field(metadata={"production": production, "embedded": embedded, "label": label})


@dataclass(frozen=True)
class Limits:
    """A value for each limit, or 0 for none. Quotas are per account, or else per client address."""

    upload_mb: float = _limit(1000, 1000, "Size of one upload, in MB")
    unpacked_mb: float = _limit(2000, 2000, "Its size when unpacked, in MB")
    variables: float = _limit(100_000, 0, "Columns, or variables declared, in one file")
    job_seconds: float = _limit(86_400, 0, "Time for one job, in seconds")
    job_memory_mb: float = _limit(8000, 0, "Memory for one job, in MB")
    active_jobs: float = _limit(100, 0, "Your jobs that are queued or running")
    storage_mb: float = _limit(10_000, 0, "Your uploads and reports, in MB")
    jobs_per_minute: float = _limit(300, 0, "Your new jobs, and your uploads, in a minute")
    requests_per_minute: float = _limit(10_000, 0, "Requests from your address in a minute")
    mails_per_day: float = _limit(500, 0, "Emails that you ask for in a day")
    links_per_hour: float = _limit(
        5, 5, "Sign-in links, and confirmations, to one address in an hour"
    )
    attachment_mb: float = _limit(10, 10, "Attachments of one email, in MB")
    retention_days: float = _limit(30, 0, "Days that unused data is kept, if no account owns it")

    @classmethod
    def from_environment(cls, production: bool) -> "Limits":
        values = {}
        for limit in fields(cls):
            name = f"OCCAM_{limit.name.upper()}"
            default = limit.metadata["production" if production else "embedded"]
            try:
                values[limit.name] = float(os.environ.get(name) or default)
            except ValueError:
                values[limit.name] = -1
            if not 0 <= values[limit.name] < 1e12:
                raise ImproperlyConfigured(f"{name} must be a number, or 0 for no limit.")
        return cls(**values)

    def listed(self) -> list[tuple[str, str]]:
        values = ((limit.metadata["label"], getattr(self, limit.name)) for limit in fields(self))
        return [(label, f"{value:,.10g}" if value else "none") for label, value in values]
