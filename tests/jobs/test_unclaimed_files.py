import os
import time
from datetime import timedelta

import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db.migrations.recorder import MigrationRecorder
from django.utils import timezone

from jobs.models import Job, Owner, Upload
from jobs.unclaimed import sweep_unclaimed_files
from tests.samples import SLEEP


def aged(name, days):
    then = time.time() - days * 86_400
    os.utime(default_storage.path(name), (then, then))
    return name


def stored(folder, days):
    return aged(default_storage.save(f"{folder}/file", ContentFile(b"records")), days)


def let_days_pass(folder, days):
    for mark in folder.glob("unclaimed/*/*"):
        aged(mark.relative_to(folder), days)
    sweep_unclaimed_files()


@pytest.fixture
def folder(db, settings, tmp_path, limit):
    limit(retention_days=30)
    settings.MEDIA_ROOT = tmp_path
    MigrationRecorder.Migration.objects.update(applied=timezone.now() - timedelta(days=100))
    return tmp_path


def test_files_that_no_row_names_are_kept_for_the_retention_time(folder):
    upload = Upload.store(Owner.objects.create(), "data.txt", ContentFile(SLEEP.encode()))
    parsed, report = stored("parsed", 50), stored("reports", 50)
    Upload.objects.update(parsed=parsed)
    Job.objects.create(owner=upload.owner, upload=upload, request={}, report_file=report)
    folders = ("uploads", "parsed", "reports")
    newer_than_the_dump = [stored(each, 50) for each in folders]
    of_another_database = [stored(each, 101) for each in folders]
    claimed = [aged(upload.file.name, 50), parsed, report]

    sweep_unclaimed_files()
    let_days_pass(folder, 29)
    assert all(map(default_storage.exists, newer_than_the_dump))
    let_days_pass(folder, 31)
    assert not any(map(default_storage.exists, newer_than_the_dump))
    assert all(map(default_storage.exists, claimed + of_another_database))


def test_a_file_that_is_claimed_again_starts_afresh(folder):
    name = stored("uploads", 50)
    sweep_unclaimed_files()
    upload = Upload.objects.create(owner=Owner.objects.create(), file=name)
    let_days_pass(folder, 31)
    upload.delete()
    sweep_unclaimed_files()
    assert default_storage.exists(name)


def test_with_no_retention_time_they_stay(folder, limit):
    limit(retention_days=0)
    name = stored("uploads", 50)
    sweep_unclaimed_files()
    let_days_pass(folder, 1000)
    assert default_storage.exists(name)
