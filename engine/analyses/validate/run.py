"""Learning without each fold in turn, and predicting it."""

import re
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from engine.analyses.learning import grouped_by, learn, suited
from engine.analyses.validate.folds import Fold, Tried, check_in_turn, fold_method, make_folds
from engine.analyses.validate.options import ValidateOptions
from engine.analyses.validate.result import Validation
from engine.analyses.validate.screening import screen_for
from engine.analyses.validate.shuffling import shuffled
from engine.data.binning import Coder, bin_labels
from engine.data.cases import Cases
from engine.data.columns import TableColumn
from engine.data.dataset import outcome_of
from engine.data.study import Study
from engine.errors import DataError, OccamError, shorten
from engine.prediction.metrics import Performance, gains, performance, score
from engine.prediction.pipeline import Pipeline
from engine.runtime.parts import Split
from engine.runtime.pool import outcomes
from engine.runtime.progress import OnProgress, Progress, unwatched

_CELLS_FOR_THREADS = 1_000_000
_STEPS_PER_CELL = 100  # about what it takes to code and search one value


def validate(
    study: Study, options: ValidateOptions, on_progress: OnProgress = unwatched
) -> Validation:
    outcome_of(study.observed)
    if options.permutations and study.recipe.is_survey:
        why = "Shuffles can't follow a survey's design, so there is no p-value."
        study, options = (
            replace(study, notices=(*study.notices, why)),
            replace(options, permutations=0),
        )
    study = grouped_by(study, options.group)
    study = suited(study, options.analysis, options.options)
    data = study.view
    states, method = study.coders[str(study.recipe.dv)].states, fold_method(study, options)
    if len(states) < 2:
        raise DataError(f"The outcome, {shorten(str(study.recipe.dv))}, has only one state.")
    if method == "in-turn":
        check_in_turn(data, study.training)
    seed = options.seed_in(study.recipe)
    folds = make_folds(study, options, np.random.default_rng([seed, 1]))
    whole, try_fold = len(folds) * (1 + options.permutations), trial_of(study, options)
    began, model = time.monotonic(), learn(study, options.analysis, options.options)
    seconds, tried = time.monotonic() - began, list[Tried]()
    for one in each_fold(study, folds, try_fold, seconds):
        tried.append(one)
        on_progress(Progress(f"Fold {len(tried)} of {len(folds)}", len(tried) / whole))
    result = Validation(
        study=study,
        options=options,
        method=method,
        folds=tuple(tried),
        held_out=Performance([one.scored for one in tried], states, model.positive),
        model=model,
        apparent=_performance(study, model, study.training),
        test=_performance(study, model, study.test) if len(study.test.rows) else None,
    )

    def shuffled_gain(number: int) -> float:
        rng = np.random.default_rng([seed, 2, number])
        sample = shuffled(study, bool(study.recipe.group), rng)
        losses = [try_fold(sample, fold).scored.losses for fold in make_folds(sample, options, rng)]
        return float(gains(np.sum(losses, axis=0)).brier)

    shuffled_gains: list[float] = []
    seconds = time.monotonic() - began
    shuffles = Split(
        "shuffles", options.permutations, shuffled_gain, steps=_steps(study), seconds=seconds
    )
    for gain in outcomes(shuffles):
        shuffled_gains.append(gain)
        facts = (("Shuffles", f"{len(shuffled_gains):,} of {options.permutations:,}"),)
        done = len(folds) * (1 + len(shuffled_gains)) / whole
        on_progress(Progress("Shuffling the outcome", done, facts, result))
    return replace(result, shuffled_gains=tuple(shuffled_gains))


def each_fold(
    study: Study, folds: Sequence[Fold], trial: Callable[[Study, Fold], Tried], seconds: float = 0.0
) -> Iterator[Tried]:
    """The trial of each fold, shared out if that proves long. One may take about `seconds`."""
    return outcomes(
        Split(
            "folds",
            len(folds),
            lambda number: trial(study, folds[number]),
            Tried.plain,
            lambda number, plain: Tried.of_plain(folds[number], plain),
            steps=_steps(study),
            seconds=seconds,
        )
    )


def _steps(study: Study) -> int:
    """On little data the work is mostly Python's, in which threads only get in each other's way."""
    cells = study.view.training.codes.size
    return _STEPS_PER_CELL * cells if cells >= _CELLS_FOR_THREADS else 0


def trial_of(study: Study, options: ValidateOptions) -> Callable[[Study, Fold], Tried]:
    """What learns without a fold of this suited Study, or of a shuffle of it, and predicts it."""
    screened, states = screen_for(study, options), study.coders[str(study.recipe.dv)].states
    return lambda sample, fold: _tried(sample, fold, options, screened, study.coders, states)


def _tried(
    study: Study,
    fold: Fold,
    options: ValidateOptions,
    screened: Callable[[Study], Study],
    coders: Mapping[str, Coder],
    states: Sequence[str],
) -> Tried:
    try:
        others = screened(study.fold(fold.learned_from(study.training)))
        fold_options = _with_own_bins(options.options, coders, others.coders)
        model = learn(others, options.analysis, fold_options)
        predictions = model.predict(study.table, fold.cases.rows)
    except OccamError as error:
        raise replace(error, cause=f"Without fold {shorten(fold.name)}: {error.cause}") from None
    truth = _truth(study, model, fold.cases)
    # Sampling weights are on the whole sample's scale, so that the folds can be pooled.
    weights = fold.cases.weights * (study.weights(study.training)[0] / study.training.weights[0])
    scored = score(model, predictions, truth, weights, states, len(states))
    return Tried(fold, model, others.coders, scored, predictions.determined, predictions.partial)


def _performance(study: Study, model: Pipeline, cases: Cases) -> Performance:
    predictions = model.predict(study.table, cases.rows)
    return performance(model, predictions, _truth(study, model, cases), study.weights(cases))


def _truth(study: Study, model: Pipeline, cases: Cases) -> TableColumn:
    return study.table.columns[model.outcome.name].take(cases.rows)


def _with_own_bins(
    options: dict[str, Any], whole: Mapping[str, Coder], of_fold: Mapping[str, Coder]
) -> dict[str, Any]:
    """Rename the bins that a state-based model names to a fold's bins of the same rank."""
    renamed = {}
    for name, coder in whole.items():
        if coder.cuts is not None and name in of_fold:
            theirs = bin_labels(of_fold[name].cuts or ())
            for rank, label in enumerate(bin_labels(coder.cuts)):
                new = theirs[min(rank, len(theirs) - 1)]
                renamed[f"{coder.abbreviation}{{{label}}}"] = f"{coder.abbreviation}{{{new}}}"

    def changed(value: Any) -> Any:
        if isinstance(value, list | tuple):
            return list(map(changed, value))
        if isinstance(value, str):
            return re.sub(r"[A-Z][^A-Z{}:]*\{[^{}]*\}", lambda m: renamed.get(m[0], m[0]), value)
        return value

    return {name: changed(value) for name, value in options.items()}
