"""The analyses' commands. That of an analysis of one table is made from its registry line."""

from pathlib import Path
from typing import Annotated, Any

import typer

import occam
from engine.analyses.compare.options import CompareOptions
from engine.analyses.learners import LEARNERS
from engine.analyses.registry import ANALYSES
from engine.analyses.rules.options import RulesOptions
from engine.analyses.validate.options import ValidateChoices
from engine.runtime.progress import OnProgress
from occam.association import companions
from occam.cli.options import Command, taking
from occam.cli.recipe import RECIPE, DataFile, flags_beside_recipe, with_models
from occam.cli.running import run
from occam.cli.writing import ExportR, Save, Writing

Keywords = dict[str, Any]
FunctionValues = Annotated[
    bool, typer.Option("--function-values", help="The weights are a function's values, not counts.")
]
ModelNames = Annotated[
    list[str] | None, typer.Argument(help="Models' names. By default, the file's own.")
]
_FORMATS = "HTML, JSON and zip have figures and further tables. --table gives one table alone."


def command_of(name: str) -> Command:
    """Make the command of an analysis of one table, with just the flags that apply to it."""
    analysis = ANALYSES[name]
    declared = analysis.options.fields().get("models")
    arguments = ("models",) if declared and declared.shape == "list" else ()
    applies = {
        "models": bool(arguments),
        "function_values": analysis.takes_function_values,
        "save": name in LEARNERS,
        "export_r": analysis.exports_to_r,
    }

    def command(
        file: DataFile,
        options: Keywords,
        writing: Writing,
        recipe: Keywords,
        models: ModelNames = None,
        function_values: FunctionValues = False,
        save: Save = None,
        export_r: ExportR = None,
    ) -> None:
        def analyse(on_progress: OnProgress) -> Any:
            data = occam.read(file, function_values=function_values, **with_models(recipe))
            function = getattr(occam, name.replace("-", "_"))
            named = {"models": models} if models else {}
            return function(data, on_progress=on_progress, **options, **named)

        run(analyse, [file], writing, save, export_r, arguments)

    command.__doc__ = f"{analysis.summary}\n\n{_FORMATS}"
    omitted = [parameter for parameter in applies if not applies[parameter]]
    flags = flags_beside_recipe(analysis.options, *arguments)
    return taking(*omitted, options=flags, writing=Writing, recipe=RECIPE)(command)


@taking(options=flags_beside_recipe(CompareOptions), writing=Writing, recipe=RECIPE)
def compare(
    file: Annotated[
        Path,
        typer.Argument(help="A zip of pairs, such as eastA.txt and eastB.txt; or a data file."),
    ],
    options: Keywords,
    writing: Writing,
    recipe: Keywords,
    second_file: Annotated[
        Path | None, typer.Argument(help="The data file to compare the first with.")
    ] = None,
) -> None:
    """Measure how far apart the best models of two samples are."""
    run(
        lambda on_progress: occam.compare(
            file, second_file, on_progress=on_progress, **options, **with_models(recipe)
        ),
        [file, second_file] if second_file else [file],
        writing,
    )


@taking(options=flags_beside_recipe(RulesOptions), writing=Writing, recipe=RECIPE)
def rules(
    file: Annotated[
        Path, typer.Argument(help="A table, an OCCAM file, an item list (.itl), or .nam and .data.")
    ],
    options: Keywords,
    writing: Writing,
    recipe: Keywords,
    item_list: Annotated[
        bool, typer.Option("--item-list", help="Each line of the file lists a case's items.")
    ] = False,
    names: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The names file that declares its columns.")
    ] = None,
    holdout_file: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Test on these cases.")
    ] = None,
) -> None:
    """Find which particular values go together: the best association rules, or itemsets.

    SIGUSR1 writes the best so far, and the search goes on. Ctrl+C writes it, and stops.
    """
    data, declared = companions(file.expanduser(), names)
    run(
        lambda on_progress: occam.rules(
            data,
            item_list=item_list,
            names=declared,
            holdout_file=holdout_file,
            on_progress=on_progress,
            **options,
            **with_models(recipe),
        ),
        [data, *(path for path in (declared, holdout_file) if path)],
        writing,
        with_snapshots=True,
    )


@taking(options=flags_beside_recipe(ValidateChoices), writing=Writing, recipe=RECIPE)
def validate(
    file: DataFile,
    options: Keywords,
    writing: Writing,
    recipe: Keywords,
    save: Save = None,
    export_r: ExportR = None,
) -> None:
    """Measure how well a search, an average, a smoothed model or a tree predicts unseen cases.

    The bins, and all else that is learned, are found afresh in each fold.
    """
    run(
        lambda on_progress: occam.validate(
            occam.read(file, **with_models(recipe)), on_progress=on_progress, **options
        ),
        [file],
        writing,
        save,
        export_r,
        arguments=("models",) if options.get("model") else (),
    )
