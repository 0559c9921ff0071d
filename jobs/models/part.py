import uuid
from datetime import timedelta

from django.db import models, transaction
from django.db.models.functions import Now

from jobs.models.job import Job, State

_SILENCE = timedelta(seconds=5)  # many heartbeats


class Part(models.Model):
    """Some `numbers` of the work that a job has split, and once it is finished their `outcomes`.

    One that is running is held by a `helper`, or else by the job's own worker. All go when the job
    ends.
    """

    id = models.BigAutoField(primary_key=True)
    job = models.ForeignKey(Job, models.CASCADE, related_name="parts")
    split = models.CharField(max_length=40)
    numbers = models.JSONField(default=list)
    state = models.CharField(max_length=10, choices=State, default=State.QUEUED, db_index=True)
    outcomes = models.BinaryField(null=True, help_text="compressed JSON")
    is_news = models.BooleanField(default=False, help_text="to the job's own worker")
    helper = models.UUIDField(null=True)
    heartbeat = models.DateTimeField(null=True)
    cpu = models.FloatField(default=0)
    memory = models.BigIntegerField(default=0)

    def __str__(self) -> str:
        return f"{self.split} of {self.job_id}"

    @classmethod
    def open_to_help(cls) -> "models.QuerySet[Part]":
        return cls.objects.filter(
            state=State.QUEUED, job__state=State.RUNNING, job__stop_requested=False
        )

    @classmethod
    def with_helpers(cls) -> "models.QuerySet[Part]":
        """A helper holds one part at a time, so these count the helpers that are alive."""
        return cls.objects.filter(
            state=State.RUNNING, helper__isnull=False, heartbeat__gt=Now() - _SILENCE
        )

    @classmethod
    def claim(cls, among: "models.QuerySet[Part]", helper: uuid.UUID | None) -> "Part | None":
        """Take the first that is queued. Workers that ask at once each get another."""
        with transaction.atomic():
            queued = among.filter(state=State.QUEUED).order_by("id")
            if part := queued.select_for_update(skip_locked=True, of=["self"]).first():
                cls.objects.filter(id=part.id).update(
                    state=State.RUNNING, helper=helper, heartbeat=Now()
                )
            return part
