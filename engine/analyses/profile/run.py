"""Finding what a recipe makes of a table. A faulty recipe is only reported."""

from engine.analyses.learning import dataset_of
from engine.analyses.profile.options import CheckOptions
from engine.analyses.profile.proposals import proposals, roughly_settled, with_proposals
from engine.analyses.profile.result import Check
from engine.data.recipe import SINGLE_ROLES, Recipe
from engine.data.study import make_study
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
        study = make_study(table, recipe)
        return Check(table, recipe, study.recipe, proposed, dataset_of(study), None)
    except OccamError as problem:
        return Check(table, recipe, roughly_settled(table, recipe), proposed, None, problem)


def _has_roles(table: Table, recipe: Recipe) -> bool:
    """For these columns: another sheet, or another line of headings, may have been read before."""
    named = {*(recipe.iv or ()), *(getattr(recipe, option) for option in SINGLE_ROLES.values())}
    known = {None, *table.columns, *recipe.derive, *recipe.predicted}
    return recipe.iv is not None and named <= known
