"""Deleting jobs and data with their files, on request or when they expire.

To *erase* leaves no trace in the data folder. To *discard* skips the slow rewrite of SQLite's file,
and is for what the site itself drops in the course of a request.
"""

import logging
from collections.abc import Iterable
from datetime import timedelta

from django.conf import settings
from django.contrib.sessions.models import Session
from django.core.files.storage import default_storage
from django.db import OperationalError, connection, transaction
from django.db.models import Q, QuerySet
from django.db.models.functions import Now

from jobs.mail_backends import erase_unclaimed_mail
from jobs.models import Counter, Job, Owner, Proof, Upload
from jobs.models.job import ACTIVE, FILE_FIELDS

logger = logging.getLogger(__name__)


def jobs_using(uploads: Iterable[Upload]) -> QuerySet[Job]:
    """The jobs that would go with these uploads: their own, and those of any that they are in."""
    ids = {upload.id for upload in uploads}
    for _ in range(2):  # rows are in declarations, which may be in a pair
        ids |= set(
            Upload.objects.filter(Q(first__in=ids) | Q(second__in=ids)).values_list("id", flat=True)
        )
    return Job.objects.filter(upload__in=ids)


def erase_jobs(jobs: QuerySet[Job]) -> None:
    for job in jobs.select_related("upload__first"):
        _forget_form(job)
    discard_jobs(jobs)
    _erase_traces()


def erase_upload(*uploads: Upload) -> None:
    for upload in uploads:
        discard_upload(upload)
    _erase_traces()


def erase_owner(owner: Owner) -> None:
    """Erase an owner and all its data, with the sign-in links that it asked for or was sent."""
    discard_jobs(owner.jobs.all())
    for upload in owner.uploads.all():
        discard_upload(upload)
    Proof.objects.filter(Q(asker=owner) | Q(email=owner.email or "", job=None)).delete()
    owner.delete()
    _erase_traces()


def erase_expired() -> None:
    """Erase old counters, sessions and links, and unused data that no account owns."""
    Counter.objects.filter(expires__lt=Now()).delete()
    Session.objects.filter(expire_date__lt=Now()).delete()
    erased = Proof.objects.filter(expires__lt=Now()).delete()[0]
    if days := settings.LIMITS.retention_days:
        long_ago = Now() - timedelta(days)
        for upload in Upload.objects.filter(owner__email=None, used__lt=long_ago):
            if upload.jobs.filter(state__in=ACTIVE).exists():
                upload.touch()
        for upload in Upload.objects.filter(owner__email=None, used__lt=long_ago):
            discard_upload(upload)
            erased += 1
        idle = Owner.objects.filter(email=None, uploads=None, jobs=None, tokens=None, proofs=None)
        idle.filter(is_shared=False, created__lt=long_ago).delete()
    if erased:
        _erase_traces()


def discard_jobs(jobs: QuerySet[Job]) -> None:
    """Delete jobs and their files. A running one's worker finds its row gone, and kills it."""
    with transaction.atomic():
        rows = list(jobs.select_for_update(of=["self"]).values_list("id", *FILE_FIELDS))
        Job.objects.filter(id__in=[row[0] for row in rows]).delete()
        transaction.on_commit(lambda: _delete(name for row in rows for name in row[1:]))


def discard_upload(upload: Upload) -> None:
    """Delete an upload and its files, with its jobs and whatever it is a part of."""
    with transaction.atomic():
        row = Upload.objects.select_for_update().filter(id=upload.id)
        files = row.values_list("file", "parsed").first() or ()
        for whole in Upload.objects.filter(Q(first=upload) | Q(second=upload)):
            discard_upload(whole)
        for job in upload.jobs.all() if upload.prepared != upload else ():
            _forget_form(job)
        discard_jobs(Job.objects.filter(upload=upload))
        row.delete()
        transaction.on_commit(lambda: _delete(files))


def _forget_form(job: Job) -> None:
    """Remove the copies of a job's form, with any address, from the pages that led to it."""
    for page in job.upload.prepared.jobs.filter(typed__then__has_key="typed"):
        if page.typed["then"]["typed"] == job.typed:
            Job.objects.filter(id=page.id).update(typed=page.typed | {"then": None})


def _erase_traces() -> None:
    """Erase what deleted rows leave behind: mail in its folder, and bytes in SQLite's files."""

    def erase() -> None:
        erase_unclaimed_mail()
        if connection.vendor == "sqlite":
            try:
                with connection.cursor() as cursor:
                    cursor.execute("VACUUM")
                    cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
            except OperationalError:  # as on a full disk, which is a reason to delete
                logger.exception("The database's file could not be rewritten after a deletion.")

    transaction.on_commit(erase)


def _delete(names: Iterable[str]) -> None:
    for name in filter(None, names):
        default_storage.delete(name)
