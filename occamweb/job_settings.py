"""A job's settings: in full, in brief, and as the command and the Python that repeat it."""

from collections.abc import Iterator, Mapping
from typing import Any

from engine.analyses.commands import Run, changed_options, declared_for
from engine.data.recipe import DEFAULT_BINS, SINGLE_ROLES, Recipe
from engine.errors import shorten
from engine.report.prose import listed, quantity
from jobs.models import Job, Upload
from jobs.models.upload import Kind

_ROLES = {"iv": "predictor", "adjust": "adjusted for", "outcomes": "outcome"}
_ROLES |= {option: role for role, option in SINGLE_ROLES.items()}
_UNTOLD = ("open_roles", "ignore", "keep", "screened_by", "abbreviations")
_MOST_NAMED = 3


def settings_of(job: Job) -> dict[str, str]:
    """All that is not at its default, with each column's role and coding apart."""
    recipe, found = _recipe(job), {"data": str(job.upload), "analysis": job.analysis}
    for option, role in _ROLES.items():
        names = recipe.get(option) or ()
        found |= {f"role of {x}": role for x in ([names] if isinstance(names, str) else names)}
    if recipe.get("iv") is not None:
        columns = job.upload.prepared.columns or ()
        found = {f"role of {name}": "left out" for name in columns} | found
    return found | dict(_options(job)) | dict(_preparation(recipe))


def brief_settings(job: Job) -> str:
    """Such as "models all; 4 predictors of ill; bins of age 4"."""
    recipe = _recipe(job)
    told = [f"{name} {shorten(text, 80)}".removesuffix(" on") for name, text in _options(job)]
    outcome = listed(recipe.get("outcomes") or [recipe.get("dv") or ""])
    if (ivs := recipe.get("iv")) is not None:
        many = quantity(len(ivs), "predictor" if outcome else "variable")
        names = listed(ivs) if 0 < len(ivs) <= _MOST_NAMED else many
        told.append(f"{outcome} by {names}" if outcome else names)
    elif outcome:
        told.append(f"outcome {outcome}")
    roles = (x for x in _ROLES if recipe.get(x) and x not in ("iv", "dv", "outcomes"))
    told += [f"{_ROLES[option]} {_text(recipe[option])}" for option in roles]
    told += [
        f"{name} {shorten(text, 80)}".removesuffix(" on") for name, text in _preparation(recipe)
    ]
    return "; ".join(told)


def run_of(job: Job) -> Run:
    """The job, for the command line and Python. Cached parts are taken as one file."""
    upload, reading = job.upload, job.request["reading"]
    files = upload.parts if upload.kind == Kind.PAIR else [upload]
    has_names = files[0].kind == Kind.JOINED and not files[0].has_cached_rows
    return Run(
        job.analysis,
        list(map(file_name, files)),
        job.recipe,
        job.request["options"],
        upload.prepared.columns,
        bool(reading.get("function_values")),
        bool(reading.get("item_list")),
        names=files[0].name if has_names else "",
    )


def file_name(upload: Upload) -> str:
    return f"{upload.stem}-joined.txt" if upload.has_cached_rows else upload.title


def _recipe(job: Job) -> dict[str, Any]:
    """The recipe as it is stored, which a long list of jobs has no time to check."""
    reading = job.request["reading"]
    flags = {name: True for name in ("function_values", "item_list") if reading.get(name)}
    return flags | dict(reading.get("recipe") or {})


def _options(job: Job) -> Iterator[tuple[str, str]]:
    analysis, options = job.analysis, job.request["options"]
    if analysis in ("predict", "save-model", "export"):
        analysis, options = options.get("analysis", "search"), options.get("options", {})
        yield "of", analysis
    fields = declared_for(analysis)
    for name, value in changed_options(analysis, options).items():
        if (field := fields[name]).option.ticks:
            added = (f"+{x}" for x in value if x not in field.default)
            value = [*added, *(f"−{x}" for x in field.default if x not in value)]
        if value != []:
            yield field.flag[2:], _text(value)


def _preparation(recipe: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    fields = Recipe.fields()
    for name, value in recipe.items():
        if (
            name in (*_ROLES, *_UNTOLD)
            or not value
            or (name in fields and value == fields[name].default)
        ):
            continue
        label = name.replace("_", "-")
        if name == "predicted":
            yield from ((f"{x} predicted by", own["analysis"]) for x, own in value.items())
        elif isinstance(value, dict):
            entries = (x for x in value.items() if (name, x[1]) != ("bins", str(DEFAULT_BINS)))
            yield from (
                (f"{label} of {column}".removesuffix(" of *"), _text(x)) for column, x in entries
            )
        else:
            yield label, _text(value)


def _text(value: Any) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, dict):
        return ", ".join(f"{k}={_text(x)}" for k, x in value.items())
    return ", ".join(map(str, value)) if isinstance(value, list) else str(value)
