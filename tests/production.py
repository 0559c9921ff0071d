"""The service as docker-compose.yml describes it, on real PostgreSQL, Redis and SMTP servers."""

import os
import re
import secrets
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil
import psycopg
import pytest
import yaml

from tests.bucket import Bucket
from tests.mail_server import MailServer, free_port
from tests.service import OCCAM, PATIENCE, analyses_under, eventually, has_ended

ROOT = Path(__file__).parent.parent


def program(name):
    debians = os.pathsep.join(map(str, Path("/usr/lib/postgresql").glob("*/bin")))
    return shutil.which(name) or shutil.which(name, path=debians) or pytest.skip(f"needs {name}")


def composed(folder, settings):
    """The file as Compose itself reads it, with these settings added to .env."""
    shutil.copy(ROOT / "docker-compose.yml", folder)
    with (folder / ".env").open("a") as file:
        file.writelines(f"{name}='{value}'\n" for name, value in settings.items())
    plugin = (
        shutil.which("docker")
        and not subprocess.run(["docker", "compose", "version"], capture_output=True).returncode
    )
    compose = ["docker", "compose"] if plugin else [program("docker-compose")]
    return yaml.safe_load(subprocess.check_output([*compose, "config"], cwd=folder))["services"]


class Production:
    """Only hosts, ports and folders differ from what the containers would get.

    With a `bucket` the files are in S3, and no two processes share a folder.
    """

    def __init__(self, bucket=False, **settings):
        self.folder = Path(tempfile.mkdtemp(prefix="occamweb-site-"))
        self.folder.chmod(0o755)
        self.mail, self.processes = MailServer(), {}
        self.ports = {name: free_port() for name in ("web", "db", "redis")}
        self.url = f"http://127.0.0.1:{self.ports['web']}"
        needed = {
            "OCCAM_SECRET_KEY": secrets.token_hex(32),
            "OCCAM_URL": self.url,
            "OCCAM_EMAIL_URL": f"smtp://127.0.0.1:{self.mail.port}",
            "OCCAM_CONTACT": "operator@example.org",
            "POSTGRES_PASSWORD": secrets.token_hex(8),
        }
        self.bucket = Bucket(program("weed"), self.folder / "s3") if bucket else None
        if self.bucket:
            needed["OCCAM_STORAGE_URL"] = self.bucket.url
        self.services = composed(self.folder, needed | settings)
        self.environment = os.environ | {"OCCAM_DATA_DIR": str(self.folder / "data")}
        for name, value in self.services["web"]["environment"].items():
            self.environment[name] = self._local(str(value))
        # PostgreSQL refuses to run as root.
        self._postgres = {"user": "postgres", "cwd": "/"} if os.geteuid() == 0 else {}

    def __enter__(self):
        cluster = self.folder / "postgres"
        cluster.mkdir()
        if self._postgres:
            shutil.chown(cluster, "postgres")
        initdb = [
            program("initdb"),
            "-D",
            cluster,
            "-U",
            "occam",
            "-A",
            "trust",
            "-E",
            "UTF8",
            "-N",
        ]
        subprocess.run(initdb, check=True, capture_output=True, **self._postgres)
        self.mail.start()
        try:
            if self.bucket:
                self.bucket.start()
            self.start("db", "redis")
            with psycopg.connect(
                f"postgres://occam@127.0.0.1:{self.ports['db']}/postgres", autocommit=True
            ) as db:
                db.execute("CREATE DATABASE occam")
            self.start("web", "worker1", "worker2")
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.end(*reversed(list(self.processes)))
        self.mail.stop()
        if self.bucket:
            self.bucket.stop()
        shutil.rmtree(self.folder)

    def start(self, *names):
        for name in names:
            own = {"env": self.environment_of(name), "cwd": self.folder}
            options = self._postgres if name == "db" else own
            with (self.folder / f"{name}.log").open("a") as log:
                began = log.tell()
                process = subprocess.Popen(self._command(name), stdout=log, stderr=log, **options)
            self.processes[name] = process, began
        for name in names:
            eventually(lambda name=name: self._is_ready(name))

    def environment_of(self, name):
        (temporary := self.folder / f"{name}.tmp").mkdir(exist_ok=True)
        apart = {"OCCAM_DATA_DIR": str(self.folder / f"{name}.data")} if self.bucket else {}
        return self.environment | {"TMPDIR": str(temporary)} | apart

    def end(self, *names, how=signal.SIGTERM):
        """Signal each, and wait until it and all that it started are gone."""
        for name in names:
            process, _ = self.processes.pop(name)
            if process.poll() is None:
                descendants = psutil.Process(process.pid).children(recursive=True)
                process.send_signal(signal.SIGINT if name == "db" else how)
                process.wait(PATIENCE)
                eventually(lambda descendants=descendants: all(map(has_ended, descendants)))

    def children(self, *workers):
        names = workers or ("worker1", "worker2")
        return [each for name in names for each in analyses_under(self.processes[name][0].pid)]

    def is_healthy(self, service, name):
        kind, *words = self.services[service]["healthcheck"]["test"]
        words = [word.replace(":8000", f":{self.ports['web']}") for word in words]
        words = [word.replace("/tmp/healthy", self._local("/tmp/healthy", name)) for word in words]
        command = ["sh", "-c", *words] if kind == "CMD-SHELL" else [sys.executable, *words[1:]]
        return not subprocess.run(command, env={"PATH": os.defpath}, capture_output=True).returncode

    def query(self, statement):
        with psycopg.connect(self.environment["OCCAM_DATABASE_URL"]) as db:
            return db.execute(statement).fetchall()

    def logs(self):
        return "".join(path.read_text() for path in self.folder.glob("w*.log"))

    def _command(self, name):
        command = [
            self._local(str(word), name) for word in self.services[name.rstrip("12")]["command"]
        ]
        if name == "db":
            place = [
                "-D",
                self.folder / "postgres",
                "-p",
                str(self.ports["db"]),
                "-k",
                "",
                "-h",
                "127.0.0.1",
            ]
            return [program("postgres"), *command[1:], *place]
        if name == "redis":
            return [
                program("redis-server"),
                *command[1:],
                "--bind",
                "127.0.0.1",
                "--port",
                str(self.ports["redis"]),
            ]
        return [*OCCAM, *command[1:]]

    def _local(self, text, name=""):
        text = re.sub(
            r"(db):5432|(redis):6379", lambda m: f"127.0.0.1:{self.ports[m[1] or m[2]]}", text
        )
        whole = {"0.0.0.0": "127.0.0.1", "/tmp/healthy": str(self.folder / f"{name}.healthy")}
        return (whole | {"8000": str(self.ports["web"])}).get(text, text) if name else text

    def _is_ready(self, name):
        process, began = self.processes[name]
        log = (self.folder / f"{name}.log").read_bytes()[began:].decode()
        assert process.poll() is None, log
        return re.search("Serving|Waiting for jobs|[Rr]eady to accept", log)
