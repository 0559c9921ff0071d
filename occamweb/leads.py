"""The forms that a report leads to, on the same data."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from django.urls import reverse

from engine.analyses.check.advice import MANY_PREDICTORS
from engine.analyses.registry import examiner_of
from engine.analyses.validate.options import USUAL_PERMUTATIONS
from engine.data.formats import is_item_list, is_names_file
from engine.errors import shorten
from engine.report.blocks import Note, Report
from jobs.models import Job, Upload
from jobs.models.upload import Kind
from occamweb.forms.catalogue import FORMS


class Lead(NamedTuple):
    label: str
    why: str
    address: str


def best_fit(job: Job, report: Report) -> Lead | None:
    answer = report.by_key.get("answer")
    model = answer.model if isinstance(answer, Note) else ""
    if model not in report.models or not examiner_of(job.analysis, job.request["options"]):
        return None
    address = reverse("job-fit", args=[job.id, report.models.index(model) + 1])
    return Lead("Fit the best model", "Its tables, its graph and any odds ratios.", address)


def leads_after(job: Job, report: Report) -> Iterator[Lead]:
    upload, options = job.upload.prepared, job.request["options"]
    variables = report.tables["variables"].records if "variables" in report.tables else []
    classes = next((each["cardinality"] for each in variables if each["role"] == "dependent"), 0)

    def again(label: str, why: str, **changes: Any) -> Lead:
        own = {FORMS[job.analysis].field_of_option[name]: changes[name] for name in changes}
        return Lead(label, why, reverse("job-again", args=[job.id], query=own))

    match job.analysis:
        case "search" | "compare" if options.get("models", "loopless") == "loopless" and (
            len(variables) <= MANY_PREDICTORS + 1
        ):
            yield again("Allow loops", "Tell separate effects from joint ones.", models="all")
        case "validate" if not options.get("permutations"):
            why = "Shuffle the outcome, for a p-value."
            yield again("Test against chance", why, permutations=USUAL_PERMUTATIONS)
        case "rules":
            if not options.get("holdout") and "holdout" not in report.by_key:
                yield again("Test on a holdout", "Find out which could be chance.", holdout=True)
            other = "rules" if options.get("itemsets") else "itemsets"
            why = "Rules have a direction, and itemsets have none."
            address = FORMS["rules"].address(job.upload, {"itemsets": other == "itemsets"})
            listed = "&item_list=on" * bool(job.request["reading"].get("item_list"))
            yield Lead(f"Find {other}", why, address + listed)
    if not _has_cases(job):
        if job.analysis in FORMS:
            yield again("Try other settings", "The data needn't be sent again.")
        return
    match job.analysis:
        case "search" | "fit" if classes:
            why = "An effect may lie in just one combination."
            yield _form(
                "Look for particular states", why, "sb-search", upload, models="all", max_order=2
            )
        case "search" | "fit":
            why = "The particular values that occur together."
            yield _form("Find itemsets", why, "rules", upload, itemsets=True)
        case "compare" if job.upload.kind == Kind.PAIR:
            for part in job.upload.parts:
                yield _form(
                    f"Search {shorten(part.title)}", "That sample by itself.", "search", part
                )
        case "logistic":
            yield _form("Look for interactions", "Average the models of RA.", "average", upload)
        case "oda" if classes == 2:
            yield _form("Grow a tree", "Combine the best thresholds.", "cta", upload)
        case "cta":
            yield _form("Test each attribute", "One at a time, with exact p-values.", "oda", upload)
    if job.analysis in ("rules", "oda", "cta", "sb-fit"):
        yield _form("Search for a model", "Take all the variables together.", "search", upload)
    yield Lead(
        "Change the preparation",
        "Roles, bins, rows and the test set.",
        reverse("dataset-prepare", args=[upload.id]),
    )
    yield Lead(
        "Ask another question",
        "See which analysis suits it.",
        reverse("dataset-advice", args=[upload.id]),
    )


def _form(label: str, why: str, analysis: str, upload: Upload, **options: Any) -> Lead:
    return Lead(label, why, FORMS[analysis].address(upload, options))


def _has_cases(job: Job) -> bool:
    """Whether the data is one table, as any analysis can take."""
    upload, reading = job.upload.prepared, job.request["reading"]
    items = reading.get("item_list") or is_item_list(upload.name) or is_names_file(upload.name)
    return not (items or reading.get("function_values") or (upload.summary or {}).get("pairs"))
