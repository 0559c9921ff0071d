"""Whatever fails, every accepted job ends with one result and its mail, and leaves no child."""

import shutil
import signal
import time
from itertools import count

import psutil
import pytest
import redis
from celery import Celery

from tests.engine.data.test_tables import workbook
from tests.mail_server import MailServer, attachments, body
from tests.production import Production
from tests.samples import SLEEP, endless_file
from tests.service import Service, eventually
from tests.visitor import Visitor

pytestmark = pytest.mark.slow

_users = count()


@pytest.fixture(scope="module")
def site():
    with Production() as production:
        yield production


@pytest.fixture
def user(site):
    visitor = Visitor(site)
    visitor.address = f"user{next(_users)}@example.org"
    yield visitor.sign_in(visitor.address)
    eventually(lambda: not site.children())
    assert site.query("SELECT 1 FROM jobs_job WHERE state IN ('queued', 'running')") == []


def mailed(user, subject, *text):
    return user.search(*text, batchOutput=user.address, emailSubject=subject)


def assert_one_result_and_mail(site, user, job, subject):
    assert "Download CSV" in user.ended(job)
    assert "data.csv" in attachments(site.mail.awaited(user.address, subject))
    user.page_with(job, "Sent to")
    assert len(site.mail.to(user.address, subject)) == 1
    assert len(list((site.folder / "data/files/reports").glob(job.split("/")[2] + "*"))) == 1


def attempts(site, job):
    return site.query(f"SELECT attempts FROM jobs_job WHERE id = '{job.split('/')[2]}'")[0][0]


def queue_of(site):
    return f"occamweb:127.0.0.1:{site.ports['web']}:occamweb"


def stop_once_it_has_a_level(user, job):
    user.page_with(job, r"Level ([2-9]|\d\d+) of")
    user.submit(job + "stop/")


def test_a_worker_is_killed_mid_job(site, user):
    job = mailed(user, "killed", endless_file())
    victim = eventually(lambda: [name for name in ("worker1", "worker2") if site.children(name)])[0]
    site.end(victim, how=signal.SIGKILL)
    eventually(lambda: attempts(site, job) == 2)
    stop_once_it_has_a_level(user, job)
    site.start(victim)
    assert_one_result_and_mail(site, user, job, "killed")


def test_redis_restarts_with_its_queue_lost(site, user):
    site.end("worker1", "worker2")
    queued = mailed(user, "queued")
    assert redis.Redis(port=site.ports["redis"]).llen(queue_of(site))
    site.end("redis", how=signal.SIGKILL)
    meanwhile = mailed(user, "meanwhile")
    site.start("redis", "worker1", "worker2")
    assert_one_result_and_mail(site, user, queued, "queued")
    assert_one_result_and_mail(site, user, meanwhile, "meanwhile")


def test_redis_and_the_database_restart_under_a_running_job(site, user):
    running = mailed(user, "running", endless_file())
    user.page_with(running, "Level")
    site.end("redis", how=signal.SIGKILL)
    site.end("db")
    assert user.get("/health/").status_code == 503
    site.start("db", "redis")
    assert_one_result_and_mail(site, user, mailed(user, "later"), "later")
    stop_once_it_has_a_level(user, running)
    assert_one_result_and_mail(site, user, running, "running")
    assert attempts(site, running) == 1


def test_a_job_that_ends_while_the_database_is_down_is_not_computed_again(site, user):
    user.api("GET", "jobs")
    job = mailed(user, "outlasts", endless_file().replace("levels 5000", "levels 30"))
    (child,) = eventually(site.children)
    child.suspend()
    site.end("db")
    child.resume()
    eventually(lambda: not site.children())
    refused = user.api("GET", "jobs")
    assert (refused.status_code, "database" in refused.json()["cause"]) == (503, True)
    assert "database can" in user.get("/jobs/").text
    time.sleep(6)
    site.start("db")
    assert_one_result_and_mail(site, user, job, "outlasts")
    assert attempts(site, job) == 1


def test_a_cleaner_removes_the_workers_temporary_files(site, user):
    removed = [*site.folder.glob("worker?.tmp/*")]
    for each in removed:
        shutil.rmtree(each)
    assert removed
    assert_one_result_and_mail(site, user, job := mailed(user, "cleaned"), "cleaned")
    assert attempts(site, job) == 1


def test_an_upload_to_a_full_disk_is_refused_with_the_cause(site, user):
    """No file of the web process may grow, which is what a full disk is to it."""
    user.api("GET", "jobs")
    web, uploads = psutil.Process(site.processes["web"][0].pid), site.folder / "data/files/uploads"
    before, room = set(uploads.glob("*")), web.rlimit(psutil.RLIMIT_FSIZE)
    web.rlimit(psutil.RLIMIT_FSIZE, (100_000, room[1]))
    try:
        for lines in (20_000, 2_000_000):  # one that waits in memory, and one that doesn't
            text = SLEEP + "# more\n" * lines
            page = user.submit("/search/", {"data": ("data.txt", text)})
            assert (page.status_code, "disk is full" in page.text) == (507, True)
            reply = user.api("POST", "uploads", files={"file": ("data.txt", text)})
            assert (reply.status_code, "disk is full" in reply.json()["cause"]) == (507, True)
    finally:
        web.rlimit(psutil.RLIMIT_FSIZE, room)
    assert set(uploads.glob("*")) == before
    assert_one_result_and_mail(site, user, mailed(user, "room"), "room")


def test_the_whole_service_restarts(site, user):
    done, running = user.search(), mailed(user, "running", endless_file())
    user.ended(done)
    user.page_with(running, "Level")
    site.end("worker1", "worker2")
    queued = mailed(user, "queued")
    site.end("web", "redis", "db")
    site.start("db", "redis", "web", "worker1", "worker2")
    stop_once_it_has_a_level(user, running)
    assert "Download CSV" in user.get(done).text
    assert_one_result_and_mail(site, user, running, "running")
    assert_one_result_and_mail(site, user, queued, "queued")
    assert "its worker shut down" in user.get(running).text


def test_every_message_is_delivered_several_times(site, user):
    site.end("worker1", "worker2")
    job, broker = mailed(user, "copies"), redis.Redis(port=site.ports["redis"])
    broker.rpush(queue_of(site), *broker.lrange(queue_of(site), 0, -1) * 5)
    site.start("worker1", "worker2")
    assert_one_result_and_mail(site, user, job, "copies")
    assert attempts(site, job) == 1


def test_another_programs_tasks_are_left_in_a_shared_redis(site, user):
    broker = redis.Redis(port=site.ports["redis"])
    ours = set(broker.keys())
    with Celery(broker=site.environment["OCCAM_REDIS_URL"], set_as_current=False) as other:
        other.send_task("billing.charge", ["card 4111"])
    assert_one_result_and_mail(site, user, mailed(user, "beside"), "beside")
    assert broker.llen("celery") == 1
    assert "4111'" not in site.logs()
    assert all(key.startswith(b"occamweb:") for key in ours)


def test_a_job_whose_worker_was_killed_is_stopped_with_its_levels(site, user):
    job = user.search(endless_file())
    row = f"FROM jobs_job WHERE id = '{job.split('/')[2]}'"
    eventually(lambda: site.query(f"SELECT 1 {row} AND reached > 0"))
    site.end("worker1", "worker2", how=signal.SIGKILL)
    user.submit(job + "stop/")
    site.start("worker1", "worker2")
    assert "(incomplete)" in user.ended(job)


def test_nothing_of_a_deleted_account_is_left(site, user):
    assert_one_result_and_mail(site, user, job := mailed(user, "Trial 4711"), "Trial 4711")
    Visitor(site).submit("/account/sign-in/", email=user.address)
    user.submit("/account/delete/")
    tables = site.query("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
    rows = str([site.query(f"SELECT row::text FROM {name} AS row") for (name,) in tables])
    assert [text for text in (user.address, "Trial 4711", job.split("/")[2]) if text in rows] == []


def test_the_mail_server_is_down_for_a_while(site, user):
    site.mail.stop()
    good, bad = mailed(user, "good"), mailed(user, "bad", ":nominal\nx,2,1,a\n:data\n0 many\n")
    user.page_with("/jobs/", "Not yet sent to .*, after 2 tries")
    site.mail.start()
    assert_one_result_and_mail(site, user, good, "good")
    assert "Line 4: The count" in body(site.mail.awaited(user.address, "bad"))
    user.page_with(bad, "Sent to")


def test_the_embedded_service_is_killed_while_its_mail_server_is_down(tmp_path):
    mail = MailServer()
    mail.start()
    with Service(tmp_path, OCCAM_EMAIL_URL=f"smtp://127.0.0.1:{mail.port}") as site:
        site.mail, user = mail, Visitor(site)
        user.address = "me@example.org"
        user.sign_in(user.address)
        mail.stop()
        done, running = mailed(user, "done"), mailed(user, "running", endless_file())
        user.page_with(done, "Not yet sent")
        user.page_with(running, "Level")
        site.end(signal.SIGKILL)
    mail.start()
    with site:
        eventually(site.children)
        stop_once_it_has_a_level(user, running)
        assert_one_result_and_mail(site, user, done, "done")
        assert_one_result_and_mail(site, user, running, "running")
        assert not site.children()
    mail.stop()


def test_the_logs_hold_no_secret_and_no_address(site):
    secrets = [site.environment["OCCAM_SECRET_KEY"], site.environment["POSTGRES_PASSWORD"]]
    assert [text for text in (*secrets, "example.org", "Café") if text in site.logs()] == []


def test_a_nul_in_a_heading_fails_no_job(user):
    rows = [["a_x0000_b", "c"], *[["x_x0000_", "none"], ["y", 1], ["y", 2]] * 3]
    page = user.run("/search/", {"data": ("a.xlsx", workbook(rows))})
    assert "Role of ab" in user.get(page).text
    assert "Download CSV" in user.ended(user.prepare(user.run(page + "answer/0/0/"), "on"))
