"""The jobs that can follow from a report in one click, on the same data."""

import re
from dataclasses import dataclass, field
from typing import Any

from engine.analyses.average.options import BEAM_OPTIONS
from engine.analyses.profile.advice import MANY_PREDICTORS
from engine.analyses.registry import ANALYSES, examiner_of
from engine.report.blocks import Report
from engine.runtime import limits
from jobs.models import Job

_MOST_STATES_OFFERED = 30


@dataclass(frozen=True)
class Steps:
    """`procedure` learns the report's model, and `files` has the options of each file on offer.

    `averages` has the options of each average on offer, and `abbreviations` has those of the
    variables that the procedure can use.
    """

    procedure: dict[str, Any] = field(default_factory=dict)
    can_validate: bool = False
    files: dict[str, dict[str, Any]] = field(default_factory=dict)
    averages: dict[str, dict[str, Any]] = field(default_factory=dict)
    outcome: str = ""
    states: list[str] = field(default_factory=list)
    survivors: list[str] = field(default_factory=list)
    has_stages: bool = False
    abbreviations: dict[str, str] = field(default_factory=dict)

    @property
    def can_save(self) -> bool:
        return "save-model" in self.files


def steps_after(job: Job, report: Report) -> Steps:
    options, variables = job.request["options"], report.tables.get("variables")
    counted = job.analysis == "validate" or "Sample Size" in report.facts("data")
    if not variables or not counted:
        return Steps()
    rows = variables.records
    outcome = next((row for row in rows if row["role"] == "dependent"), None)
    models, averages = _models(job, report), _averages(job, report)
    procedure = {"analysis": job.analysis, "options": options}
    if validated := job.analysis == "validate":
        procedure = {
            "analysis": options.get("analysis", "search"),
            "options": options.get("options", {}),
            **({"group": options["group"]} if options.get("group") else {}),
        }
    if procedure["analysis"] == "logistic":  # as reported, whatever was the default at the time
        lines = [row["name"] for row in rows if row["cardinality"] is None]
        procedure["options"] = procedure["options"] | {"numeric": lines}
    learner = ANALYSES[procedure["analysis"]]
    if not validated and not learner.learner:
        return Steps()
    files: dict[str, dict[str, Any]] = {} if learner.suited_by else {"convert": {}}
    if whole := learner.gives != "model":  # which has no name to fit, and so is used itself
        exported = learner.gives == "average" and report.complete and not validated
        files |= {"export": procedure} if exported else {}
    elif validated:
        files["export"] = {"analysis": "validate", "options": options | {"permutations": 0}}
    elif models:
        fit = examiner_of(job.analysis, options) or job.analysis
        files["export"] = {"analysis": fit, "options": {"models": models}}
    if not outcome or not (len(models) == 1 or (whole and (validated or report.complete))):
        return Steps(files=files, averages=averages)

    if not (chooses := learner.chooses):
        procedure["options"] = procedure["options"] | {"models": models}
    if validated or whole or not chooses:
        files |= {"predict": procedure, "save-model": procedure}
    named = _abbreviations_in(models)
    named |= {name.rstrip("0123456789.") for name in named}  # a state may follow
    predictors = {row["name"]: row["abbreviation"] for row in rows if row is not outcome}
    return Steps(
        procedure,
        can_validate=not validated,
        files=files,
        averages=averages,
        outcome=outcome["name"],
        states=outcome["labels"][:_MOST_STATES_OFFERED],
        survivors=_survivors(job, report, predictors),
        has_stages=learner.gives == "tree",
        abbreviations={
            row["name"]: row["abbreviation"]
            for row in rows
            if chooses or row["abbreviation"] in named
        },
    )


def _averages(job: Job, report: Report) -> dict[str, dict[str, Any]]:
    """Of a search's models, or of more models than an average has seen."""
    options, coverage = job.request["options"], report.facts("coverage")
    if job.analysis in ("search", "sb-search"):
        settings, state_based = report.facts("settings"), job.analysis == "sb-search"
        models = settings["Models to Consider"]
        # Loopless models alone understate inclusion.
        widened = models == "loopless" and settings["Search Direction"] == "up" and not state_based
        return {
            "search": options | {"models": "all" if widened else models, "state_based": state_based}
        }
    offers = {}
    if coverage.get("Kept With Unevaluated Neighbours") and not options.get("complete_window"):
        offers["complete"] = options | {"complete_window": True}
    size = coverage.get("Models in the Class")
    if (
        coverage.get("Exhaustive") == "no"
        and isinstance(size, int)
        and size <= limits.MODELS_TO_ENUMERATE
    ):
        unbounded = {name: value for name, value in options.items() if name not in BEAM_OPTIONS}
        offers["exhaustive"] = unbounded | {"exhaustive": True}
    return offers


def _survivors(job: Job, report: Report, abbreviations: dict[str, str]) -> list[str]:
    """The predictors in any model that a loopless search of many kept on its way up."""
    settings = report.facts("settings")
    how = (job.analysis, settings.get("Models to Consider"), settings.get("Search Direction"))
    if how != ("search", "loopless", "up") or job.request["options"].get("inverse_notation"):
        return []
    named = _abbreviations_in(report.models)
    found = [name for name, short in abbreviations.items() if short in named]
    return found if len(abbreviations) > max(MANY_PREDICTORS, len(found)) else []


def _abbreviations_in(models: list[str]) -> set[str]:
    bare = "".join(re.sub(r"^IV:|\{[^{}]*\}", "", name) for name in models)
    return set(re.findall(r"[A-Z][^A-Z:]*", bare))


def _models(job: Job, report: Report) -> list[str]:
    """A search's best model, or those that were fitted."""
    if job.analysis in ("fit", "sb-fit"):
        table = report.tables.get("models")
        return [row["name"] for row in table.records] if table else []
    return [report.answer_model] if report.answer_model else []
