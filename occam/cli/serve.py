"""`occam serve`."""

import os
from pathlib import Path
from typing import Annotated

import typer

from occam.cli.running import fail


def serve(
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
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
    from occamweb.embedded import StartError, run

    try:
        run(port)
    except StartError as error:
        fail(str(error))
