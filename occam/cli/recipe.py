"""The flags that say how a table becomes data, which every analysis's command has."""

from pathlib import Path
from typing import Annotated, Any

import typer

from engine.data.recipe import Reading, Recipe
from engine.errors import naming
from engine.options import Options
from occam.cli.options import Flags
from occam.models import Model

DataFile = Annotated[
    Path, typer.Argument(help="CSV, Excel, SPSS, Stata, SAS, ARFF, PLINK or OCCAM's format.")
]
READING = Flags(Reading.shown().values())
RECIPE = Flags(Recipe.shown().values())


def flags_beside_recipe(options: type[Options], *arguments: str) -> Flags:
    """An analysis's flags, less its `arguments`. A seed or a group is the recipe's."""
    taken = (*RECIPE.fields, *arguments)
    return Flags(field for name, field in options.shown().items() if name not in taken)


def with_models(recipe: dict[str, Any]) -> dict[str, Any]:
    """The recipe as `occam.read` takes it: with the models that `--predicted` names loaded."""
    predicted = {name: _base(text) for name, text in recipe.get("predicted", {}).items()}
    return recipe | {"predicted": predicted} if predicted else recipe


def _base(text: str) -> Model | tuple[Model, str]:
    """Load the model of "MODEL.json" or "MODEL.json:STATE"."""
    stem, mark, state = text.partition(".json:")
    with naming(path := stem + mark[:-1]):
        return (Model.load(path), state) if mark else Model.load(path)
