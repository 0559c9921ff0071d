"""Jobs, with their real child processes."""

import multiprocessing
import os
import threading
import time
from contextlib import contextmanager
from datetime import timedelta

import psutil
import pytest
from django.core.files.base import ContentFile
from django.core.management import call_command
from django.db import connection
from django.utils import timezone

from engine.analyses.registry import ANALYSES
from engine.analyses.results import LearnedResult
from jobs import processes, supervisor, sweeper
from jobs.child import WrittenReport
from jobs.models import Job, Owner, Upload
from jobs.parsed_copies import erase_abandoned_scratch
from jobs.patience import shutting_down
from jobs.submitting import submit
from jobs.tasks import run_job
from tests.samples import SLEEP, endless_file, read, wide_file
from tests.service import eventually

pytestmark = pytest.mark.django_db(transaction=True)


def submitted(text, **options):
    upload = Upload.store(Owner.objects.create(), "data.txt", ContentFile(text.encode()))
    return submit(upload, "search", {}, {"models": "all", **options}, {})


def fresh(job):
    return Job.objects.get(id=job.id)


def children():
    """The analyses under this process's fork server. Other tests may have a service running."""
    servers = (own for own in psutil.Process().children() if "forkserver" in str(own.cmdline()))
    return [job for server in servers for job in server.children()]


@contextmanager
def running(job):
    def work():
        run_job()
        connection.close()

    worker = threading.Thread(target=work, daemon=True)
    worker.start()
    eventually(lambda: fresh(job).progress.get("stage", "").startswith("Level "))
    yield
    eventually(lambda: not worker.is_alive())
    assert not children()


def test_a_message_delivered_twice_runs_once():
    job = submitted(SLEEP)
    run_job()
    run_job()
    job = fresh(job)
    assert (job.state, job.attempts) == ("finished", 1)
    assert job.report().headline == job.headline == "Café drinks and Shift each predict Poor sleep."


def test_bad_input_fails_with_its_line():
    job = submitted(SLEEP.replace("60", "6O"))
    run_job()
    job = fresh(job)
    assert (job.state, job.error["line"], job.report()) == ("failed", 10, None)


def test_a_crash_goes_to_the_log_and_not_to_the_user(caplog):
    job = submitted(SLEEP)
    Job.objects.update(request=job.request | {"reading": {"recipe": "no recipe"}})
    run_job()
    assert fresh(job).error["cause"] == supervisor.CRASHED
    assert "recipe.py" in caplog.text
    assert "AttributeError" in caplog.text
    assert "has no attribute" not in caplog.text  # a message may quote the user's data


def test_a_level_that_is_refused_keeps_those_before_it():
    job = submitted(wide_file(80, 50), width=5000, levels=2)
    run_job()
    job = fresh(job)
    assert (job.state, job.error["option"]) == ("failed", "width")
    assert "or more steps" in job.error["cause"]
    assert len(job.report().select(["models"])[0].rows) == 1 + 80 * 79 // 2


def test_a_job_stopped_in_the_queue_never_runs():
    job = submitted(SLEEP)
    job.stop()
    run_job()
    assert (fresh(job).state, fresh(job).attempts) == ("stopped", 0)


def test_stopping_keeps_the_finished_levels():
    job = submitted(endless_file())
    with running(job):
        eventually(lambda: fresh(job).progress["stage"] != "Level 1 of 5000")
        job.stop()
    report = fresh(job).report()
    assert (fresh(job).state, report.complete) == ("stopped", False)
    assert len(report.select(["models"])[0].rows) > 1


def test_a_child_killed_by_the_system_fails_its_job():
    job = submitted(endless_file())
    with running(job):
        children()[0].kill()
    assert (fresh(job).state, fresh(job).error["cause"]) == ("failed", supervisor.KILLED)


def test_a_worker_that_shuts_down_gives_its_job_back(request):
    request.addfinalizer(shutting_down.clear)
    job = submitted(endless_file())
    with running(job):
        shutting_down.set()
    assert (fresh(job).state, fresh(job).attempts) == ("queued", 0)


def test_a_worker_given_up_for_dead_can_write_nothing():
    job = submitted(SLEEP)
    slow = Job.claim(job.id)
    Job.objects.update(heartbeat=timezone.now() - timedelta(minutes=1))
    sweeper.sweep()
    run_job()
    slow.end("failed", WrittenReport(b"{}", "late", 1.0))
    assert (fresh(job).state, fresh(job).attempts) == ("finished", 2)
    assert fresh(job).report().complete


@pytest.mark.parametrize(
    ("silent_for", "changes", "state"),
    [
        (1, {}, "running"),
        (60, {}, "queued"),
        (60, {"stop_requested": True}, "stopped"),
        (60, {"attempts": sweeper.MOST_ATTEMPTS}, "failed"),
    ],
)
def test_the_sweeper(silent_for, changes, state):
    job = Job.claim(submitted(SLEEP).id)
    Job.objects.update(heartbeat=timezone.now() - timedelta(seconds=silent_for), **changes)
    sweeper.sweep()
    assert fresh(job).state == state


def test_the_migrations_match_the_models():
    call_command("makemigrations", check=True, dry_run=True, verbosity=0)


def test_a_running_job_shares_its_parsed_copy_and_keeps_its_scratch_folder(settings):
    job, abandoned = submitted(endless_file()), settings.MEDIA_ROOT / "scratch" / "abandoned"
    abandoned.mkdir(parents=True)
    with running(job):
        assert eventually(lambda: Upload.objects.get().summary)["count"] == 60
        erase_abandoned_scratch()
        assert [each.name for each in abandoned.parent.iterdir()] == [str(fresh(job).token)]
        job.stop()
    assert not list(abandoned.parent.iterdir())


def test_a_result_that_cannot_be_stored_fails_its_job_at_once(settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path
    (tmp_path / "reports").touch()
    job = submitted(SLEEP)
    run_job()
    assert (fresh(job).state, fresh(job).error["cause"]) == ("failed", supervisor.NOT_STORED)


@pytest.mark.parametrize("how", ["its worker shuts down", "its worker dies"])
@pytest.mark.parametrize("stopped", ["in the queue", "as it starts again"])
def test_a_job_that_was_put_back_keeps_its_finished_levels(request, settings, how, stopped):
    request.addfinalizer(shutting_down.clear)
    job = submitted(endless_file())
    with running(job):
        reached = eventually(lambda: fresh(job).reached)
        if how == "its worker dies":
            Job.objects.update(state="queued", token=None)  # as the sweeper does
        else:
            shutting_down.set()
    assert (fresh(job).state, fresh(job).has_report) == ("queued", False)
    if stopped == "in the queue":
        job.stop()
    else:
        again = Job.claim(job.id, fresh(job).long)
        again.end("stopped", WrittenReport(b"{}", "an earlier level", reached / 2))
    report = fresh(job).report()
    assert (fresh(job).state, report.complete) == ("stopped", False)
    assert len(report.tables["models"].rows) > 1
    assert len(list(settings.MEDIA_ROOT.glob(f"reports/{job.id}*"))) == 1


def test_files_reach_the_disk_before_the_rows_that_name_them(monkeypatch, settings):
    fsync, unnamed = os.fsync, set()

    def noting(descriptor):
        fsync(descriptor)
        rows = [
            *Upload.objects.values_list("file", "parsed"),
            *Job.objects.values_list("report_file"),
        ]
        named = {(settings.MEDIA_ROOT / name).stat().st_ino for row in rows for name in row if name}
        unnamed.update({os.fstat(descriptor).st_ino} - named)

    monkeypatch.setattr(os, "fsync", noting)
    job = submitted(SLEEP)
    run_job()
    job = fresh(job)
    for file in (job.upload.file, job.upload.parsed, job.report_file):
        path = settings.MEDIA_ROOT / file.name
        assert {path.stat().st_ino, path.parent.stat().st_ino} <= unnamed


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize(
    "pipeline",
    [lambda _: 1 / 0, lambda _: time.sleep(60), lambda _: os._exit(1)],
    ids=["fails", "is slow", "is killed"],
)
def test_a_finished_report_does_without_a_model_that(pipeline, monkeypatch):
    # A plain fork, so that the child has the patched method.
    monkeypatch.setattr(processes, "_context", multiprocessing.get_context("fork"))
    monkeypatch.setattr(LearnedResult, "pipeline", pipeline)
    monkeypatch.setattr(supervisor, "MODEL_SECONDS", 0.2)
    upload = Upload.store(Owner.objects.create(), "data.txt", ContentFile(SLEEP.encode()))
    job = submit(upload, "fit", {}, {"models": ["IV:DZ"]}, {})
    run_job()
    job = fresh(job)
    assert (job.state, job.report().complete, job.model_file) == ("finished", True, "")
    assert job.follow_ups.model


def test_an_export_passes_on_no_result_of_the_analysis_that_it_runs():
    heard, options = [], {"analysis": "average", "options": {"levels": 3}}
    ANALYSES["export"].run(read(SLEEP)._study, options, heard.append)
    assert heard
    assert not any(each.finished for each in heard)
