"""How a logistic average was made, for a methods paragraph."""

from collections.abc import Iterator

from engine.analyses.logistic.design import event_of, predictors_of
from engine.analyses.logistic.options import LogisticOptions
from engine.analyses.posterior.blocks import window_sentence
from engine.data.dataset import outcome_of
from engine.data.study import Study
from engine.errors import shorten
from engine.report.prose import in_state, listed


def logistic_sentences(study: Study, options: LogisticOptions) -> Iterator[str]:
    data = study.view
    event, predictors = event_of(data, options), predictors_of(study, options)
    outcome = data.variables[outcome_of(data)]
    yield (
        f"We averaged logistic regressions of {shorten(outcome.name)} = "
        f"{shorten(outcome.states[event])} over the subsets of the predictors, which were "
        "searched by branch and bound."
    )
    if numbers := [shorten(each.name) for each in predictors if not each.states]:
        yield f"The log odds were linear in {listed(numbers, most=None)}."
    against = [
        in_state(shorten(p.name), shorten(p.states[p.baseline])) for p in predictors if p.states
    ]
    if against:
        baselines = listed(against, most=None)
        yield f"Categorical predictors entered whole, with the baselines {baselines}."
    others = [f"{p.prior:g} for {shorten(p.name)}" for p in predictors if p.prior != options.prior]
    but = f", but {listed(others, most=None)}" if others else ""
    yield f"Each predictor's prior probability was {options.prior:g}{but}."
    yield window_sentence(options)
