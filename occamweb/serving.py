"""Starting the service: whole in one process, or as the web and worker processes of production."""

import errno
import os
import signal
import socket
import sys
import threading
import time
import warnings
from pathlib import Path
from typing import Any

import django
from celery.exceptions import SecurityWarning
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.management import call_command, execute_from_command_line
from django.core.wsgi import get_wsgi_application
from django.db import OperationalError, connection
from django.db.migrations.exceptions import MigrationSchemaMissing
from waitress.server import create_server

from occamweb.deployment import SQLITE_FILE, data_folder
from occamweb.spooling import Channel

_LOOPBACK = "127.0.0.1"
_SIGNALS_KEPT_FROM_CELERY = ("SIGHUP", "SIGQUIT")  # by name, since Windows has neither
_FILES_IN_A_FORM = 3
_MIGRATION_LOCK = 0x0CCA
_RETRIES_OF_DATABASE = 30


class StartError(Exception):
    """Something that whoever starts the service can put right."""


def embedded(port: int) -> None:
    """Run the whole service: web server and sweeper in threads, and the worker in the main one."""
    listener = _listen(_LOOPBACK, port)
    os.environ["OCCAM_EMBEDDED_URL"] = f"http://{_LOOPBACK}:{listener.getsockname()[1]}"
    _set_up(production=False)
    _migrate()
    _load_kernels()
    threading.Thread(target=_web_server(listener).run, daemon=True).start()
    print(
        f"Data folder: {settings.DATA_DIR}\nServing at {settings.SITE_URL}/ (Ctrl+C stops)",
        flush=True,
    )
    _run_worker(None)


def web(host: str, port: int) -> None:
    _set_up(production=True)
    listener = _listen(host, port)
    _migrate()
    server = _web_server(listener)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))  # waitress then finishes its requests
    print(f"Serving {settings.SITE_URL}/ on {host}, port {listener.getsockname()[1]}", flush=True)
    server.run()


def worker(health_file: Path | None) -> None:
    _set_up(production=True)
    _migrate()
    _load_kernels()
    print("Waiting for jobs.", flush=True)
    _run_worker(health_file)


def manage(arguments: list[str]) -> None:
    """Run a Django management command for the service that the environment describes."""
    production = bool(os.environ.get("OCCAM_DATABASE_URL"))
    if not production and not (data_folder() / SQLITE_FILE).exists():
        raise StartError(
            "There is no site here. Set the variables of your shared site, or OCCAM_DATA_DIR for "
            "the folder of occam serve."
        )
    _set_up(production)
    execute_from_command_line(["occam manage", *arguments])


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=1024
        )
    except OSError as error:
        reason = os.strerror(error.errno or 0)
        raise StartError(f"Can't use port {port}: {reason}. Choose another with --port.") from None


def _set_up(production: bool) -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "occamweb.settings"
    os.environ["OCCAM_PRODUCTION"] = str(production)
    for name in [name for name in os.environ if name.startswith("CELERY_")]:
        del os.environ[name]  # another project's, which Celery would prefer to the settings
    os.umask(0o077)  # the database holds sessions and results, in a folder that may be shared
    try:
        django.setup()
        _make_folders()
    except OSError as error:
        advice = (
            "Give it to this user, or set OCCAM_DATA_DIR to another folder."
            if production
            else "Choose another folder with --data-dir."
        )
        raise StartError(f"Can't use {error.filename}: {error.strerror}. {advice}") from None
    except (ImproperlyConfigured, ValueError) as error:
        raise StartError(str(error)) from None


def _make_folders() -> None:
    """Make the data folders, which a backup expects, and check that this user can use them."""
    for name in ("uploads", "reports", "parsed", "scratch"):
        (folder := Path(settings.MEDIA_ROOT, name)).mkdir(parents=True, exist_ok=True)
        if not os.access(folder, os.R_OK | os.W_OK | os.X_OK):
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(folder))


def _migrate() -> None:
    """Wait for the database and migrate it, under a lock so that processes start in any order."""
    for retries in range(_RETRIES_OF_DATABASE + 1):
        try:
            connection.ensure_connection()
            break
        except OperationalError as error:
            if retries == _RETRIES_OF_DATABASE:
                raise StartError(f"Can't reach the database: {error}") from None
            if not retries:
                print(f"Waiting for the database: {error}", file=sys.stderr, flush=True)
            time.sleep(1)
    if connection.vendor == "postgresql":
        connection.cursor().execute("SELECT pg_advisory_lock(%s)", [_MIGRATION_LOCK])
    try:
        call_command("migrate", verbosity=0)
    except MigrationSchemaMissing as error:
        raise StartError(f"{error} The database must belong to its user.") from None
    connection.close()  # which releases the lock


def _load_kernels() -> None:
    from jobs import processes  # this and the like need Django set up

    print("Loading the kernels. The first start compiles them, in a minute or two.", flush=True)
    processes.start_fork_server()


def _web_server(listener: socket.socket) -> Any:
    proxy = os.environ.get("OCCAM_TRUSTED_PROXY", _LOOPBACK) if settings.PRODUCTION else ""
    forwarding: dict[str, Any] = {
        "trusted_proxy": proxy,
        "trusted_proxy_count": int(os.environ.get("OCCAM_PROXY_COUNT") or 1),
        "trusted_proxy_headers": {"x-forwarded-for", "x-forwarded-proto"},
    }
    largest = settings.LIMITS.upload_mb * _FILES_IN_A_FORM or 1e7
    server: Any = create_server(
        get_wsgi_application(),
        sockets=[listener],
        threads=settings.WEB_THREADS,
        connection_limit=900,
        asyncore_use_poll=True,
        channel_request_lookahead=1,  # so that a waiting script is seen to hang up
        max_request_body_size=int((largest + 3) * 1e6),  # with room for the other fields
        **(forwarding if proxy else {}),
    )
    server.channel_class = Channel
    return server


def _run_worker(health_file: Path | None) -> None:
    from jobs import helping, sweeper
    from jobs.celery import app

    threading.Thread(target=sweeper.keep_sweeping, args=[health_file], daemon=True).start()
    threading.Thread(target=helping.keep_helping, daemon=True).start()
    # Celery warns root about pickled messages, and this worker takes only JSON.
    warnings.simplefilter("ignore", SecurityWarning)
    # On SIGQUIT Celery would wait for the jobs, and on SIGHUP restart, even under nohup.
    kept = (each for each in signal.Signals if each.name in _SIGNALS_KEPT_FROM_CELERY)
    inherited = {each: signal.getsignal(each) for each in kept}

    class Worker(app.Worker):  # type: ignore[misc,name-defined]  # a class made for this app
        def install_platform_tweaks(self, worker: object) -> None:
            super().install_platform_tweaks(worker)
            for each, handler in inherited.items():
                signal.signal(each, handler)

    running = Worker(
        pool_cls="threads",  # the processes of a prefork pool may not start children
        concurrency=settings.LONG_JOBS + settings.QUICK_JOBS,
        loglevel="WARNING",
        quiet=True,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    )
    running.start()
    sys.exit(running.exitcode)  # which app.worker_main would drop, hiding a failure from systemd
