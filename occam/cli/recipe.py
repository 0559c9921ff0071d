"""The flags that say how a table becomes data, which every analysis's command has."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

from engine.data.recipe import Reading, Recipe
from engine.errors import naming
from engine.options import Options, option
from occam.cli.options import Flags
from occam.models import Model

DataFile = Annotated[
    Path, typer.Argument(help="CSV, Excel, SPSS, Stata, SAS, ARFF, PLINK or OCCAM's format.")
]
READING = Flags(Reading.shown().values())


@dataclass(frozen=True)
class _RecipeFile(Options):
    recipe: str | None = option(
        None, "", "A whole recipe as JSON, which other flags may change.", metavar="FILE"
    )


RECIPE = Flags([*Recipe.shown().values(), *_RecipeFile.shown().values()])


def flags_beside_recipe(options: type[Options], *arguments: str) -> Flags:
    """An analysis's flags, less its `arguments`."""
    return Flags((x for name, x in options.shown().items() if name not in arguments), RECIPE.fields)


def with_models(recipe: dict[str, Any]) -> dict[str, Any]:
    """The recipe as `occam.read` takes it: with the models that `--predicted` names loaded."""
    predicted = {name: _base(text) for name, text in recipe.get("predicted", {}).items()}
    return recipe | {"predicted": predicted} if predicted else recipe


def _base(text: str) -> Model | tuple[Model, str]:
    """Load the model of "MODEL.json" or "MODEL.json:STATE"."""
    stem, mark, state = text.partition(".json:")
    with naming(path := stem + mark[:-1]):
        return (Model.load(path), state) if mark else Model.load(path)
