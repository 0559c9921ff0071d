"""Limits, and fairness between users, in production and on the embedded service."""

import gzip
import re
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pytest

from benchmarks.load import run_load
from tests.mail_server import MailServer, body
from tests.production import Production
from tests.samples import SLEEP, endless_file, file_of
from tests.service import Service, eventually
from tests.visitor import Visitor

pytestmark = pytest.mark.slow

SETTINGS = {
    "OCCAM_JOB_SECONDS": "20",
    "OCCAM_JOB_MEMORY_MB": "500",
    "OCCAM_UNPACKED_MB": "1000",
    "OCCAM_LONG_JOBS": "1",
    "OCCAM_QUICK_JOBS": "4",
    "OCCAM_WEB_THREADS": "6",
}


@pytest.fixture(scope="module", params=["production", "embedded"])
def site(request, tmp_path_factory):
    if request.param == "production":
        with Production(**SETTINGS) as production:
            yield production
        return
    mail = MailServer()
    mail.start()
    smtp = {"OCCAM_EMAIL_URL": f"smtp://127.0.0.1:{mail.port}"}
    with Service(tmp_path_factory.mktemp("site"), **SETTINGS, **smtp) as service:
        service.mail = mail
        yield service
    mail.stop()


def test_long_jobs_keep_no_quick_one_waiting_and_end_at_the_time_limit(site):
    """There are more long jobs than threads, and the quick ones pass them all."""
    hog, other = Visitor(site).sign_in("hog@example.org"), Visitor(site)
    first = hog.search(endless_file(), batchOutput="hog@example.org")
    rest = [hog.search(endless_file()) for _ in range(8)]
    assert "Download CSV" in other.ended(other.search())
    assert re.search(r"Place \d in the queue ·", hog.get("/jobs/active/").text)

    active = hog.page_with("/jobs/active/", "in the queue for long jobs")
    assert re.search(r">[1-9]\d*%<", active)
    assert re.search(r">[1-9][\d.]+\sMB<", active)
    assert "Download CSV" in other.ended(other.search())
    for job in rest:
        hog.submit(job + "stop/")
    page = hog.ended(first)
    assert "past the time limit of 20 seconds" in page
    assert "(incomplete)" in page
    assert "time limit" in body(site.mail.awaited("hog@example.org", "OCCAM Results"))
    eventually(lambda: not site.children())


def test_a_job_past_the_memory_limit_keeps_its_levels_and_harms_no_other(site):
    user = Visitor(site)
    bystander = Visitor(site)
    running = bystander.search(endless_file())
    rows = np.random.default_rng(0).integers([200, 200, 1500], size=(40_000, 3))
    page = user.ended(user.search(file_of(rows, [200, 200, 1500], dv=2)))
    assert "more memory than the limit of 500 MB" in page
    assert "(incomplete)" in page
    assert "Level" in bystander.get(running).text
    bystander.submit(running + "stop/")
    assert "Stopped after" in bystander.ended(running)


def test_an_archive_past_the_limit_is_refused_within_the_memory_cap(site):
    bomb = gzip.compress(bytes(50 * 10**6)) * 21
    user = Visitor(site)
    assert "unpacks to more than 1,000,000,000 bytes" in user.ended(user.search(bomb))


def test_a_long_job_runs_at_a_low_priority_and_dies_with_its_row(site):
    user = Visitor(site)
    job = user.search(endless_file())
    (child,) = eventually(lambda: [each for each in site.children() if each.nice() == 19])
    user.submit(job + "delete/")
    eventually(lambda: not psutil.pid_exists(child.pid))
    assert user.get(job).status_code == 404


def test_waiting_scripts_leave_threads_for_others_and_stop_when_they_hang_up(site):
    def script(text, **options):
        fields = {"action": "search", "format": "y"}
        return Visitor(site).post(
            "/weboccam.cgi", data=fields, files={"data": ("x.txt", text)}, **options
        )

    with ThreadPoolExecutor(2) as pool:
        waiting = [pool.submit(script, endless_file(), timeout=4) for _ in range(2)]
        eventually(lambda: len(site.children()) == 2)
        refused = script(SLEEP)
        assert (refused.status_code, refused.headers["Retry-After"]) == (503, "10")
        assert refused.text.startswith("ERROR: Too many scripts")
        assert Visitor(site).get("/search/").ok
        assert all("timed out" in str(each.exception()) for each in waiting)
    eventually(lambda: not site.children())
    assert "Best Model(s)" in eventually(lambda: script(SLEEP)).text


def test_a_crowd_loses_no_job(site):
    assert len(run_load(site.url, users=12, jobs=60, long_jobs=2)) == 60
    eventually(lambda: not site.children())
