"""Cross-validating the smoothed model and a search on the same folds."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np

from engine.analyses.learning import learn, suited
from engine.analyses.smooth.suiting import is_quantity
from engine.analyses.smooth_options import SmoothOptions
from engine.analyses.validate.folds import fold_method, make_folds
from engine.analyses.validate.options import DEFAULT_FOLDS, FoldMethod, ValidateOptions
from engine.analyses.validate.run import each_fold, trial_of
from engine.data.study import Study
from engine.errors import OccamError
from engine.prediction.metrics import Performance
from engine.runtime import limits
from engine.runtime.progress import OnProgress, Progress

_EFFORT = 0.1  # a search among loops can take far longer than the model that it is shown beside
_MOST_STATES_IN_LOOPS = 10
_MANY_EFFECTS = 200  # each predictor has one on each class but the first
_MANY_COEFFICIENTS, _FOLDS_OF_LARGE_MODELS = 1_000, 3
_MOST_VALUES, _ROWS_ALWAYS_USED = 600_000, 2_000


class Comparison(NamedTuple):
    """Each one's performance on held-out cases, and the model that is `searched` on all of them.

    Of a large table only a sample is used, which has `cases`. A search may have been refused.
    """

    cases: int
    folds: int
    method: FoldMethod
    smoothed: Performance
    search: Performance | None = None
    searched: str = ""


def compared(
    given: Study, study: Study, options: SmoothOptions, coefficients: int, on_progress: OnProgress
) -> Comparison:
    """`study` is the `given` one, suited, and its model has so many `coefficients`.

    The folds are those that Validate would make.
    """
    sample = _sample(study)
    count = _folds_for(sample, options, coefficients)
    ours = ValidateOptions("smooth", options.as_dict(), folds=count)
    folds = make_folds(sample, ours, np.random.default_rng([study.recipe.seed, 1]))

    def held_out(own: Study, procedure: ValidateOptions, stage: str, begun: float) -> Performance:
        scored = []
        for done, tried in enumerate(each_fold(own, folds, trial_of(own, procedure)), 1):
            scored.append(tried.scored)
            on_progress(
                Progress(f"{stage}: fold {done} of {len(folds)}", begun + done / len(folds) / 2)
            )
        states = own.coders[str(own.recipe.dv)].states
        return Performance(scored, states, tried.model.positive if len(states) == 2 else None)

    on_progress(Progress("Cross-validating"))
    smoothed = held_out(sample, ours, "Cross-validating", 0)
    found = Comparison(sample.training.number, len(folds), fold_method(sample, ours), smoothed)
    with suppress(OccamError):  # its limits are not this analysis's
        plain = suited(given, "search", {}).fold(sample.training)
        few = len(plain.coders[str(plain.recipe.dv)].states) <= _MOST_STATES_IN_LOOPS
        theirs = ValidateOptions("search", {"models": "all", "effort": _EFFORT} if few else {})
        search = held_out(plain, theirs, "Cross-validating a search", 0.5)
        searched = learn(plain, "search", theirs.options).predictor.name
        found = found._replace(search=search, searched=searched)
    return found


def _folds_for(study: Study, options: SmoothOptions, coefficients: int) -> int | None:
    """Validate's own number, except that clusters don't get a fold each, and a large model few."""
    classes = len(study.coders[str(study.recipe.dv)].states)
    contrasts = 1 if is_quantity(study, options) else classes - 1
    if contrasts * (len(study.variables) - 1) > _MANY_EFFECTS or coefficients > _MANY_COEFFICIENTS:
        return _FOLDS_OF_LARGE_MODELS
    return DEFAULT_FOLDS if study.groups_are == "clusters" else None


def _sample(study: Study) -> Study:
    """The Study, or one of a random part of its cases that keeps any clusters whole."""
    most = max(_MOST_VALUES // len(study.variables), _ROWS_ALWAYS_USED)
    parts = min(round(len(study.training.rows) / most), limits.FOLDS)
    if clustered := study.groups_are == "clusters":
        parts = min(
            parts, len(np.unique(study.groups().codes[study.training.rows])) // DEFAULT_FOLDS
        )
    if parts < 2:
        return study
    dealing = ValidateOptions(folds=parts, fold_method="group" if clustered else "stratified")
    first, *_ = make_folds(study, dealing, np.random.default_rng([study.recipe.seed, 3]))
    return study.fold(first.cases)
