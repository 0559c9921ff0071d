import logging
import math
import secrets
import uuid
from typing import Any

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import models
from django.db.models.fields.files import FieldFile
from django.db.models.functions import Now
from django.utils import timezone

from engine.analyses.follow_ups import FollowUps
from engine.analyses.registry import ANALYSES
from engine.analyses.results import Attachment
from engine.data.recipe import Recipe
from engine.errors import DataError, OccamError
from engine.report.blocks import Report
from engine.report.packed import suffix_of, unpacked
from jobs.child import WrittenReport
from jobs.models.owner import Owner
from jobs.models.upload import Upload
from jobs.patience import patiently
from jobs.sharing import screened_without_data

logger = logging.getLogger(__name__)

REQUEST_VERSION = 1
LONGEST_NAME = 120
FILE_FIELDS = ("report_file", "public_file", "model_file", "attachment")


class State(models.TextChoices):
    QUEUED = "queued"
    RUNNING = "running"
    FINISHED = "finished"
    STOPPED = "stopped"
    FAILED = "failed"


class Purpose(models.TextChoices):
    """Why a job was made, which decides its page and whose recipe it has."""

    FORM = "form"
    SCRIPT = "script"
    FILE = "file"  # a next step of the job that it `follows`
    PREPARATION = "preparation"
    ADVICE = "advice"
    IMPORTED = "imported"  # with a report that was made elsewhere


ACTIVE = (State.QUEUED, State.RUNNING)


class Job(models.Model):
    """One run of an analysis. This row is the truth; a Celery message is a hint to look for one.

    Every change of state is one conditional UPDATE, whose row count says who won. A worker holds
    the job by a token, so one that was given up for dead can no longer write to it.
    """

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    owner = models.ForeignKey(Owner, models.RESTRICT, related_name="jobs")
    upload = models.ForeignKey(Upload, models.RESTRICT, related_name="jobs")
    analysis = models.CharField(max_length=40)
    request = models.JSONField(help_text="version, reading and options")
    typed = models.JSONField(default=dict, help_text="the form's values, to fill it in again")
    purpose = models.CharField(max_length=20, choices=Purpose, default=Purpose.SCRIPT)
    follows = models.UUIDField(null=True, help_text="the job whose next step it is")
    submission = models.UUIDField(null=True, unique=True, help_text="so that it is made just once")
    name = models.CharField(max_length=LONGEST_NAME, blank=True, help_text="from its owner")
    starred = models.BooleanField(default=False)

    state = models.CharField(max_length=10, choices=State, default=State.QUEUED, db_index=True)
    token = models.UUIDField(null=True)
    attempts = models.PositiveSmallIntegerField(default=0)
    stop_requested = models.BooleanField(default=False)
    killed_by_staff = models.BooleanField(default=False)
    long = models.BooleanField(default=False, help_text="known to outlast a quick job")
    progress = models.JSONField(default=dict, help_text="stage, fraction, facts, cpu and memory")
    lines = models.JSONField(default=list, help_text="the stages that it went through")
    error = models.JSONField(null=True, help_text="an OccamError's fields")
    headline = models.TextField(blank=True)
    report_file = models.FileField(blank=True, max_length=200)
    public_file = models.FileField(blank=True, max_length=200, help_text="if its copy differs")
    model_file = models.FileField(blank=True, max_length=200, help_text="if it can predict")
    next_steps = models.JSONField(null=True, help_text="the FollowUps of its report")
    screened = models.BooleanField(default=False, help_text="for what others may not see")
    reached = models.FloatField(default=0, help_text="the share of the work that its report covers")
    attachment = models.FileField(blank=True, max_length=200, help_text="only for its owner")
    report_size = models.BigIntegerField(default=0, help_text="with the attachment's")
    share = models.CharField(max_length=43, blank=True, db_index=True)

    created = models.DateTimeField(db_default=Now())
    started = models.DateTimeField(null=True, db_index=True)
    heartbeat = models.DateTimeField(null=True)
    ended = models.DateTimeField(null=True)

    class Meta:
        ordering = ("-created",)

    def __str__(self) -> str:
        return self.name or self.title

    @property
    def title(self) -> str:
        return f"{ANALYSES[self.analysis].title} of {self.upload.title}"

    @property
    def is_imported(self) -> bool:
        return self.purpose == Purpose.IMPORTED

    @property
    def has_own_recipe(self) -> bool:
        """Whether it came with a recipe, and didn't take its data's."""
        return self.purpose in (Purpose.SCRIPT, Purpose.FILE, Purpose.IMPORTED)

    @property
    def active(self) -> bool:
        return self.state in ACTIVE

    @property
    def seconds(self) -> float:
        """How long it has run, in its latest attempt."""
        began = self.started if self.state != State.QUEUED else None
        return ((self.ended or timezone.now()) - began).total_seconds() if began else 0.0

    @property
    def duration(self) -> str:
        if (seconds := self.seconds) < 60:
            return f"{seconds:.{2 if self.ended and seconds < 10 else 0}f} s"
        hours, minutes = divmod(int(seconds // 60), 60)
        return f"{hours} h {minutes} min" if hours else f"{minutes} min {int(seconds % 60)} s"

    @property
    def time_left(self) -> str:
        """Roughly, or nothing if that is not known."""
        if not (seconds := self.progress.get("seconds_left")):
            return ""
        if seconds < 55:
            return f"{5 * math.ceil(seconds / 5)} s"
        return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:,.0f} h"

    @property
    def recipe(self) -> Recipe:
        return Recipe.of(self.request["reading"].get("recipe", {}))

    @property
    def follow_ups(self) -> FollowUps:
        return FollowUps.of((self.has_report and self.next_steps) or {})

    @property
    def problem(self) -> OccamError | None:
        """What stopped it, or what it found as a check."""
        fields = self.error or self.follow_ups.problem
        return OccamError(**fields) if fields else None

    @property
    def has_report(self) -> bool:
        """Whether it has ended with a report. An active job's file is only kept for a stop."""
        return bool(self.report_file) and not self.active

    def report(self) -> Report | None:
        """Its report, or None if it has none or if the file is missing or damaged."""
        return _read(self.report_file) if self.has_report else None

    def public_report(self) -> Report | None:
        """The copy for share links and mail, which has no value that could single out a case."""
        if self.has_report and self.public_file:
            return _read(self.public_file)
        report = self.report()
        if report and not self.screened:
            return screened_without_data(report, self.recipe)
        return report

    @property
    def place_in_queue(self) -> int:
        """Its place by age among jobs of its length. Users take turns, so it may start sooner."""
        waiting = Job.objects.filter(state=State.QUEUED, long=self.long).exclude(id=self.id)
        return waiting.filter(created__lt=self.created).count() + 1

    def stop(self, by_staff: bool = False) -> None:
        row, who = Job.objects.filter(id=self.id), {"killed_by_staff": by_staff}
        if not row.filter(state=State.QUEUED).update(state=State.STOPPED, ended=Now(), **who):
            row.filter(state=State.RUNNING, stop_requested=False).update(stop_requested=True, **who)

    @property
    def earlier(self) -> "Job | None":
        """The job that it follows, unless that is gone."""
        return Job.objects.filter(id=self.follows).first() if self.follows else None

    def shared(self) -> str:
        """The token of its share link, which is made if there is none."""
        Job.objects.filter(id=self.id, share="").update(share=secrets.token_urlsafe(32))
        self.refresh_from_db(fields=["share"])
        return self.share

    @classmethod
    def claim(cls, job_id: uuid.UUID, long: bool = False) -> "Job | None":
        """Take a queued job for this worker. Returns None if another was sooner."""
        token = uuid.uuid4()
        won = cls.objects.filter(id=job_id, state=State.QUEUED, long=long).update(
            state=State.RUNNING,
            token=token,
            attempts=models.F("attempts") + 1,
            started=Now(),
            heartbeat=Now(),
        )
        held = cls.objects.select_related("upload").filter(id=job_id, token=token)
        return held.first() if won else None

    def is_wanted(self) -> bool:
        """Whether this worker still holds it, and nobody has asked to stop it."""
        return self._held().filter(stop_requested=False).exists()

    def beat(self, **changes: Any) -> None:
        self._held().update(heartbeat=Now(), **changes)

    def release(self, **changes: Any) -> None:
        """Give the job back, through no fault of its own."""
        changes |= {"state": State.QUEUED, "token": None, "progress": {}}
        patiently(lambda: self._held().update(attempts=self.attempts - 1, **changes))

    def note_headway(self) -> None:
        """A job that keeps finished parts gets on despite crashes, so those don't count."""
        if self.attempts > 1:
            self.attempts = 1
            self._held().update(attempts=1)

    def keep(self, written: WrittenReport) -> None:
        """Store what is finished so far, unless an earlier attempt came further."""
        self._store(written, None)

    def end(
        self,
        state: State,
        written: WrittenReport | None = None,
        error: dict[str, Any] | None = None,
        attachment: Attachment | None = None,
    ) -> None:
        self._store(
            written, attachment, state=state, token=None, ended=Now(), error=error, lines=self.lines
        )

    def _store(
        self, written: WrittenReport | None, attachment: Attachment | None, **changes: Any
    ) -> None:
        """Write the files, name them in the row along with the changes, and drop those replaced."""
        files = {"attachment": attachment} if attachment else {}
        if written and written.reached >= self.reached:
            files["report_file"] = Attachment(f"report.{suffix_of(written.report)}", written.report)
            if written.public:
                files["public_file"] = Attachment(
                    f"public.{suffix_of(written.public)}", written.public
                )
            if written.model:
                files["model_file"] = Attachment("model.json", written.model.encode())
            changes |= {
                "headline": written.headline,
                "reached": written.reached,
                "next_steps": written.follow_ups,
                "report_size": sum(len(content) for _, content in files.values()),
                "public_file": "",
                "screened": True,
            }
        stored = {
            field: default_storage.save(
                f"reports/{self.id}-{uuid.uuid4()}.{name}", ContentFile(own)
            )
            for field, (name, own) in files.items()
        }
        unused = list(stored.values())
        changes |= stored
        is_stored = patiently(lambda: self._changed(changes, stored)) if changes else False
        if is_stored:
            unused = [getattr(self, field).name for field in changes.keys() & FILE_FIELDS]
            for field in changes.keys() & {*FILE_FIELDS, "reached"}:
                setattr(self, field, changes[field])
        for name in filter(None, unused):
            default_storage.delete(name)

    def _changed(self, changes: dict[str, Any], files: dict[str, str]) -> bool:
        """An earlier try may have been committed just as its connection was lost."""
        if self._held().update(**changes):
            return True
        return bool(files) and Job.objects.filter(id=self.id, **files).exists()

    @property
    def attachment_name(self) -> str:
        """The name that its attachment was made with, such as predictions.csv."""
        return (self.attachment.name or "").partition(".")[2]

    def _held(self) -> "models.QuerySet[Job]":
        return Job.objects.filter(id=self.id, token=self.token, state=State.RUNNING)


def _read(stored: FieldFile) -> Report | None:
    try:
        return unpacked(default_storage.open(stored.name or ""))
    except (FileNotFoundError, DataError):  # as after a restore from a backup of a live site
        logger.error("The file %s is missing or damaged.", stored.name)
        return None
