"""UniODA of each attribute in turn."""

from dataclasses import replace

import numpy as np

from engine.analyses.oda.attributes import Attribute, Sample, sample_of
from engine.analyses.oda.kernels.pruning import sidak
from engine.analyses.oda.options import Direction, OdaOptions
from engine.analyses.oda.range_test import range_test
from engine.analyses.oda.result import Analysed, OdaResult
from engine.analyses.oda.unioda import NO_HYPOTHESIS, UniOda
from engine.data.lookup import predictors_named, required_state
from engine.data.study import Study
from engine.errors import OptionError, listing, shorten
from engine.runtime.arrays import Floats, Ints
from engine.runtime.progress import OnProgress, Progress, unwatched


def oda(study: Study, options: OdaOptions, on_progress: OnProgress = unwatched) -> OdaResult:
    sample = sample_of(study, options)
    if options.seed is not None:
        sample = replace(sample, data=replace(sample.data, seed=int(options.seed)))
    named = predictors_named(sample.study, options.directions, "directions")
    directions = dict(zip(named, options.directions.values(), strict=True))
    if unused := sorted(directions.keys() - {each.name for each in sample.attributes}):
        raise OptionError(
            f"{shorten(unused[0])} is not one of the attributes.", option="directions"
        )
    fits = [(x, _fitted(sample, x, options, directions.get(x.name))) for x in sample.attributes]
    ruleless = [attribute.name for attribute, fit in fits if not fit]
    tests = len(fits) - len(ruleless)
    result = OdaResult(sample, options, sidak(float(options.alpha), tests), tests, (), ruleless)
    for attribute, fit in fits:
        if fit:
            latest = _analysed(result, attribute, fit, on_progress)
            result = replace(result, analysed=(*result.analysed, latest))
    return result


def _analysed(
    so_far: OdaResult, attribute: Attribute, fit: UniOda, on_progress: OnProgress
) -> Analysed:
    sample, options, done = so_far.sample, so_far.options, len(so_far.analysed)

    def note(shuffles: int) -> None:
        facts = (("Attribute", attribute.name), ("Shuffles", f"{shuffles:,}"))
        fraction = (done + shuffles / options.shuffles) / so_far.tests
        stage = f"Attribute {done + 1} of {so_far.tests}"
        on_progress(Progress(stage, fraction, facts, so_far if done else None))

    note(0)
    testing = sample.testing(options)._replace(
        monte_carlo=options.monte_carlo,
        target=so_far.limit if options.stop_early else None,
        limit=so_far.limit,
        on_shuffles=note,
    )
    ranking = None
    if options.range_test and len(sample.classes) == 2 and not attribute.ordered:
        ranking = range_test(
            fit.table, sample.event, float(options.alpha), options.prior_weighting, testing
        )
    left_out = fit.leaving_one_out() if options.leave_one_out else None
    return Analysed(attribute, fit, fit.significance(testing), left_out, ranking)


def _fitted(
    sample: Sample, attribute: Attribute, options: OdaOptions, direction: Direction | None
) -> UniOda | None:
    values, table = sample.table(attribute, sample.rows)
    fixed = (
        NO_HYPOTHESIS if direction is None else _hypothesis(sample, attribute, values, direction)
    )
    return UniOda.of(values, table, attribute.ordered, bool(options.prior_weighting), fixed)


def _hypothesis(sample: Sample, attribute: Attribute, values: Floats, direction: Direction) -> Ints:
    """The classes that a direction fixes: of each interval in turn, or of each category."""

    def class_of(typed: str) -> int:
        return required_state(sample.outcome, sample.classes, typed, "directions")

    name = shorten(attribute.name)
    if attribute.ordered:
        order = list(map(class_of, direction)) if isinstance(direction, list) else []
        if sorted(order) != list(range(len(sample.classes))):
            example = shorten(" < ".join(sample.classes), 80)
            cause = f'{name} is ordered, so name each class once, lowest first: "{example}".'
            raise OptionError(cause, option="directions")
        return np.array(order)
    if isinstance(direction, list):
        cause = f"{name} is categorical, so give each category its class, or list it as ordered."
        raise OptionError(cause, option="directions")
    labels = list(map(attribute.label, values.tolist()))
    classes = {label: label for label in labels if label in sample.classes}
    for typed, its_class in direction.items():
        classes[labels[required_state(attribute.name, labels, typed, "directions")]] = its_class
    if unplaced := [label for label in labels if label not in classes]:
        raise OptionError(
            f"Give a class to {listing(unplaced)} of {name} too.", option="directions"
        )
    return np.array([class_of(classes[label]) for label in labels], np.int64)
