"""Stored files that no row names, as after a crash or the restore of an older database.

Such a file is set aside: it stays where it is, so that a newer database finds it again, and an
empty file of its name under `unclaimed/` records since when. It goes after the retention time.
"""

from contextlib import suppress
from datetime import timedelta

from django.conf import settings
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db.migrations.recorder import MigrationRecorder
from django.utils import timezone

from jobs.models import Job, Upload
from jobs.models.job import FILE_FIELDS
from jobs.storage import names_in

_MARKS = "unclaimed"


def sweep_unclaimed_files() -> None:
    """Mark the files that no row names, and delete those that have been marked for long enough.

    Files older than the database are spared, so a service started on the wrong one loses none.
    """
    database_made = min(MigrationRecorder.Migration.objects.values_list("applied", flat=True))
    retention = timedelta(settings.LIMITS.retention_days)
    for folder, rows, fields in (
        ("uploads", Upload.objects, ["file"]),
        ("parsed", Upload.objects, ["parsed"]),
        ("reports", Job.objects, FILE_FIELDS),
    ):
        stored, marked = names_in(folder), names_in(f"{_MARKS}/{folder}")
        claimed = {name for field in fields for name in rows.values_list(field, flat=True)}
        unclaimed = {name for name in stored if f"{folder}/{name}" not in claimed}
        for name in marked - unclaimed:
            default_storage.delete(f"{_MARKS}/{folder}/{name}")
        for name in unclaimed - marked:
            default_storage.save(f"{_MARKS}/{folder}/{name}", ContentFile(b""))
        for name in unclaimed & marked if retention else ():
            file, mark = f"{folder}/{name}", f"{_MARKS}/{folder}/{name}"
            with suppress(FileNotFoundError):  # another worker was sooner
                written, noticed = map(default_storage.get_modified_time, (file, mark))
                if written > database_made and noticed < timezone.now() - retention:
                    default_storage.delete(file)
                    default_storage.delete(mark)
