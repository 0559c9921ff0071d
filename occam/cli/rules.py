"""`occam rules`."""

from pathlib import Path
from typing import Annotated

import typer

from engine.analyses.rules.options import (
    DEFAULT_HOLDOUT_SHARE,
    USUAL_M,
    Filter,
    RankBy,
    RulesOptions,
)
from occam import association
from occam.cli.options import Texts, flag, named_option, option, options_among, taking
from occam.cli.recipe import RecipeOptions
from occam.cli.running import run
from occam.cli.writing import Writing

_SHARE_OR_COUNT = "Below 1 a share, and otherwise a count."


@taking(writing=Writing, recipe=RecipeOptions)
def rules(
    file: Annotated[
        Path, typer.Argument(help="A table, an OCCAM file, an item list (.itl), or .nam and .data.")
    ],
    recipe: RecipeOptions,
    writing: Writing,
    item_list: Annotated[
        bool, flag("--item-list", "Each line of the file lists a case's items.")
    ] = False,
    names: Annotated[
        Path | None, named_option("FILE", "The names file that declares its columns.")
    ] = None,
    basket: Annotated[
        str | None, named_option("COLUMN", "The orders, in a table of one row per order and item.")
    ] = None,
    no_is_item: Annotated[
        bool, flag("--no-is-item", "In a table of yes and no, a no is an item too.")
    ] = False,
    itemsets: Annotated[bool, flag("--itemsets", "Find itemsets, and not rules.")] = False,
    top: Annotated[int, option("How many to find.")] = RulesOptions.top,
    max_size: Annotated[
        int, option("The most items on the left, or in a set.")
    ] = RulesOptions.max_size,
    rank_by: Annotated[RankBy, option("What makes one best.")] = RulesOptions.rank_by,
    filter: Annotated[
        Filter, option("What to discard. unsound corrects for the size of the search.")
    ] = RulesOptions.filter,
    alpha: Annotated[float, option("The significance level.")] = RulesOptions.alpha,
    m: Annotated[
        float | None, option(f"Use m-estimates of strength and lift. Try {USUAL_M}.")
    ] = None,
    lhs: Annotated[
        Texts, named_option("NAME", "An item or a variable to allow on the left.")
    ] = None,
    rhs: Annotated[Texts, named_option("NAME", "The same on the right.")] = None,
    items: Annotated[Texts, named_option("NAME", "The same anywhere.")] = None,
    contrast: Annotated[
        Texts, named_option("NAME", "Groups to tell apart: only on the right.")
    ] = None,
    min_coverage: Annotated[float | None, option(_SHARE_OR_COUNT, 1)] = None,
    min_support: Annotated[float | None, option(_SHARE_OR_COUNT)] = None,
    min_leverage: Annotated[float | None, option(_SHARE_OR_COUNT)] = None,
    min_strength: Annotated[float | None, option("From 0 to 1.")] = None,
    min_lift: Annotated[float | None, option("1 is independence.")] = None,
    holdout: Annotated[bool, flag("--holdout", "Search some cases, and test on the rest.")] = False,
    holdout_share: Annotated[
        float | None, option("The share to test on.", DEFAULT_HOLDOUT_SHARE)
    ] = None,
    holdout_file: Annotated[Path | None, named_option("FILE", "Test on these cases.")] = None,
    tests: Annotated[
        str,
        named_option(
            "LIST",
            "Of positive, improvement, partial, self-sufficient, and any minimum's measure.  "
            "[default: positive; improvement for itemsets]",
        ),
    ] = "",
    time_limit: Annotated[
        float | None, named_option("SECONDS", "Then give the best so far.")
    ] = None,
) -> None:
    """Find which particular values go together: the best association rules, or itemsets.

    SIGUSR1 writes the best so far, and the search goes on. Ctrl+C writes it, and stops.
    """
    options = options_among(locals(), RulesOptions)
    data, declared = association.companions(file.expanduser(), names)
    run(
        lambda on_progress: association.rules(
            data,
            item_list=item_list,
            names=declared,
            holdout_file=holdout_file,
            on_progress=on_progress,
            **options,
            **recipe.keywords(),
        ),
        [data, *(path for path in (declared, holdout_file) if path)],
        writing,
        with_snapshots=True,
    )
