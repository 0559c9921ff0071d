import uuid
from typing import Any

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import models
from django.db.models.functions import Now

from engine.analyses.registry import ANALYSES
from engine.report.blocks import Report
from engine.report.json_format import from_json
from jobs.models.owner import Owner
from jobs.models.upload import Upload

REQUEST_VERSION = 1


class State(models.TextChoices):
    QUEUED = "queued"
    RUNNING = "running"
    FINISHED = "finished"
    STOPPED = "stopped"
    FAILED = "failed"


class Job(models.Model):
    """One run of an analysis. This row is the truth; a Celery message is only a hint to look at it.

    Every change of state is one conditional UPDATE, whose row count says who won. A worker holds
    the job by a token, so one that was given up for dead can no longer write to it.
    """

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    owner = models.ForeignKey(Owner, models.CASCADE, related_name="jobs")
    upload = models.ForeignKey(Upload, models.RESTRICT, related_name="jobs")
    analysis = models.CharField(max_length=40)
    request = models.JSONField(help_text="version, reading and options")
    typed = models.JSONField(default=dict, help_text="the form's values, to fill it in again")

    state = models.CharField(max_length=10, choices=State, default=State.QUEUED, db_index=True)
    token = models.UUIDField(null=True)
    attempts = models.PositiveSmallIntegerField(default=0)
    stop_requested = models.BooleanField(default=False)
    progress = models.JSONField(default=dict)
    error = models.JSONField(null=True, help_text="an OccamError's fields")
    headline = models.TextField(blank=True)
    report_file = models.FileField(blank=True)

    created = models.DateTimeField(db_default=Now())
    sent = models.DateTimeField(null=True)
    started = models.DateTimeField(null=True)
    heartbeat = models.DateTimeField(null=True)
    ended = models.DateTimeField(null=True)

    class Meta:
        ordering = ("-created",)

    def __str__(self) -> str:
        return f"{ANALYSES[self.analysis].title} of {self.upload.name}"

    @property
    def active(self) -> bool:
        return self.state in (State.QUEUED, State.RUNNING)

    def report(self) -> Report | None:
        if not self.report_file:
            return None
        with self.report_file.open("rb") as file:
            return from_json(file.read())

    def stop(self) -> None:
        row = Job.objects.filter(id=self.id)
        if not row.filter(state=State.QUEUED).update(state=State.STOPPED, ended=Now()):
            row.filter(state=State.RUNNING).update(stop_requested=True)

    @classmethod
    def claim(cls, job_id: str) -> "Job | None":
        token = uuid.uuid4()
        cls.objects.filter(id=job_id, state=State.QUEUED).update(
            state=State.RUNNING,
            token=token,
            attempts=models.F("attempts") + 1,
            started=Now(),
            heartbeat=Now(),
        )
        return cls.objects.select_related("upload").filter(id=job_id, token=token).first()

    def is_wanted(self) -> bool:
        return self._held().filter(stop_requested=False).exists()

    def beat(self, progress: dict[str, Any]) -> None:
        self._held().update(heartbeat=Now(), progress=progress)

    def release(self) -> None:
        """Give the job back, through no fault of its own."""
        self._held().update(
            state=State.QUEUED, token=None, sent=None, progress={}, attempts=self.attempts - 1
        )

    def end(
        self,
        state: State,
        report: str = "",
        headline: str = "",
        error: dict[str, Any] | None = None,
    ) -> None:
        name = f"reports/{self.id}-{self.token}.json"
        stored = default_storage.save(name, ContentFile(report.encode())) if report else ""
        won = self._held().update(
            state=state, token=None, ended=Now(), report_file=stored, headline=headline, error=error
        )
        if stored and not won:
            default_storage.delete(stored)

    def _held(self) -> "models.QuerySet[Job]":
        return Job.objects.filter(id=self.id, token=self.token, state=State.RUNNING)
