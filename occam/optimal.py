"""Optimal data analysis: its two functions, and their results."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from engine.analyses.cta.options import CtaOptions, Growth
from engine.analyses.oda.options import OdaOptions
from engine.data.dataset import Dataset
from engine.errors import OptionError
from engine.runtime.progress import OnProgress, unwatched
from occam.calling import plain_options, run_analysis
from occam.models import Model, found_model
from occam.predictive import Predictive
from occam.reading import Names
from occam.reported import Reported

if TYPE_CHECKING:
    import pandas

    from engine.analyses.cta import result as tree
    from engine.analyses.oda import result as single


class OdaResult(Reported):
    """Its tables include "left_out", "shuffles", "range_tests" and "range_groups"."""

    def __init__(self, result: "single.OdaResult") -> None:
        super().__init__(result, result.sample.data.name)
        self._result = result

    @property
    def limit(self) -> float:
        """Šidák's, for each attribute's p."""
        return self._result.limit

    def to_frame(self) -> "pandas.DataFrame":
        """A row for each attribute's rule, from the highest ESS down."""
        return self.table("rules")


class TreeResult(Predictive):
    """Its tables include "performance", "confusion" and "nodes"."""

    def __init__(self, result: "tree.TreeResult") -> None:
        super().__init__(result, result.sample.data.name)
        self._result = result

    @property
    def leaves(self) -> int:
        """1 if there is no tree."""
        return len(self._result.stages)

    @property
    def ess(self) -> float:
        """On the training cases that it classifies."""
        return float(self._result.grown.tree.confusion.ess)

    def to_frame(self) -> "pandas.DataFrame":
        """The staging table."""
        return self.table("staging")

    def _learned(self) -> Model:
        from engine.analyses.cta.predictor import Tree

        result = self._result
        return found_model(result.sample.data, Tree.grown(result), "cta", asdict(result.options))

    def _r_files(self) -> dict[str, bytes]:
        raise OptionError("A tree can't be exported to R.", option="export_r")


def oda(
    data: Dataset,
    attributes: Names = (),
    *,
    categorical: Names = (),
    ordered: Names = (),
    prior_weighting: bool = True,
    directions: Mapping[str, Sequence[object] | Mapping[Any, object]] | None = None,
    range_test: bool = False,
    event: str | float | None = None,
    alpha: float = OdaOptions.alpha,
    monte_carlo: bool = False,
    shuffles: int = OdaOptions.shuffles,
    stop_early: bool = False,
    leave_one_out: bool = True,
    on_progress: OnProgress = unwatched,
) -> OdaResult:
    """Find the most accurate rule of each attribute for the data's outcome, with its p.

    Numbers are `ordered`, whatever the data's bins, and other columns `categorical`. `directions`
    fixes an attribute's rule beforehand: a list of the classes from its lowest values up, or a dict
    of each category's class. The keywords are the options of `occam oda`.
    """
    return OdaResult(run_analysis("oda", **plain_options(locals())))


def cta(
    data: Dataset,
    attributes: Names = (),
    *,
    categorical: Names = (),
    ordered: Names = (),
    growth: Growth = CtaOptions.growth,
    prune: bool = True,
    min_leaf: int = CtaOptions.min_leaf,
    max_depth: int = CtaOptions.max_depth,
    stable: bool = False,
    event: str | float | None = None,
    alpha: float = CtaOptions.alpha,
    shuffles: int = CtaOptions.shuffles,
    on_progress: OnProgress = unwatched,
) -> TreeResult:
    """Grow the classification tree of highest ESS for a two-state outcome.

    The keywords are the options of `occam cta`.
    """
    return TreeResult(run_analysis("cta", **plain_options(locals())))
