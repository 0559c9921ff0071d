"""The commands that start and manage the service."""

import os
from pathlib import Path
from typing import Annotated

import typer

from occam.cli.errors import fail

Port = Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")]


def serve(
    port: Port = 8000,
    data_dir: Annotated[
        Path | None,
        typer.Option(
            help="Where jobs, uploads and reports are kept; by default in your user data folder.",
            envvar="OCCAM_DATA_DIR",
        ),
    ] = None,
) -> None:
    """Serve the site on this machine, with its own database and worker."""
    if data_dir:
        os.environ["OCCAM_DATA_DIR"] = str(data_dir)
    _start("embedded", port)


def web(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Port = 8000,
) -> None:
    """Run a web process of a shared site, as the environment describes it."""
    _start("web", host, port)


def worker(
    health_file: Annotated[
        Path | None, typer.Option(help="A file to touch every few seconds while all is well.")
    ] = None,
) -> None:
    """Run a worker of a shared site, as the environment describes it."""
    _start("worker", health_file)


def manage(context: typer.Context) -> None:
    """Run a Django command on the site, such as: check --deploy, or staff ADDRESS."""
    _start("manage", context.args)


def _start(name: str, *arguments: object) -> None:
    from occamweb import serving

    try:
        getattr(serving, name)(*arguments)
    except serving.StartError as error:
        fail(str(error))
