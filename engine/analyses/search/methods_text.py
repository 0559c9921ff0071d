"""How a search went, for a methods paragraph."""

from engine.analyses.search.options import SearchOptions, StateSearchOptions
from engine.analyses.search.plan import SearchPlan, make_plan, make_state_plan
from engine.data.study import Study

CRITERIA = {"bic": "BIC (Schwarz 1978)", "aic": "AIC (Akaike 1974)"}
_RANKINGS = {"information": "information", "alpha": "p-value", "pct-correct": "percent correct"}


def search_sentence(plan: SearchPlan) -> str:
    kind = "state-based" if plan.family.state_based else "variable-based"
    order = (
        f", with at most {plan.max_order} variables in a new component" if plan.max_order else ""
    )
    ranking = (CRITERIA | _RANKINGS)[plan.sort_by]
    if plan.thorough:
        how = "jumps to pairs and triples of predictors, " if plan.system.directed else ""
        climbed = "" if plan.family.state_based else f" It ended with {how}drops and swaps."
        return (
            f"A search of {plan.models} {kind} models{order} went up from "
            f"{plan.family.name(plan.start)} for as long as {ranking} improved.{climbed}"
        )
    return (
        f"A beam search of {plan.models} {kind} models{order} went {'up' if plan.up else 'down'} "
        f"from {plan.family.name(plan.start)} for up to {plan.levels} levels, "
        f"keeping {plan.width} models at each by their {ranking}."
    )


def of_search(study: Study, options: SearchOptions) -> list[str]:
    return _sentences(make_plan(study.view, options))


def of_sb_search(study: Study, options: StateSearchOptions) -> list[str]:
    return _sentences(make_state_plan(study.view, options))


def _sentences(plan: SearchPlan) -> list[str]:
    criterion = {"aic": "AIC", "bic": "BIC"}.get(plan.sort_by, CRITERIA["bic"])
    return [search_sentence(plan), f"The best model by {criterion} was chosen."]
