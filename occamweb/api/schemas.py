"""What the API takes and gives."""

from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from ninja import Field, Schema
from pydantic import ConfigDict

from engine.analyses.registry import ANALYSES
from jobs.models import Job
from jobs.models.job import LONGEST_NAME, State


class Answer(Schema):
    label: str
    settings: dict[str, Any] = Field(description="To add to the recipe; basket is an option")


class Question(Schema):
    text: str
    line: int | None
    answers: list[Answer]


class Problem(Schema):
    cause: str
    line: int | None = None
    quote: str | None = None
    option: str | None = None
    suggestion: int | None = None
    file: int | None = Field(None, description="Of several, the index of the one at fault")
    questions: list[Question] = Field([], description="If the file can be read in several ways")


class AnalysisOut(Schema):
    name: str
    title: str
    options: dict[str, Any] = Field(description="A JSON Schema")


class UploadOut(Schema):
    id: UUID
    name: str
    size: int
    created: datetime
    expires: datetime | None
    summary: dict[str, Any] | None = Field(
        description="Its cases and variables, once a job has read it"
    )


class JobIn(Schema):
    model_config = ConfigDict(extra="forbid")

    analysis: str = Field(examples=["search"])
    upload: UUID
    second_upload: UUID | None = Field(
        None,
        description="For compare, if the first is a plain file; for predict, the new cases; for "
        "rules, the holdout cases, or the data of a names file",
    )
    options: dict[str, Any] = Field({}, examples=[{"models": "all"}])
    recipe: dict[str, Any] = Field({}, examples=[{"dv": "outcome", "bins": {"age": "4"}}])
    function_values: bool = False
    item_list: bool = Field(False, description="For rules, if its name doesn't end in .itl")
    email: str = Field("", max_length=254, examples=[""])
    subject: str = Field("", max_length=200, examples=[""])
    name: str = Field("", max_length=LONGEST_NAME, examples=[""])


class JobLabels(Schema):
    model_config = ConfigDict(extra="forbid")

    name: str | None = Field(None, max_length=LONGEST_NAME)
    starred: bool | None = None


class JobFilters(Schema):
    q: str = ""
    analysis: Literal["", *ANALYSES] = ""  # type: ignore[valid-type]  # the registry's names
    state: Literal["", "active", "finished", "stopped", "failed"] = ""
    starred: bool = False
    sort: Literal["", "oldest", "name", "data", "longest"] = ""


class Repetition(Schema):
    command: str
    python: str
    recipe: dict[str, Any]


class MailOut(Schema):
    address: str
    fate: Literal["held", "waiting", "sent", "failed"]
    problem: str
    sent: datetime | None


class JobOut(Schema):
    id: UUID
    analysis: str
    upload_id: UUID
    name: str
    starred: bool
    state: State
    killed_by_staff: bool
    place_in_queue: int | None
    progress: dict[str, Any]
    headline: str
    error: Problem | None
    has_report: bool = Field(
        description="A job that was killed or failed may have an incomplete one"
    )
    has_file: bool = Field(description="Such as predictions, or a saved model")
    created: datetime
    started: datetime | None
    ended: datetime | None
    mail: MailOut | None
    confirmation_code: str | None = Field(description="For the recipient of held mail to enter")

    @staticmethod
    def resolve_place_in_queue(job: Job) -> int | None:
        return job.place_in_queue if job.state == State.QUEUED else None

    @staticmethod
    def resolve_headline(job: Job) -> str:
        return job.headline if job.has_report else ""

    @staticmethod
    def resolve_has_file(job: Job) -> bool:
        return bool(job.attachment)

    @staticmethod
    def resolve_mail(job: Job) -> object:
        return getattr(job, "mail", None)

    @staticmethod
    def resolve_confirmation_code(job: Job) -> str | None:
        held = hasattr(job, "mail") and job.mail.fate == "held" and hasattr(job, "proof")
        return job.proof.code if held else None
