"""Finding what a recipe makes of a table. A faulty recipe is only reported."""

from engine.analyses.learning import prepared
from engine.analyses.profile.options import CheckOptions
from engine.analyses.profile.proposals import proposals, roughly_settled, with_proposals
from engine.analyses.profile.result import Check
from engine.data.lags import is_lag
from engine.data.preparation import recoded
from engine.data.recipe import SINGLE_ROLES, Recipe
from engine.data.study import no_notices
from engine.data.table import Table
from engine.errors import OccamError
from engine.runtime.progress import OnProgress, unwatched


def check(
    given: tuple[Table, Recipe], options: CheckOptions, on_progress: OnProgress = unwatched
) -> Check:
    table, recipe = given
    proposed = proposals(table) if options.propose else {}
    if proposed and not table.declared and not _has_roles(table, recipe):
        recipe = with_proposals(recipe, proposed)
    try:
        study = recoded(prepared(table, recipe, no_notices))
        observed = study.observed
        return Check(table, recipe, study.recipe, proposed, study.unfilled(), observed, None)
    except OccamError as problem:
        return Check(table, recipe, roughly_settled(table, recipe), proposed, None, None, problem)


def _has_roles(table: Table, recipe: Recipe) -> bool:
    """Whether the recipe's roles are for these columns, and not for another sheet's."""
    named = {*(recipe.iv or ()), *(getattr(recipe, option) for option in SINGLE_ROLES.values())}
    known = {None, *table.columns, *recipe.derive, *recipe.predicted}
    return recipe.iv is not None and all(x in known or is_lag(str(x)) for x in named)
