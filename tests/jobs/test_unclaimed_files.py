import os
import time
from datetime import timedelta

import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db.migrations.recorder import MigrationRecorder
from django.utils import timezone

from jobs.erasing import erase_unclaimed_files
from jobs.models import Job, Owner, Upload
from tests.samples import SLEEP


def aged(name, days):
    then = time.time() - days * 86_400
    os.utime(default_storage.path(name), (then, then))
    return name


def stored(folder, days):
    return aged(default_storage.save(f"{folder}/file", ContentFile(b"records")), days)


@pytest.mark.django_db
def test_files_that_a_crash_left_are_erased_and_no_others(settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path
    MigrationRecorder.Migration.objects.update(applied=timezone.now() - timedelta(days=10))
    upload = Upload.store(Owner.objects.create(), "data.txt", ContentFile(SLEEP.encode()))
    parsed, report = stored("parsed", 5), stored("reports", 5)
    Upload.objects.update(parsed=parsed)
    Job.objects.create(owner=upload.owner, upload=upload, request={}, report_file=report)
    folders = ("uploads", "parsed", "reports")
    left = [stored(folder, 5) for folder in folders]
    being_written = [stored(folder, 0.5) for folder in folders]
    of_another_database = [stored(folder, 11) for folder in folders]
    claimed = [aged(upload.file.name, 5), parsed, report]

    erase_unclaimed_files()

    assert not any(map(default_storage.exists, left))
    assert all(map(default_storage.exists, claimed + being_written + of_another_database))
