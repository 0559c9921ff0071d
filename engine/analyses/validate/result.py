"""What a cross-validation found."""

from dataclasses import dataclass

from engine.analyses.validate.folds import Fold
from engine.analyses.validate.options import FoldMethod, ValidateOptions
from engine.data.binning import Coder
from engine.data.dataset import Dataset
from engine.data.study import Study
from engine.prediction.metrics import Performance, Scored
from engine.prediction.pipeline import Pipeline
from engine.report.blocks import Report
from engine.runtime.arrays import Flags

_TIE = 1e-9


@dataclass(frozen=True, eq=False)
class Tried:
    """A fold, and what was learned without it. The last two are for each of its rows."""

    fold: Fold
    model: Pipeline
    coders: dict[str, Coder]
    scored: Scored
    determined: Flags
    partial: Flags


@dataclass(frozen=True, eq=False)
class Validation:
    """`model` is learned from all the training cases, on which `apparent` scores it."""

    data: Dataset
    study: Study
    options: ValidateOptions
    method: FoldMethod
    folds: tuple[Tried, ...]
    held_out: Performance
    model: Pipeline
    apparent: Performance
    test: Performance | None
    shuffled_gains: tuple[float, ...] = ()

    @property
    def complete(self) -> bool:
        return len(self.shuffled_gains) == self.options.permutations

    @property
    def p_value(self) -> float | None:
        """Of the Brier gain, counting the data as one shuffle (Phipson and Smyth 2010)."""
        if not self.shuffled_gains:
            return None
        least = self.held_out.gain.brier - _TIE
        as_good = sum(gain >= least for gain in self.shuffled_gains)
        return (1 + as_good) / (len(self.shuffled_gains) + 1)

    def report(self) -> Report:
        from engine.analyses.validate.report import validation_report  # which imports this module

        return validation_report(self)
