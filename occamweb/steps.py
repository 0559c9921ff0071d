"""What can follow from a report, on the same data."""

import re
from dataclasses import dataclass, field
from typing import Any

from engine.analyses.registry import ANALYSES, examiner_of
from engine.report.blocks import Note, Report
from jobs.models import Job

_MOST_STATES_OFFERED = 30


@dataclass(frozen=True)
class Steps:
    """`procedure` learns the report's model, and `files` has the options of each file on offer.

    `abbreviations` has those of the variables that the procedure can use.
    """

    procedure: dict[str, Any] = field(default_factory=dict)
    can_validate: bool = False
    files: dict[str, dict[str, Any]] = field(default_factory=dict)
    outcome: str = ""
    states: list[str] = field(default_factory=list)
    abbreviations: dict[str, str] = field(default_factory=dict)

    @property
    def can_save(self) -> bool:
        return "save-model" in self.files


def steps_after(job: Job, report: Report) -> Steps:
    options, variables = job.request["options"], report.tables.get("variables")
    counted = job.analysis == "validate" or any(
        fact.label == "Sample Size" for fact in getattr(report.by_key.get("data"), "facts", ())
    )
    if not variables or not counted:
        return Steps()
    rows = [dict(zip(variables.places, row, strict=True)) for row in variables.rows]
    outcome = next((row for row in rows if row["role"] == "dependent"), None)
    models = _models(job, report)
    files: dict[str, dict[str, Any]] = {"convert": {}}
    if job.analysis == "validate":
        procedure = {
            "analysis": options.get("analysis", "search"),
            "options": options.get("options", {}),
        }
        files["export"] = {"analysis": "validate", "options": options | {"permutations": 0}}
    else:
        procedure = {"analysis": job.analysis, "options": options}
        fit = examiner_of(job.analysis, options) or job.analysis
        files |= {"export": {"analysis": fit, "options": {"models": models}}} if models else {}
    if not outcome or len(models) != 1:
        return Steps(files=files)

    chooses = ANALYSES[procedure["analysis"]].chooses
    if not chooses:
        procedure["options"] = procedure["options"] | {"models": models}
    if job.analysis == "validate" or not chooses:
        files |= {"predict": procedure, "save-model": procedure}
    named = re.findall(r"[A-Z][^A-Z:]*", re.sub(r"^IV:|\{[^{}]*\}", "", models[0]))
    named += [name.rstrip("0123456789.") for name in named]
    return Steps(
        procedure,
        can_validate=job.analysis != "validate",
        files=files,
        outcome=outcome["name"],
        states=outcome["labels"][:_MOST_STATES_OFFERED],
        abbreviations={
            row["name"]: row["abbreviation"]
            for row in rows
            if chooses or row["abbreviation"] in named
        },
    )


def _models(job: Job, report: Report) -> list[str]:
    """A search's best model, or those that were fitted."""
    if job.analysis in ("fit", "sb-fit"):
        table = report.tables.get("models")
        return [row[table.places["name"]] for row in table.rows] if table else []
    answer = report.by_key.get("answer")
    return [answer.model] if isinstance(answer, Note) and answer.model else []
