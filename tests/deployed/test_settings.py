import logging
import os
import re
import secrets
import subprocess
from pathlib import Path

import pytest

from occamweb.logs import Discreet
from tests.production import ROOT, Production, composed, program
from tests.service import OCCAM, eventually
from tests.visitor import Visitor

pytestmark = pytest.mark.slow

SETTINGS = {
    "OCCAM_SECRET_KEY": secrets.token_hex(32),
    "OCCAM_URL": "https://occam.example.edu",
    "OCCAM_CONTACT": "operator@example.org",
    "OCCAM_DATABASE_URL": "postgres://occam@127.0.0.1:1/occam",
    "OCCAM_REDIS_URL": "redis://127.0.0.1:1/0",
    "OCCAM_EMAIL_URL": "smtp://127.0.0.1:1",
}


def occam(folder, *arguments, **changes):
    environment = os.environ | SETTINGS | {"OCCAM_DATA_DIR": str(folder)} | changes
    return subprocess.run([*OCCAM, *arguments], env=environment, capture_output=True, text=True)


@pytest.mark.parametrize("command", ["web", "worker"])
@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("OCCAM_SECRET_KEY", ""),
        ("OCCAM_SECRET_KEY", "x" * 60),
        ("OCCAM_URL", ""),
        ("OCCAM_CONTACT", ""),
        ("OCCAM_CONTACT", "https://example.org/help"),
        ("OCCAM_URL", "http://occam.example.edu"),
        ("OCCAM_JOB_SECONDS", "a day"),
    ],
)
def test_production_refuses_to_start_unless_it_is_set_up(tmp_path, command, name, value):
    done = occam(tmp_path, command, **{name: value})
    assert done.returncode == 1
    assert name in done.stderr
    assert "Traceback" not in done.stderr


def test_production_passes_djangos_checks(tmp_path):
    done = occam(tmp_path, "manage", "check", "--deploy", "--fail-level", "WARNING")
    assert (done.returncode, done.stderr) == (0, "")


def test_manage_makes_no_site_of_its_own(tmp_path):
    done = occam(tmp_path, "manage", "staff", "me@example.org", OCCAM_DATABASE_URL="")
    assert (done.returncode, list(tmp_path.iterdir())) == (1, [])
    assert "There is no site here" in done.stderr


def test_the_containers_are_checked_unprivileged_and_private(tmp_path):
    services = composed(tmp_path, {"POSTGRES_PASSWORD": "secret"})
    assert all(each["healthcheck"]["test"] for each in services.values())
    assert [name for name, each in services.items() if "ports" in each] == ["web"]
    assert "127.0.0.1" in str(services["web"]["ports"])
    assert "\nUSER occam\n" in (ROOT / "Dockerfile").read_text()


def test_behind_a_proxy_with_tls():
    with Production(OCCAM_URL="https://occam.example.edu", OCCAM_ACTIVE_JOBS="1") as site:
        for service, process in (("web", "web"), ("worker", "worker1")):
            eventually(lambda service=service, process=process: site.is_healthy(service, process))
        misnamed = Visitor(site).get("/search/", allow_redirects=False)
        assert (misnamed.status_code, "operator@example.org" in misnamed.text) == (400, True)
        assert "not that of OCCAM_URL" in site.logs()
        host = {"Host": "occam.example.edu"}
        plain = Visitor(site).get("/search/", headers=host, allow_redirects=False)
        assert plain.headers["Location"] == "https://occam.example.edu/search/"
        proxied = host | {"X-Forwarded-Proto": "https"}
        page = Visitor(site).get("/search/", headers=proxied)
        assert "default-src 'self'" in page.headers["Content-Security-Policy"]
        assert page.headers["Strict-Transport-Security"] == "max-age=31536000"
        assert page.headers["Referrer-Policy"] == "strict-origin"
        assert "operator@example.org" in page.text
        assert "Secure" in page.headers["Set-Cookie"]

        site.end("worker1", "worker2")
        fields = {
            "data": {"action": "search", "batchOutput": "me@example.org"},
            "files": {"data": "x"},
        }
        statuses = [
            Visitor(site)
            .post("/weboccam.cgi", headers=proxied | {"X-Forwarded-For": chain}, **fields)
            .status_code
            for chain in ("192.0.2.1", "192.0.2.9, 192.0.2.1", "192.0.2.2")
        ]
        assert statuses == [200, 429, 200]


def test_a_log_record_has_no_link_and_no_message_of_an_exception():
    error = KeyError("a patient")
    record = logging.LogRecord(
        "django.request",
        40,
        "",
        0,
        "Error: %s",
        ("/shared/SECRET/report.csv",),
        (KeyError, error, None),
    )
    assert Discreet().format(record) == "Error: /shared/…/report.csv\nKeyError"


def documented(command):
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/deployment.md").read_text("utf-8"), re.S)
    return next(block for block in blocks if f"\n{command} " in "\n" + block)


def test_a_dollar_in_the_documented_settings_reaches_the_containers(tmp_path):
    subprocess.run(["bash", "-ec", documented("cat")], cwd=tmp_path, check=True)
    environment = composed(tmp_path, {})["web"]["environment"]
    assert ":pa$$word@" in environment["OCCAM_EMAIL_URL"]  # as Compose writes one dollar
    assert len(environment["OCCAM_SECRET_KEY"]) == 64
    assert (tmp_path / ".env").stat().st_mode & 0o77 == 0


def run_documented(command, site, folder):
    script = documented(command)
    path = f"{Path(program(command)).parent}{os.pathsep}{os.environ['PATH']}"
    environment = site.environment | {"PATH": path}
    subprocess.run(["bash", "-ec", script], cwd=folder, env=environment, check=True)


def test_the_documented_backup_restores_into_a_site_that_has_started(tmp_path):
    same = {"OCCAM_SECRET_KEY": secrets.token_hex(32)}
    with Production(**same) as old:
        run_documented("pg_dump", old, tmp_path)  # while it has no files
        user = Visitor(old)
        job = user.search()
        user.ended(job)
        report = user.get(job + "report.csv").content
        run_documented("pg_dump", old, tmp_path)
    assert {each.stat().st_mode & 0o77 for each in tmp_path.iterdir()} == {0}
    with Production(**same) as new:
        new.end("web", "worker1", "worker2")
        run_documented("pg_restore", new, tmp_path)
        new.start("web", "worker1")
        user.site = new
        assert user.get(job + "report.csv").content == report
        assert "Odds ratios" in user.ended(
            user.get(job + "fit/1/", allow_redirects=False).headers["Location"]
        )
