"""A Pipeline as a file of versioned JSON. docs/prediction.md describes it."""

import json
from dataclasses import asdict, replace
from functools import cache
from typing import Any, Literal

import numpy as np
from pydantic import ConfigDict, TypeAdapter

from engine import __version__
from engine.analyses.learners import LEARNERS
from engine.analyses.procedure import Procedure
from engine.data.binning import Coder
from engine.data.columns import Numeric
from engine.data.recipe import Recipe
from engine.errors import DataError
from engine.prediction.joint import JointOutcomes
from engine.prediction.pipeline import Base, Pipeline
from engine.prediction.predictor import Inputs

FORMAT = "occamweb model"
VERSION = 1


def model_json(model: Pipeline) -> str:
    whole = {"format": FORMAT, "version": VERSION, "program": f"occamweb {__version__}"}
    parts = (whole | _written(model)).items()
    lines = (f"{json.dumps(key)}: {json.dumps(value, ensure_ascii=False)}" for key, value in parts)
    return "{\n" + ",\n".join(lines) + "\n}\n"


def read_model(content: bytes) -> Pipeline:
    """Read a saved model. Raises `DataError` if the file is damaged, or of a later version."""
    try:
        whole = json.loads(content)
        if whole["format"] != FORMAT:
            raise ValueError(whole["format"])
        json.dumps(whole, ensure_ascii=False).encode()  # JSON lets lone surrogates through
        with np.errstate(over="raise", invalid="raise", divide="raise"):
            model = _read(whole) if whole["version"] == VERSION else None
    except (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError):
        raise DataError("The file is not a model that occamweb saved, or it was changed.") from None
    if model is None:
        raise DataError("The model was saved by a later occamweb. Upgrade to use it.")
    return model


def _written(model: Pipeline) -> dict[str, Any]:
    return {
        "analysis": model.analysis,
        "options": model.options,
        "recipe": model.recipe_to_save.as_dict(),
        "outcome": asdict(model.outcome),
        "sizes": list(model.sizes),
        "positive": model.positive,
        "threshold": model.threshold,
        "variables": [asdict(coder) for coder in model.coders.values()],
        "rebinning": model.rebinning,
        "decimal_mark": model.decimal_mark,
        "group_sizes": list(model.group_sizes),
        "values": list(model.values),
        "bases": {
            name: {"state": base.state, "model": _written(base.model)}
            for name, base in model.bases.items()
        },
        "kind": model.predictor.kind,
        "rule": model.predictor.as_dict(),
    }


def _read(stored: dict[str, Any]) -> Pipeline:
    recipe = _with_checked_options(_typed(Recipe, stored["recipe"]))
    recipe = replace(recipe, gaps=recipe.gaps or "state")  # as it was in release 0.1.0
    predictor_of = LEARNERS[stored["analysis"]].stored_predictor
    if stored["kind"] == JointOutcomes.kind and recipe.outcomes:
        predictor_of = JointOutcomes.of
    model = Pipeline(
        predictor=predictor_of(stored["rule"]),
        outcome=_coder(stored["outcome"]),
        sizes=[float(size) for size in stored["sizes"]],
        coders={each["name"]: _coder(each) for each in stored["variables"]},
        bases={
            name: Base(_read(base["model"]), _typed(str | None, base["state"]))
            for name, base in stored["bases"].items()
        },
        positive={None: None, 0: 0, 1: 1}[stored["positive"]],
        threshold=None if stored["threshold"] is None else float(stored["threshold"]),
        analysis=stored["analysis"],
        options=_options(stored["analysis"], stored["options"]),
        recipe=recipe,
        recipe_to_save=recipe,
        rebinning=_typed(dict[str, dict[str, str]], stored.get("rebinning", {})),
        decimal_mark=_typed(Literal[".", ","], stored.get("decimal_mark", ".")),
        group_sizes=[float(size) for size in stored.get("group_sizes", [])],
        values=[float(value) for value in stored.get("values", [])],
    )
    if model.predictor.kind != stored["kind"]:
        raise ValueError("The model is not of its analysis's kind.")
    _check(model)
    return model


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    """A validator for a list of this kind, since pydantic takes no settings for a dataclass.

    Python's callers may have given a number for a name.
    """
    return TypeAdapter(list[kind], config=ConfigDict(coerce_numbers_to_str=True))


def _typed(kind: Any, stored: Any) -> Any:
    return _adapter(kind).validate_python([stored])[0]


def _options(analysis: str, stored: dict[str, Any]) -> dict[str, Any]:
    """Check a model's options, which are used when it is fitted again as another's variable."""
    typed = _typed(LEARNERS[analysis].options, stored)
    return Procedure(analysis, {name: getattr(typed, name) for name in stored}).options


def _with_checked_options(recipe: Recipe) -> Recipe:
    bases = {
        name: replace(
            base,
            options=_options(base.analysis, base.options),
            recipe=replace(base.recipe, gaps=base.recipe.gaps or "state"),
        )
        for name, base in recipe.predicted.items()
    }
    return replace(recipe, predicted=bases)


def _coder(stored: dict[str, Any]) -> Coder:
    cuts, span = stored["cuts"], stored["span"]
    return Coder(
        name=str(stored["name"]),
        abbreviation=str(stored["abbreviation"]),
        states=tuple(map(str, stored["states"])),
        cuts=cuts if cuts is None else sorted(map(float, cuts)),
        span=[float(span[0]), float(span[1])] if span else [],
        merged={old: str(new) for old, new in stored["merged"].items()},
        is_text=bool(stored.get("is_text")),
    )


def _check(model: Pipeline) -> None:
    """Predict one case, so that a damaged file fails here and not later."""
    codes = dict.fromkeys(model.coders, np.zeros(1, np.uint16))
    columns = dict.fromkeys(codes, Numeric(np.zeros(1)))
    answer = model.predictor.predict(Inputs(1, codes, columns, intervals=True, shares=True))
    if not answer.probabilities.shape[1] == len(model.sizes) == len(model.outcome.states):
        raise ValueError("The outcome's states don't agree.")
    if not (min(model.sizes) >= 0 and 0 < sum(model.sizes) < np.inf and all(model.needs)):
        raise ValueError("The outcome has no cases.")
    if (sizes := model.group_sizes) and not (
        len(sizes) == len(model.coders[str(model.recipe.group)].states)
        and min(sizes) >= 0
        and 0 < sum(sizes) < np.inf
    ):
        raise ValueError("The groups don't agree.")
    if (
        len(model.values) not in (0, len(model.sizes))
        or not np.isfinite(np.square(model.values)).all()
    ):
        raise ValueError("The outcome's values don't agree.")
    if model.positive is not None and len(model.sizes) != 2:
        raise ValueError("Only one of two states can be the positive one.")
