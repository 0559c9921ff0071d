"""Looking at prepared data, and writing it out."""

from typing import Unpack

from engine.analyses.analysis import Request
from engine.analyses.registry import ANALYSES
from engine.runtime.progress import unwatched
from occam.dataset import Dataset, study_of
from occam.reading import RecipeKeywords, recipe_of
from occam.reported import Destination, Reported, saved_text
from occam.sources import Source, source_of


def check(source: Source, **recipe: Unpack[RecipeKeywords]) -> Reported:
    """Report each column's role, abbreviation and states, and what may mislead a model.

    Parameters
    ----------
    source
        A file, a DataFrame or a Dataset.
    **recipe
        As for `read`.

    Examples
    --------
    >>> "columns" in occam.check("examples/cohort.csv", dv="diabetes").tables
    True
    """
    request, analysis = Request([source_of(source)], recipe_of(recipe, source)), ANALYSES["check"]
    result = analysis.run(analysis.input(request), {}, unwatched)
    if result.problem and result.problem.questions:
        raise result.problem
    return Reported("check", result, result.table.name)


def convert(data: Dataset, path: Destination = None) -> str:
    """Write prepared data in OCCAM's format. A missing value is written as that, never as imputed.

    Parameters
    ----------
    data
        From `occam.read`.
    path
        A file to write it to as well.

    Examples
    --------
    >>> ":nominal" in occam.convert(occam.read("examples/cohort.csv", dv="diabetes"))
    True
    """
    from engine.analyses.files.run import converted

    return saved_text(converted(study_of(data)), path)
