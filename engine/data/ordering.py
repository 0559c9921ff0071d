"""Which of a variable's states have an order."""

import numpy as np

from engine.data.columns import Categorical, number_in
from engine.data.dataset import MISSING, Variable
from engine.data.scales import steps_on_a_scale
from engine.data.study import Study


def scores_of(study: Study, variable: Variable) -> dict[int, float]:
    """A score for each ordered state, by its code and from the lowest up, if three or more are.

    Numbers are their own scores. Bins and the steps of a scale are numbered.
    """
    codes = {state: at for at, state in enumerate(variable.states) if state != MISSING}
    states = list(codes)
    if len(states) < 3 or variable.name in study.adjusted_group:
        return {}
    if not np.isnan(numbers := list(map(number_in, states))).any():
        scores = (
            {} if study.recipe.is_text(variable.name) else dict(zip(states, numbers, strict=True))
        )
    elif steps := steps_on_a_scale(states):
        scores = {state: float(at) for at, state in enumerate(sorted(steps, key=steps.__getitem__))}
    else:
        column = study.table.columns.get(variable.name)
        # pandas and statistical packages list any categories, so only a chosen order counts.
        is_listed = isinstance(column, Categorical) and column.ordered
        chosen = is_listed and states not in (sorted(states), sorted(states, key=str.casefold))
        is_ordered = chosen or variable.name in study.recipe.bins
        scores = {state: float(at) for at, state in enumerate(states)} if is_ordered else {}
    ranked = sorted(scores, key=scores.__getitem__) if len(scores) > 2 else []
    return {codes[state]: scores[state] for state in ranked}
