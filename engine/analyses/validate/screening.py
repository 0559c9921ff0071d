"""Repeating inside a fold the search that picked the predictors (Ambroise and McLachlan 2002)."""

import re
from collections.abc import Callable
from dataclasses import replace

from engine.analyses.learners import LEARNERS
from engine.analyses.learning import prepared
from engine.analyses.search.options import SearchOptions
from engine.analyses.search.run import search
from engine.analyses.validate.options import ValidateOptions
from engine.data.study import Study, no_notices


def is_rescreened(study: Study, options: ValidateOptions) -> bool:
    """Whether a search picked the predictors, and the analysis is free to use others."""
    return bool(study.recipe.screened_out) and LEARNERS[options.analysis].chooses


def screen_for(study: Study, options: ValidateOptions) -> Callable[[Study], Study]:
    """What gives a fold the survivors of its own cases, out of all the candidates."""
    if not is_rescreened(study, options):
        return lambda fold: fold
    picked = study.recipe
    candidates = {*(picked.iv or ()), *picked.screened_out} - {*study.adjusted_group}
    asked = replace(
        study.asked,
        iv=[name for name in study.table.columns if name in candidates],
        ignore=(),
        screened_out=(),
        abbreviations=picked.abbreviations,
    )
    recipe = replace(prepared(study.source, asked, no_notices).recipe, group=picked.group)
    screening = SearchOptions.of(picked.screened_by)
    models = " ".join(options.options.get(key) or "" for key in ("start", "reference_model"))
    named = set(re.findall(r"[A-Z][a-z]*", models.replace("IV", "")))

    of_outcome = {name: text for name, text in picked.bins.items() if name == picked.dv}

    def screened(fold: Study) -> Study:
        whole = replace(fold, recipe=recipe, numbers=None)
        survivors = search(whole, screening).survivors
        kept = [
            x
            for x in recipe.iv or ()
            if x in (*survivors, *recipe.adjust) or recipe.abbreviations[x] in named
        ]
        return replace(whole, recipe=replace(recipe, iv=kept, bins={**recipe.bins, **of_outcome}))

    return screened
