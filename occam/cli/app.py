"""The commands of `occam`."""

from typing import Annotated

import typer

from engine import __version__
from engine.analyses.registry import ANALYSES
from occam.cli.analyses import command_of, compare, rules, validate
from occam.cli.serve import manage, serve, web, worker
from occam.cli.tables import check, convert, differences, predict

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for name, analysis in ANALYSES.items():
    if analysis.summary:
        app.command(name)(command_of(name))
for command in (compare, rules, validate, predict, check, convert, differences, serve, web, worker):
    app.command()(command)
app.command("manage", context_settings={"allow_extra_args": True, "ignore_unknown_options": True})(
    manage
)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"occamweb {__version__}")
        raise typer.Exit


@app.callback()
def occam(
    version: Annotated[
        bool, typer.Option("--version", help="Show the version.", callback=_show_version)
    ] = False,
) -> None:
    """Reconstructability Analysis: find the simplest model that explains categorical data."""
