"""`occam check`, `occam convert`, `occam predict` and `occam differences`."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from occam import preparing, side_by_side
from occam.cli.errors import explaining, fail
from occam.cli.options import taking
from occam.cli.recipe import READING, RECIPE, DataFile, with_models
from occam.cli.running import run
from occam.cli.writing import Writing, check_destination, emit
from occam.models import Model, predict_cases
from occam.reading import read


@taking(writing=Writing, recipe=RECIPE)
def check(file: DataFile, recipe: dict[str, Any], writing: Writing) -> None:
    """Show each column's role, abbreviation and states, and what may mislead a model."""
    run(lambda _: preparing.check(file, **with_models(recipe)), [file], writing)


@taking(recipe=RECIPE)
def convert(
    file: DataFile,
    recipe: dict[str, Any],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="The file to write.")
    ] = None,
) -> None:
    """Write the prepared data in OCCAM's format."""
    check_destination(output, [file], "--output")
    with explaining([file]):
        data = read(file, **with_models(recipe))
        text = preparing.convert(data, output)
    _tell(*(f"Notice: {notice}" for notice in data.notices))
    if not output:
        emit(text)


@taking(recipe=READING)
def predict(
    model: Annotated[Path, typer.Argument(help="A model that --save wrote.")],
    file: Annotated[Path, typer.Argument(help="The new cases.")],
    recipe: dict[str, Any],
    output: Annotated[Path | None, typer.Option("--output", "-o", help="The CSV to write.")] = None,
    report: Annotated[
        Path | None, typer.Option(help="Also write a report, which scores any known outcomes.")
    ] = None,
    shares: Annotated[
        bool, typer.Option("--shares", help="Add each component's share, for a smoothed model.")
    ] = False,
) -> None:
    """Give each row of a table its prediction, probabilities and out-of-domain flags."""
    check_destination(output, [model, file], "--output")
    check_destination(report, [model, file, *filter(None, [output])], "--report")
    if output and output.suffix.lower() in (".xlsx", ".xls", ".sav", ".dta", ".json", ".html"):
        fail(f"--output: The predictions are CSV, not {output.suffix}.")
    with explaining([model]):
        loaded = Model.load(model)
    with explaining([file]):
        result = predict_cases(loaded, file, shares=shares, **recipe)
        text = result.cases_csv(output)
        if report:
            Writing(output=report).written(result)
    _tell(*result.summary)
    if not output:
        emit(text)


@taking(writing=Writing)
def differences(
    first: Annotated[Path, typer.Argument(help="A report in JSON.")],
    second: Annotated[Path, typer.Argument(help="Another.")],
    writing: Writing,
) -> None:
    """Set two reports side by side, with what differs in their settings and their results."""
    writing.check([first, second])
    with explaining([first, second]):
        text = writing.written(side_by_side.differences(first, second))
    if not writing.output:
        emit(text)


def _tell(*lines: str) -> None:
    for line in lines:
        print(line, file=sys.stderr)
