"""Fit and SB-Fit, as analyses of each model in turn and as learners."""

from dataclasses import replace
from functools import partial
from typing import Any

from engine.analyses import structural_zeros
from engine.analyses.description import Entropies, unconverged_notice
from engine.analyses.fit.directed import DirectedDetail, DirectedExaminer
from engine.analyses.fit.impossible import examined_incomplete
from engine.analyses.fit.indicators import references_of
from engine.analyses.fit.intervals import estimated
from engine.analyses.fit.log_linear import log_linear
from engine.analyses.fit.measures import ModelFit, reference_test, without_noise
from engine.analyses.fit.neighbours import neighbours
from engine.analyses.fit.neutral import NeutralExaminer
from engine.analyses.fit.observed import Observed
from engine.analyses.fit.options import FitOptions
from engine.analyses.fit.plan import FamilyKind, FitPlan, as_its_formulas_say, make_plan
from engine.analyses.fit.result import Examined, FitResult, only_predictor
from engine.analyses.fit.terms import tested_terms
from engine.data.preparation import adjusted
from engine.data.study import Study
from engine.errors import shorten
from engine.inference.samples import Samples
from engine.inference.term_tests import TermTester
from engine.lattice.families import StateBased, VariableBased
from engine.loglinear.conditional import ConditionalFitter
from engine.loglinear.incomplete import IncompleteFitter
from engine.loglinear.margins import Margins
from engine.loglinear.neutral import NeutralFitter
from engine.loglinear.solver import Accuracy
from engine.prediction.log_linear import LogLinear
from engine.runtime.progress import OnProgress, Progress, unwatched
from engine.search.measures import share


def fit(study: Study, options: FitOptions, on_progress: OnProgress = unwatched) -> FitResult:
    return _fit(study, options, VariableBased, on_progress)


def sb_fit(study: Study, options: FitOptions, on_progress: OnProgress = unwatched) -> FitResult:
    return _fit(study, options, StateBased, on_progress)


def by_fit(study: Study, options: FitOptions) -> LogLinear:
    return only_predictor(study.view, make_plan(study, options, VariableBased))


def by_sb_fit(study: Study, options: FitOptions) -> LogLinear:
    return only_predictor(study.view, make_plan(study, options, StateBased))


def _fit(study: Study, options: FitOptions, kind: FamilyKind, on_progress: OnProgress) -> FitResult:
    study = adjusted(as_its_formulas_say(study, options))
    study, possible = structural_zeros.declared(study, options.impossible)
    data, plan = study.view, make_plan(study, options, kind)
    family = plan.family
    margins = Margins(data, family.system)
    result = FitResult(study, options, plan, Entropies.of(margins), possible)
    if result.complete:
        return result
    observed = Observed(data, margins.widths, bool(study.recipe.sampling_weight))
    accuracy = Accuracy.wanted(data.settings, margins.total)
    neutral = NeutralFitter(margins, accuracy)
    examiner: DirectedExaminer | NeutralExaminer
    if data.dv is None:
        examiner = NeutralExaminer(neutral, observed, family, options)
        bottom = sum(map(margins.entropy, family.system.bottom[::-1]))
    else:
        fitter = ConditionalFitter(margins, data.dv, accuracy)
        examiner = DirectedExaminer(fitter, observed, plan)
        bottom = result.entropies.ivs + result.entropies.dv
    incomplete = IncompleteFitter(possible, margins, accuracy) if possible else None
    for done, model in enumerate(plan.models):
        stage = f"Model {done + 1} of {len(plan.models)}"
        facts = (("Fitting", family.name(model)),)
        on_progress(Progress(stage, done / len(plan.models), facts, result if done else None))
        if incomplete:
            examined = examined_incomplete(study, plan, incomplete, model)
        else:
            examined = _examine(result, examiner, model, bottom)
        if not incomplete and not data.function_values:
            tester = TermTester(Samples(study, margins, family.components(model)), accuracy)
            examined = _with_inference(examined, tester, plan, neutral, model)
        result = replace(result, examined=(*result.examined, examined))
    return result


def _with_inference(
    examined: Examined, tester: TermTester, plan: FitPlan, neutral: NeutralFitter, model: Any
) -> Examined:
    """Add the tests of the terms, the estimates with their intervals, and the models nearby."""
    family, samples = plan.family, tester.samples
    examined = replace(examined, terms=tested_terms(tester, plan, neutral, model))
    if len(plan.models) == 1 and not family.state_based:
        examined = replace(examined, neighbours=neighbours(samples.study.view, family, model))
    has_bottom = family.contains(model, family.bottom)
    if isinstance(detail := examined.detail, DirectedDetail):
        return replace(examined, estimates=estimated(tester, plan, detail.table, has_bottom))
    references = references_of(samples.margins, plan.baselines)
    table = log_linear(samples, family.components(model), references) if has_bottom else None
    return replace(examined, log_linear=table)


def _examine(
    result: FitResult, examiner: DirectedExaminer | NeutralExaminer, model: Any, bottom: float
) -> Examined:
    """Fit a model, and measure it against the top and the bottom, whose entropy is `bottom`."""
    family, size, top = result.plan.family, result.data.sample_size, result.entropies.data
    name, df = family.name(model), family.df(model)
    notices: list[str] = []
    fitted, detail = examiner.examine(model, notices)
    test = partial(reference_test, size=size, with_p=not result.study.has_design)
    captured, missed = bottom - fitted.entropy, without_noise(fitted.entropy - top)
    against_bottom = None
    if family.contains(model, family.bottom):
        captured = without_noise(captured)
        added = df - family.df(family.bottom)
        against_bottom = test(added, captured, fitted.from_bottom)
    else:
        notices.append(
            f"{shorten(name, 80)} does not contain the bottom model, so it is not tested against "
            "it, has no odds ratios, and can have negative information. "
            f"To avoid that, add {family.name(family.bottom).removeprefix('IV:')}."
        )
    if not fitted.converged:
        notices.append(unconverged_notice([name]))
    measures = ModelFit(
        name=name,
        df=df,
        loops=family.has_loops(model),
        h=fitted.entropy,
        information=100 * min(1.0, share(captured, bottom - top)),
        transmission=missed,
        top=test(result.data.state_space - 1 - df, missed, fitted.from_top),
        bottom=against_bottom,
    )
    if isinstance(detail, DirectedDetail):
        table, areas = detail.table, {rows: curve.area for rows, curve in detail.curves.items()}
        measures = replace(
            measures,
            pct_correct=table.percent_correct(table.training),
            pct_correct_test=None if table.test is None else table.percent_correct(table.test),
            auc=areas.get("training"),
            auc_test=areas.get("test"),
        )
    return Examined(measures, detail, tuple(notices))
