"""What Celery and the fork server would do if left to themselves."""

import secrets
import signal
import socket
import sys
from pathlib import Path

import pytest
from kombu import Connection
from kombu.exceptions import OperationalError

from jobs.tasks import run_job
from occamweb import deployment
from tests import service
from tests.visitor import Visitor


def test_a_broker_that_never_answers_is_given_up_on(monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        for name, value in {
            "OCCAM_URL": "http://localhost:8000",
            "OCCAM_SECRET_KEY": secrets.token_hex(32),
            "OCCAM_CONTACT": "operator@example.org",
            "OCCAM_DATABASE_URL": "postgres://occam@localhost/occam",
            "OCCAM_EMAIL_URL": "smtp://localhost",
            "OCCAM_REDIS_URL": f"redis://127.0.0.1:{silent.getsockname()[1]}/0",
        }.items():
            monkeypatch.setenv(name, value)
        settings = deployment.production()
        options = settings["CELERY_BROKER_TRANSPORT_OPTIONS"]
        broker = Connection(settings["CELERY_BROKER_URL"], transport_options=options)
        with broker, pytest.raises(OperationalError, match="Timeout"):
            run_job.apply_async(retry=False, connection=broker)


@pytest.mark.slow
def test_the_service_ignores_what_surrounds_it(tmp_path, monkeypatch):
    """The user's own modules, another project's broker, and under nohup a hang-up."""
    for name in ("jobs", "engine", "igraph"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('a file of the user ran')")
    if "-m" in service.OCCAM:  # which asks for the current folder's modules
        monkeypatch.setattr(service, "OCCAM", [Path(sys.executable).with_name("occam")])
    monkeypatch.setattr(service, "OCCAM", ["nohup", *service.OCCAM])
    with service.Service(tmp_path, CELERY_BROKER_URL="another://") as site:
        user = Visitor(site)
        assert "Download CSV" in user.ended(user.search())
        site.process.send_signal(signal.SIGHUP)
        job = user.search()
        assert "Download CSV" in user.ended(job)
        assert user.get(job + "report.zip").ok
    assert site.process.returncode == 0
    assert "Restarting" not in site.log.read_text()
