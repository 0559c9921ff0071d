"""A report's next steps, as its page offers them."""

from collections.abc import Iterator
from typing import NamedTuple

from django.urls import reverse

from engine.analyses.follow_ups import FollowUp
from engine.io.formats import is_for_rules_only
from engine.report.blocks import Report
from jobs.models import Job
from jobs.models.upload import Kind
from occamweb.forms.catalogue import FORMS


class Offer(NamedTuple):
    """A link, or a button if it is `posted`."""

    label: str
    reason: str
    address: str
    posted: bool = False


def offers(job: Job, report: Report) -> Iterator[Offer]:
    """The report's next steps: further analyses, other ways to prepare the data, and files."""
    follow_ups = job.follow_ups
    if follow_ups.examiner and report.answer_model in report.models:
        address = reverse("job-fit", args=[job.id, report.models.index(report.answer_model) + 1])
        yield Offer("Fit the best model", "Its tables, its graph and any odds ratios.", address)
    for step in follow_ups.steps:
        if step.how != "file" and (address := _address(job, step)):
            yield Offer(step.label, step.reason, address, bool(step.key))
    if _has_cases(job):
        prepare = reverse("job-preparation", args=[job.id])
        advice = reverse("dataset-advice", args=[job.upload.prepared.id])
        yield Offer("Change the preparation", "Roles, bins, rows and the test set.", prepare)
        yield Offer("Ask another question", "See which analysis suits it.", advice)
    elif job.analysis in FORMS:
        again = reverse("job-again", args=[job.id])
        yield Offer("Try other settings", "The data needn't be sent again.", again)
    for step in follow_ups.steps:
        if step.how == "file":
            yield Offer(step.label, step.reason, _address(job, step), True)


def _address(job: Job, step: FollowUp) -> str:
    """Where the step starts. Empty if this job's data, or its way in, doesn't allow it."""
    if step.key:
        return reverse("job-next", args=[job.id, step.key])
    form, upload = FORMS[step.analysis], job.upload
    if step.how == "change" or step.analysis == job.analysis:
        if job.analysis not in FORMS:
            return ""
        if step.how == "change":
            return reverse("job-again", args=[job.id], query=form.values_for(step.options))
        item_list = "&item_list=on" if job.request["reading"].get("item_list") else ""
        return form.address(upload, step.options) + item_list
    if step.sample is not None:
        return form.address(upload.parts[step.sample]) if upload.kind == Kind.PAIR else ""
    return form.address(upload.prepared, step.options) if _has_cases(job) else ""


def _has_cases(job: Job) -> bool:
    """Whether the data is one table, as any analysis can take."""
    upload, reading = job.upload.prepared, job.request["reading"]
    items = reading.get("item_list") or is_for_rules_only(upload.name)
    return not (items or reading.get("function_values") or (upload.summary or {}).get("pairs"))
