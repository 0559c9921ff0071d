"""Looking at prepared data, and writing it out."""

from typing import Any, Unpack

from engine.analyses.registry import ANALYSES
from engine.data.dataset import Dataset
from engine.runtime.progress import unwatched
from occam.reading import RecipeKeywords, Source, raw_of, recipe_of
from occam.reported import Destination, Reported, saved_text


def check(source: Source, **recipe: Unpack[RecipeKeywords]) -> Reported:
    """Report each column's role, abbreviation and states, and what may mislead a model.

    Parameters
    ----------
    source
        A file, a DataFrame or a Dataset.
    **recipe
        As for `read`.

    Returns
    -------
    Reported

    Examples
    --------
    >>> "columns" in occam.check("examples/cohort.csv", dv="diabetes").tables
    True
    """
    whole, analysis = recipe_of(recipe, source), ANALYSES["check"]
    result: Any = analysis.run(analysis.input([raw_of(source, whole)], whole), {}, unwatched)
    if result.problem and result.problem.questions:
        raise result.problem
    return Reported(result, result.table.name)


def convert(data: Dataset, path: Destination = None) -> str:
    """Write prepared data in OCCAM's format.

    Parameters
    ----------
    data
        From `occam.read`.
    path
        A file to write it to as well.

    Returns
    -------
    str

    Examples
    --------
    >>> ":nominal" in occam.convert(occam.read("examples/cohort.csv", dv="diabetes"))
    True
    """
    from engine.io.occam.writer import occam_text

    return saved_text(occam_text(data), path)
