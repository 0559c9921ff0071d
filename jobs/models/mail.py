import uuid
from datetime import timedelta

from django.db import models
from django.db.models.functions import Now
from django.utils import timezone

from jobs.models.job import ACTIVE, Job
from jobs.models.proof import Proof

LEASE = timedelta(minutes=2)  # which its sender renews while the mail server keeps it waiting
PATIENCE = timedelta(days=3)
_LONGEST_PAUSE = 900


class Fate(models.TextChoices):
    HELD = "held", "Held until the address is confirmed"
    WAITING = "waiting", "To be sent"
    SENT = "sent", "Sent"
    FAILED = "failed", "Could not be sent"


class Mail(models.Model):
    """One message: a job's result, or the link of a proof. Like a job's, this row is the truth."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    address = models.EmailField()
    subject = models.CharField(max_length=200, blank=True)
    job = models.OneToOneField(Job, models.CASCADE, null=True, related_name="mail")
    proof = models.OneToOneField(Proof, models.CASCADE, null=True, related_name="mail")

    fate = models.CharField(max_length=10, choices=Fate, default=Fate.WAITING, db_index=True)
    attempts = models.PositiveIntegerField(default=0)
    problem = models.CharField(max_length=200, blank=True)
    first_try = models.DateTimeField(null=True)
    next_try = models.DateTimeField(db_default=Now())
    sent = models.DateTimeField(null=True)

    class Meta:
        verbose_name_plural = "mail"

    def __str__(self) -> str:
        return str(self.id)

    @classmethod
    def due(cls) -> "models.QuerySet[Mail]":
        waiting = cls.objects.filter(fate=Fate.WAITING, next_try__lte=Now())
        return waiting.exclude(job__state__in=ACTIVE)

    @classmethod
    def claim(cls) -> "Mail | None":
        """Take a mail that is due. If its sender dies, it is due again when the lease ends."""
        for mail in cls.due().order_by("next_try")[:20]:
            mail.first_try = mail.first_try or timezone.now()
            unclaimed = cls.objects.filter(id=mail.id, attempts=mail.attempts, fate=Fate.WAITING)
            mail.attempts += 1
            if unclaimed.update(
                attempts=mail.attempts, next_try=Now() + LEASE, first_try=mail.first_try
            ):
                return mail
        return None

    def renew_lease(self) -> None:
        Mail.objects.filter(id=self.id, attempts=self.attempts).update(next_try=Now() + LEASE)

    def mark_sent(self) -> bool:
        """Note that it was sent, and return whether its row is still there."""
        return bool(Mail.objects.filter(id=self.id).update(fate=Fate.SENT, sent=Now(), problem=""))

    def mark_unsent(self, problem: str, for_good: bool) -> None:
        tired = self.first_try is not None and timezone.now() - self.first_try > PATIENCE
        pause = timedelta(seconds=min(2 ** min(self.attempts, 20), _LONGEST_PAUSE))
        Mail.objects.filter(id=self.id, fate=Fate.WAITING).update(
            fate=Fate.FAILED if for_good or tired else Fate.WAITING,
            problem=problem,
            next_try=Now() + pause,
        )
