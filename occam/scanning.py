"""The scan for interactions."""

from typing import TYPE_CHECKING, TypedDict, Unpack

from engine.analyses.interactions.options import InteractionOptions
from engine.runtime.progress import OnProgress, unwatched
from occam.calling import run_analysis
from occam.dataset import Dataset
from occam.keywords import documenting
from occam.reported import Reported

if TYPE_CHECKING:
    import pandas


class InteractionKeywords(TypedDict, total=False):
    order: int
    top: int
    permutations: int


class InteractionsResult(Reported):
    """The pairs or triples whose interactions have the smallest p."""

    @property
    def supported(self) -> list[tuple[str, ...]]:
        """The names of those that hold up, once the whole scan is allowed for."""
        records = self._table("interactions").records
        return [each["variables"] for each in records if each["verdict"] == "supported"]

    def to_frame(self) -> "pandas.DataFrame":
        """A row for each, with `variables`, `pct_dh`, `statistic`, `df`, `p` and `p_family`."""
        return self.table("interactions")


@documenting(InteractionOptions)
def interactions(
    data: Dataset, *, on_progress: OnProgress = unwatched, **options: Unpack[InteractionKeywords]
) -> InteractionsResult:
    """Scan every pair or triple of predictors for an effect that they have only together.

    Parameters
    ----------
    data
        From `occam.read`, with an outcome.
    on_progress
        Is called with each `occam.Progress`.
    **options

    Examples
    --------
    >>> occam.interactions(occam.read("examples/heart.txt")).supported[0]
    ('Smoking', 'Hypertension')
    """
    found = run_analysis("interactions", data, options, on_progress)
    return InteractionsResult("interactions", found, data.name)
