"""The commands of `occam`."""

from typing import Annotated

import typer

from engine import __version__
from occam.cli.averaging import average, logistic
from occam.cli.compare import compare
from occam.cli.fit import fit, sb_fit
from occam.cli.optimal import cta, oda
from occam.cli.rules import rules
from occam.cli.search import sb_search, search
from occam.cli.serve import manage, serve, web, worker
from occam.cli.tables import check, convert, predict
from occam.cli.validate import validate

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command("search")(search)
app.command("fit")(fit)
app.command("sb-search")(sb_search)
app.command("sb-fit")(sb_fit)
app.command("compare")(compare)
app.command("average")(average)
app.command("logistic")(logistic)
app.command("rules")(rules)
app.command("oda")(oda)
app.command("cta")(cta)
app.command("validate")(validate)
app.command("predict")(predict)
app.command("check")(check)
app.command("convert")(convert)
app.command("serve")(serve)
app.command("web")(web)
app.command("worker")(worker)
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
