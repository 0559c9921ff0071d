"""`occam oda` and `occam cta`."""

from dataclasses import dataclass
from typing import Annotated, Any

import typer

from engine.analyses.cta.options import CtaOptions, Growth
from engine.analyses.oda.options import DEFAULT_ALPHA, DEFAULT_SHUFFLES, parse_direction
from occam import optimal
from occam.cli.options import (
    Categorical,
    DataFile,
    Texts,
    flag,
    named_option,
    only_given,
    option,
    taking,
)
from occam.cli.recipe import RecipeOptions
from occam.cli.running import run
from occam.cli.writing import Save, Writing
from occam.reading import read

Event = Annotated[
    str | None, named_option("STATE", "The class whose shares are shown.  [default: the last]")
]


@dataclass(frozen=True)
class AttributeOptions:
    attribute: Annotated[
        Texts, named_option("COLUMN", "An attribute.  [default: every predictor]")
    ] = None
    ordered: Annotated[
        Texts, named_option("COLUMN", "Take its states as ordered, as numbers are.")
    ] = None
    alpha: Annotated[float | None, option("The significance level.", DEFAULT_ALPHA)] = None
    shuffles: Annotated[
        int | None, option("The most for a p that isn't exact.", DEFAULT_SHUFFLES)
    ] = None

    def keywords(self) -> dict[str, Any]:
        return only_given(vars(self) | {"attribute": None, "attributes": self.attribute})


@dataclass(frozen=True)
class TreeOptions:
    growth: Annotated[
        Growth | None,
        option("enumerated tries every attribute at the top two levels.", CtaOptions.growth),
    ] = None
    prune: Annotated[bool | None, option("Remove doubtful and useless splits.", "prune")] = None
    min_leaf: Annotated[
        int | None, option("The fewest cases on a side of a split.", CtaOptions.min_leaf)
    ] = None
    max_depth: Annotated[int | None, option("The most splits on a path.", CtaOptions.max_depth)] = (
        None
    )
    stable: Annotated[
        bool | None, flag("--stable", "Use only splits that keep their ESS when leaving one out.")
    ] = None

    def keywords(self) -> dict[str, Any]:
        return only_given(vars(self))


@taking(writing=Writing, chosen=AttributeOptions, recipe=RecipeOptions)
def oda(
    file: DataFile,
    recipe: RecipeOptions,
    writing: Writing,
    chosen: AttributeOptions,
    range_test: Annotated[bool, flag("--range-test", "Rank each attribute's categories.")] = False,
    categorical: Categorical = None,
    event: Event = None,
    direction: Annotated[
        Texts,
        named_option(
            "'COLUMN: RULE'",
            "Such as 'age: no < yes', 'dept: yes = A | B; no = C' or 'type: same'.",
        ),
    ] = None,
    prior_weighting: Annotated[
        bool, typer.Option(help="Maximise ESS, and not overall accuracy.")
    ] = True,
    monte_carlo: Annotated[
        bool, flag("--monte-carlo", "Shuffle, even where p could be exact.")
    ] = False,
    stop_early: Annotated[
        bool, flag("--stop-early", "Stop shuffling at 99.9% confidence.")
    ] = False,
    leave_one_out: Annotated[bool, typer.Option(help="Check each rule's stability.")] = True,
) -> None:
    """Find each attribute's most accurate rule for the outcome, with a permutation p: UniODA."""
    run(
        lambda on_progress: optimal.oda(
            read(file, **recipe.keywords()),
            categorical=categorical or (),
            event=event,
            directions=dict(parse_direction(text) for text in direction or ()),
            prior_weighting=prior_weighting,
            range_test=range_test,
            monte_carlo=monte_carlo,
            stop_early=stop_early,
            leave_one_out=leave_one_out,
            on_progress=on_progress,
            **chosen.keywords(),
        ),
        [file],
        writing,
    )


@taking(writing=Writing, tree=TreeOptions, chosen=AttributeOptions, recipe=RecipeOptions)
def cta(
    file: DataFile,
    recipe: RecipeOptions,
    writing: Writing,
    tree: TreeOptions,
    chosen: AttributeOptions,
    categorical: Categorical = None,
    event: Event = None,
    save: Save = None,
) -> None:
    """Grow a classification tree for a two-state outcome. HTML and zip have its drawing."""
    run(
        lambda on_progress: optimal.cta(
            read(file, **recipe.keywords()),
            categorical=categorical or (),
            event=event,
            on_progress=on_progress,
            **tree.keywords(),
            **chosen.keywords(),
        ),
        [file],
        writing,
        save,
    )
