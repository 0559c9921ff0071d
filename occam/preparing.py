"""Looking at prepared data, and writing it out."""

from typing import TYPE_CHECKING, Any, Unpack

from engine.analyses.registry import ANALYSES
from engine.data.dataset import Dataset
from engine.runtime.progress import unwatched
from occam.reading import RecipeKeywords, Source, raw_of, recipe_of
from occam.reported import Destination, Reported, saved_text

if TYPE_CHECKING:
    pass


def check(source: Source, **recipe: Unpack[RecipeKeywords]) -> Reported:
    """A report of each column's role, abbreviation and states, and of the checks before fitting."""
    whole, analysis = recipe_of(recipe, source), ANALYSES["check"]
    result: Any = analysis.run(analysis.input([raw_of(source, whole)], whole), {}, unwatched)
    if result.problem and result.problem.questions:
        raise result.problem
    return Reported(result, result.table.name)


def convert(data: Dataset, path: Destination = None) -> str:
    """The data in OCCAM's format, which is also written to `path` if one is given."""
    from engine.io.occam.writer import occam_text

    return saved_text(occam_text(data), path)
