"""The forms that a report leads to, on the same data."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from django.urls import reverse

from engine.analyses.profile.advice import MANY_PREDICTORS
from engine.analyses.registry import examiner_of
from engine.analyses.validate.options import USUAL_PERMUTATIONS
from engine.errors import shorten
from engine.io.formats import is_for_rules_only
from engine.report.blocks import Report
from jobs.models import Job, Upload
from jobs.models.upload import Kind
from occamweb.forms.catalogue import FORMS


class Lead(NamedTuple):
    label: str
    why: str
    address: str


def best_fit(job: Job, report: Report) -> Lead | None:
    model = report.answer_model
    if model not in report.models or not examiner_of(job.analysis, job.request["options"]):
        return None
    address = reverse("job-fit", args=[job.id, report.models.index(model) + 1])
    return Lead("Fit the best model", "Its tables, its graph and any odds ratios.", address)


def leads_after(job: Job, report: Report) -> Iterator[Lead]:
    variables = report.tables["variables"].records if "variables" in report.tables else []
    classes = next((each["cardinality"] for each in variables if each["role"] == "dependent"), 0)
    has_form = job.typed and job.analysis in FORMS  # one from the API has none to go back to
    if has_form:
        yield from _variations(job, report, len(variables) - bool(classes))
    if _has_cases(job):
        yield from _other_analyses(job, classes)
        prepare = reverse("job-preparation", args=[job.id])
        advice = reverse("dataset-advice", args=[job.upload.prepared.id])
        yield Lead("Change the preparation", "Roles, bins, rows and the test set.", prepare)
        yield Lead("Ask another question", "See which analysis suits it.", advice)
    elif job.analysis in FORMS:
        yield _again("Try other settings", "The data needn't be sent again.", job)


def _variations(job: Job, report: Report, variables: int) -> Iterator[Lead]:
    options = job.request["options"]
    match job.analysis:
        case "search" | "compare" if variables <= MANY_PREDICTORS:
            if options.get("models", "loopless") == "loopless":
                why = "Tell separate effects from joint ones."
                yield _again("Allow loops", why, job, models="all")
        case "validate" if not options.get("permutations"):
            why = "Shuffle the outcome, for a p-value."
            yield _again("Test against chance", why, job, permutations=USUAL_PERMUTATIONS)
        case "rules":
            if not options.get("holdout") and "holdout" not in report.tables:
                why = "Find out which could be chance."
                yield _again("Test on a holdout", why, job, holdout=True)
            other = "rules" if options.get("itemsets") else "itemsets"
            query = {"upload": job.upload_id, "itemsets": other}
            query |= {"item_list": "on"} if job.request["reading"].get("item_list") else {}
            why = "Rules have a direction, and itemsets have none."
            yield Lead(f"Find {other}", why, reverse("rules", query=query))


def _other_analyses(job: Job, classes: int) -> Iterator[Lead]:
    upload = job.upload.prepared
    match job.analysis:
        case "search" | "fit" if classes:
            label, why = "Look for particular states", "An effect may lie in one combination."
            yield _form(label, why, "sb-search", upload, models="all", max_order=2)
        case "search" | "fit":
            why = "The particular values that occur together."
            yield _form("Find itemsets", why, "rules", upload, itemsets=True)
        case "compare" if job.upload.kind == Kind.PAIR:
            for part in job.upload.parts:
                label = f"Search {shorten(part.title)}"
                yield _form(label, "That sample by itself.", "search", part)
        case "logistic":
            yield _form("Look for interactions", "Average the models of RA.", "average", upload)
        case "oda" if classes == 2:
            yield _form("Grow a tree", "Combine the best thresholds.", "cta", upload)
        case "cta":
            yield _form("Test each attribute", "One at a time, with exact p-values.", "oda", upload)
    if job.analysis in ("rules", "oda", "cta", "sb-fit"):
        yield _form("Search for a model", "Take all the variables together.", "search", upload)


def _again(label: str, why: str, job: Job, **options: Any) -> Lead:
    changes = FORMS[job.analysis].values_for(options)
    return Lead(label, why, reverse("job-again", args=[job.id], query=changes))


def _form(label: str, why: str, analysis: str, upload: Upload, **options: Any) -> Lead:
    return Lead(label, why, FORMS[analysis].address(upload, options))


def _has_cases(job: Job) -> bool:
    """Whether the data is one table, as any analysis can take."""
    upload, reading = job.upload.prepared, job.request["reading"]
    items = reading.get("item_list") or is_for_rules_only(upload.name)
    return not (items or reading.get("function_values") or (upload.summary or {}).get("pairs"))
