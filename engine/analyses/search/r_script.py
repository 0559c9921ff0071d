"""A search's script for R: the fit of its chosen model, and that model's further columns."""

from collections.abc import Iterator, Mapping
from typing import Any

from engine.analyses.search.plan import SearchPlan
from engine.data.study import Study
from engine.lattice.sets import members
from engine.report.export.r_data import RData
from engine.report.export.r_script import Files, IncompleteFit, of_incomplete, of_models
from engine.report.export.r_syntax import string, vector
from engine.search.incomplete import Incomplete
from engine.search.levels import Kept
from engine.search.measures import Scale

_OF_DEVIANCE = (
    "aic_whole",
    "bic_whole",
    "aicc",
    "length",
)  # which a fit with zeros only approaches


def of_search(
    study: Study, plan: SearchPlan, scale: Scale, chosen: Kept, further: Mapping[str, float]
) -> Files:
    """For any `further` columns, R also fits the reference that the power is against."""
    family = plan.family
    fits: dict[Any, tuple[float, int]] = {chosen.model: (chosen.entropy, chosen.df)}
    if further and plan.reference != family.top:
        fits = {plan.reference: (scale.reference_entropy, scale.reference_df)} | fits

    def more(number: int, export: RData) -> Iterator[str]:
        if further:
            yield from _standing(plan, export)
            if not number:
                yield f"reference <- {'top' if plan.reference == family.top else 'standing'}"
            yield from _column_checks(plan, further) if number == len(fits) - 1 else ()

    if isinstance(family, Incomplete):
        top = len(family.possible.cells) - 1
        against_top = [
            IncompleteFit(
                family.name(x),
                family.components(x),
                scale.statistic(h - scale.top_entropy),
                top - df,
            )
            for x, (h, df) in fits.items()
        ]
        return of_incomplete(study, family.possible, against_top, more)
    names, others = list(map(family.name, fits)), study.variables if further else ()
    return of_models(study, names, family.state_based, more if further else None, others)


def _standing(plan: SearchPlan, export: RData) -> Iterator[str]:
    """Set the `top`'s deviance and parameters, and the `standing` of the model just fitted."""
    system = plan.system
    yield "w <- effective(training)"
    if isinstance(plan.family, Incomplete):
        yield "top <- c(saturated(x, w)[[1]], nrow(possible) - 1)"
        yield "standing <- c(top[[1]] + deviance(model), rank_of(model) - 1)"
    elif system.directed:
        given = [export.names[system.variables[place].name] for place in members(system.free)]
        yield f"top <- saturated(x, w, {vector(given)})"
        yield "standing <- above(saturated(x[model$outcome], w), model)"
    else:
        yield "top <- saturated(x, w)"
        yield "standing <- above(rowSums(sapply(names(x), function(v) saturated(x[v], w))), model)"


def _column_checks(plan: SearchPlan, further: Mapping[str, float]) -> Iterator[str]:
    yield f"columns <- further_columns(standing, top, reference, sum(w), {plan.alpha_threshold!r})"
    for key, value in further.items():
        here = "area_under_roc(model, x, w)" if key == "auc" else f"columns[[{string(key)}]]"
        within = 0.01 if key in _OF_DEVIANCE else 1e-4
        yield f"check({string(key)}, {here}, {value!r}, {within})"
