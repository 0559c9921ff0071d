"""Optimal data analysis: its two functions, and their results."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypedDict, Unpack

from engine.analyses.cta.options import CtaOptions, Growth
from engine.analyses.oda.options import OdaOptions
from engine.runtime.progress import OnProgress, unwatched
from occam.calling import run_analysis
from occam.dataset import Dataset
from occam.keywords import Names, State, documenting
from occam.predictive import Learned
from occam.reported import Reported

if TYPE_CHECKING:
    import pandas

    from engine.analyses.cta import result as tree
    from engine.analyses.oda import result as single


class _AttributeKeywords(TypedDict, total=False):
    categorical: Names
    ordered: Names
    event: State | None
    alpha: float
    shuffles: int


class OdaKeywords(_AttributeKeywords, total=False):
    prior_weighting: bool
    directions: Mapping[str, Sequence[object] | Mapping[Any, object]] | None
    range_test: bool
    monte_carlo: bool
    stop_early: bool
    leave_one_out: bool
    seed: int | None


class TreeKeywords(_AttributeKeywords, total=False):
    growth: Growth
    effort: float
    prune: bool
    min_leaf: int
    max_depth: int
    stable: bool


class OdaResult(Reported):
    """Each attribute's best rule.

    Its tables include "left_out", "shuffles", "range_tests" and "range_groups".
    """

    _result: "single.OdaResult"

    @property
    def limit(self) -> float:
        """Šidák's limit, which an attribute's p must meet to be significant."""
        return self._result.limit

    def to_frame(self) -> "pandas.DataFrame":
        """A row for each attribute's rule, from the highest ESS down."""
        return self.table("rules")


class TreeResult(Learned):
    """A classification tree. Its tables include "performance", "confusion" and "nodes"."""

    _result: "tree.TreeResult"

    @property
    def leaves(self) -> int:
        """The number of leaves, which is 1 if there is no tree."""
        return len(self._result.stages)

    @property
    def ess(self) -> float:
        """The tree's ESS on the training cases that it classifies."""
        return float(self._result.grown.tree.confusion.ess)

    def to_frame(self) -> "pandas.DataFrame":
        """The staging table."""
        return self.table("staging")


@documenting(OdaOptions, "attributes")
def oda(
    data: Dataset,
    attributes: Names = (),
    *,
    on_progress: OnProgress = unwatched,
    **options: Unpack[OdaKeywords],
) -> OdaResult:
    """Find the most accurate rule of each attribute for the data's outcome, with its p.

    Numbers are ordered, whatever the data's bins, and other columns categorical. In `directions`,
    an attribute has a list of the classes from its lowest values up, or each category's class.

    Parameters
    ----------
    data
        From `occam.read`.
    attributes
        The predictors to use. By default, all.
    on_progress
        Is called with each `occam.Progress`.
    **options

    Examples
    --------
    >>> data = occam.read("examples/cohort.csv", dv="diabetes")
    >>> len(occam.oda(data, ["glucose", "sex"]).to_frame())
    2
    """
    found = run_analysis("oda", data, {"attributes": attributes, **options}, on_progress)
    return OdaResult("oda", found, data.name)


@documenting(CtaOptions, "attributes")
def cta(
    data: Dataset,
    attributes: Names = (),
    *,
    on_progress: OnProgress = unwatched,
    **options: Unpack[TreeKeywords],
) -> TreeResult:
    """Grow the classification tree of highest ESS for a two-state outcome.

    Parameters
    ----------
    data
        From `occam.read`.
    attributes
        The predictors to use. By default, all.
    on_progress
        Is called with each `occam.Progress`.
    **options

    Examples
    --------
    >>> data = occam.read("examples/cohort.csv", dv="diabetes")
    >>> occam.cta(data, "glucose", max_depth=1).leaves
    2
    """
    return TreeResult(run_analysis("cta", data, {"attributes": attributes, **options}, on_progress))
