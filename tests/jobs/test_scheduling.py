"""The order in which jobs are claimed."""

import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from django.core.files.base import ContentFile
from django.db import connection

from jobs.models import Job, Mail, Owner, Upload
from jobs.scheduling import next_job
from jobs.submitting import submit
from jobs.tasks import send_mail

pytestmark = pytest.mark.django_db(transaction=True)


def queued(party, count=1, long=False):
    upload = Upload.store(Owner.objects.create(party=party), "data.txt", ContentFile(b"x"))
    for _ in range(count):
        submit(upload, "search", {}, {}, {})
    upload.jobs.update(long=long)
    return upload.owner


def served():
    with next_job() as job:
        job.end("finished")
    return job.owner


@pytest.mark.parametrize("long", [False, True])
@pytest.mark.parametrize("crowd", ["a backlog", "fresh cookies", "neighbours at its address"])
def test_a_newcomer_goes_before_those_who_were_just_served(crowd, long):
    for _ in range(6 if crowd == "fresh cookies" else 1):
        queued("there", 3, long)
    served()
    newcomer = queued("there" if "neighbours" in crowd else "here", long=long)
    assert served() == newcomer


def test_claims_made_all_at_once_keep_to_the_cap():
    queued("there", 6)
    together = threading.Barrier(6)

    def claim(_):
        together.wait()
        with next_job() as job:
            together.wait()
        connection.close()
        return job

    with ThreadPoolExecutor(6) as pool:
        assert len(list(filter(None, pool.map(claim, range(6))))) == 2


def test_backlogs_leave_threads_for_others(settings):
    settings.QUICK_JOBS = 6
    for party in "abc":
        queued(party, 5)
    with ExitStack() as running:
        assert sum(bool(running.enter_context(next_job())) for _ in range(6)) == 3
    assert Job.objects.filter(state="running").values("owner").distinct().count() == 3


def test_a_mail_server_that_hangs_holds_one_thread(settings):
    upload = queued("here").uploads.get()
    for number in range(2):
        submit(upload, "search", {}, {}, {}, f"user{number}@example.org")
    with socket.create_server(("127.0.0.1", 0)) as silent, ThreadPoolExecutor(1) as pool:
        settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
        settings.EMAIL_HOST, settings.EMAIL_PORT = silent.getsockname()
        pool.submit(lambda: (send_mail(), connection.close()))
        with silent.accept()[0]:
            send_mail()
            assert Mail.objects.filter(attempts=1).count() == 1
