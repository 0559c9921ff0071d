"""The form that searches, filters and sorts a list of jobs."""

from collections.abc import Callable, Sequence
from typing import Any

from django import forms
from django.db.models import QuerySet

from engine.analyses.registry import ANALYSES
from jobs.models import Job
from jobs.models.job import ACTIVE, State
from occamweb.forms.fields import checkbox, choice
from occamweb.job_settings import brief_settings

_STATES = {"active": "Queued or running", **{x.value: x.label for x in State if x not in ACTIVE}}
_ORDERS = {
    "": "Newest first",
    "oldest": "Oldest first",
    "name": "By name",
    "data": "By data",
    "longest": "Longest first",
}
_KEYS: dict[str, Callable[[Job], Any]] = {
    "name": lambda job: str(job).casefold(),
    "data": lambda job: job.upload.title.casefold(),
    "longest": lambda job: -job.seconds,
}


class LogForm(forms.Form):
    """A value that it doesn't know is taken as blank."""

    q = forms.CharField(
        label="Find",
        required=False,
        widget=forms.SearchInput({"placeholder": "A name, a setting, an answer"}),
    )
    analysis = choice("Analysis", "", {"": "Any"} | {x: own.title for x, own in ANALYSES.items()})
    state = choice("State", "", {"": "Any"} | _STATES)
    sort = choice("Order", "", _ORDERS)
    starred = checkbox("Starred")

    def chosen(self, jobs: QuerySet[Job]) -> QuerySet[Job] | Sequence[Job]:
        self.full_clean()
        given = {name: self.cleaned_data.get(name) or "" for name in self.fields}
        jobs = jobs.select_related("upload__first", "mail").defer("lines", "typed", "next_steps")
        jobs = jobs.defer("upload__recipe", "upload__summary")
        jobs = jobs.filter(**{x: given[x] for x in ("analysis", "starred") if given[x]})
        if state := given["state"]:
            jobs = jobs.filter(state__in=ACTIVE if state == "active" else [state])
        jobs = jobs.order_by("created") if given["sort"] == "oldest" else jobs
        words, key = given["q"].casefold().split(), _KEYS.get(given["sort"])
        if not words and not key:
            return jobs
        # The database has the settings only as JSON, and users search for what they see.
        found = [job for job in jobs if not words or all(map(_text_of(job).__contains__, words))]
        return sorted(found, key=key) if key else found


def _text_of(job: Job) -> str:
    subject = job.mail.subject if hasattr(job, "mail") else ""
    recipe = job.request["reading"].get("recipe") or {}
    columns = recipe.get("iv") or ()
    cause = job.error["cause"] if job.error else ""
    return " ".join(
        [job.name, job.title, job.headline, cause, subject, brief_settings(job), *columns]
    ).casefold()
