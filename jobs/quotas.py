"""Refusing an upload or a job that is past a limit, before anything is stored."""

from datetime import timedelta

from django.conf import settings
from django.db.models import Sum

from engine.errors import OccamError, TooLargeError
from jobs.limits import MEGABYTE
from jobs.models import Counter, Job, Owner, Upload
from jobs.models.job import ACTIVE

TOO_MANY_LINKS = "That address has had too many links. Try again in an hour."


class QuotaError(OccamError):
    """The request is fine in itself, but its sender must wait or make room."""


def stored_bytes(owner: Owner) -> int:
    """The size of the uploads and reports of all who share this owner's quota."""
    uploads = Upload.objects.filter(owner__party=owner.party).aggregate(sum=Sum("size", default=0))
    jobs = Job.objects.filter(owner__party=owner.party).aggregate(sum=Sum("report_size", default=0))
    return int(uploads["sum"] + jobs["sum"])


def check_upload(owner: Owner, size: int) -> None:
    limits = settings.LIMITS
    if 0 < limits.upload_mb * MEGABYTE < size:
        raise TooLargeError(f"The limit for an upload is {limits.upload_mb:,g} MB. Zip the file.")
    check_storage(owner, size)
    _check_rate(owner, "uploads")


def check_job(owner: Owner, mailed: bool) -> None:
    limits = settings.LIMITS
    active = Job.objects.filter(owner__party=owner.party, state__in=ACTIVE)
    if limits.active_jobs and active.count() >= limits.active_jobs:
        raise QuotaError(
            f"The limit is {limits.active_jobs:,g} jobs queued or running{_who_shares(owner)}. "
            "Wait for one, or kill one."
        )
    check_storage(owner, 0)
    _check_rate(owner, "jobs")
    if mailed:
        check_mail(owner.party)


def check_mail(party: str) -> None:
    most = settings.LIMITS.mails_per_day
    if not Counter.allows(f"mail {party}", most, timedelta(days=1)):
        raise QuotaError(f"The limit is {most:,g} emails a day.")


def allows_link(purpose: str, address: str) -> bool:
    """Count a link mailed to this address, and return whether it is within the hourly limit."""
    # Each purpose has its own count, so that a stranger's jobs can't keep one from signing in.
    most = settings.LIMITS.links_per_hour
    return Counter.allows(f"{purpose} {address}", most, timedelta(hours=1))


def _check_rate(owner: Owner, what: str) -> None:
    most = settings.LIMITS.jobs_per_minute
    if not Counter.allows(f"{what} {owner.party}", most, timedelta(minutes=1)):
        raise QuotaError(f"The limit is {most:,g} {what} a minute. Try again soon.")


def check_storage(owner: Owner, more: int) -> None:
    most = settings.LIMITS.storage_mb
    if most and stored_bytes(owner) + more > most * MEGABYTE:
        raise QuotaError(
            f"The limit for stored data is {most:,g} MB{_who_shares(owner)}. Delete some."
        )


def _who_shares(owner: Owner) -> str:
    return "" if owner.email else ", for everyone at your network address who is not signed in"
