"""The whole service in one process: web and sweeper in threads, and the worker in the main one."""

import os
import socket
import threading
import warnings

import django
from celery.exceptions import SecurityWarning
from django.conf import settings
from django.core.management import call_command
from django.core.wsgi import get_wsgi_application
from waitress.server import create_server

_HOST = "127.0.0.1"
_WEB_THREADS = 8
_JOBS_AT_ONCE = 8  # more than the cores, so that a quick job needn't wait for long ones


class StartError(Exception):
    """Something that whoever starts the service can put right."""


def run(port: int) -> None:
    listener = _listen(port)
    _prepare_database()

    from jobs import processes, sweeper  # these need Django set up
    from jobs.celery import app

    print("Loading the kernels. The first start compiles them, in about half a minute.", flush=True)
    processes.start_fork_server()
    sweeper.forget_messages()
    server = create_server(
        get_wsgi_application(),
        sockets=[listener],
        threads=_WEB_THREADS,
        max_request_body_size=settings.MAX_UPLOAD_BYTES + 10**6,  # with room for the other fields
    )
    for background in (server.run, sweeper.keep_sweeping):
        threading.Thread(target=background, daemon=True).start()
    address = f"http://{_HOST}:{listener.getsockname()[1]}/"
    print(f"Data folder: {settings.DATA_DIR}\nServing at {address} (Ctrl+C stops)", flush=True)

    # Celery warns root about messages from outside, and none can reach this broker.
    warnings.simplefilter("ignore", SecurityWarning)
    # Threads, because the processes of a prefork pool may not start children.
    pool = ["--pool=threads", f"--concurrency={_JOBS_AT_ONCE}"]
    alone = ["--without-gossip", "--without-mingle", "--without-heartbeat"]
    app.worker_main(["--quiet", "worker", "--loglevel=WARNING", *pool, *alone])


def _listen(port: int) -> socket.socket:
    try:
        return socket.create_server((_HOST, port))
    except OSError as error:
        reason = os.strerror(error.errno or 0)
        raise StartError(f"Can't use port {port}: {reason}. Choose another with --port.") from None


def _prepare_database() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "occamweb.settings"
    os.umask(0o077)  # the database holds sessions and results, in a folder that may be shared
    try:
        django.setup()
    except OSError as error:
        raise StartError(
            f"Can't use {error.filename}: {error.strerror}. Choose another folder with --data-dir."
        ) from None
    call_command("migrate", verbosity=0)
