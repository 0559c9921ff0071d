import secrets
import uuid
from datetime import timedelta

from django.core import signing
from django.db import models
from django.db.models.functions import Now
from django.utils.crypto import constant_time_compare

from jobs.models.job import Job
from jobs.models.owner import Owner

SIGN_IN_LASTS = timedelta(hours=1)
CONFIRMATION_LASTS = timedelta(days=7)
MOST_TRIES = 5


def _short_code() -> str:
    return f"{secrets.randbelow(10**6):06}"


class Proof(models.Model):
    """A one-time link to an address: to sign in, or to release the mail of a job.

    `asker` is the browser or script that asked for it, and the only one that is shown its `code`.
    """

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    email = models.EmailField()
    asker = models.ForeignKey(Owner, models.SET_NULL, null=True, related_name="proofs")
    job = models.OneToOneField(Job, models.CASCADE, null=True, related_name="proof")
    code = models.CharField(max_length=6, default=_short_code)
    tries = models.PositiveSmallIntegerField(default=0)
    spent = models.BooleanField(default=False)
    expires = models.DateTimeField(db_index=True)

    def __str__(self) -> str:
        return str(self.id)

    @property
    def token(self) -> str:
        """The link's secret. It is signed, so that a copy of the database opens no link."""
        return signing.Signer(salt="proof", sep=".").sign(self.id.hex)

    @classmethod
    def live(cls) -> "models.QuerySet[Proof]":
        return cls.objects.filter(spent=False, tries__lt=MOST_TRIES, expires__gt=Now())

    @classmethod
    def of_token(cls, token: str) -> "Proof | None":
        try:
            return cls.live().filter(id=signing.Signer(salt="proof", sep=".").unsign(token)).first()
        except signing.BadSignature:
            return None

    def spend(self) -> bool:
        return bool(self.live().filter(id=self.id).update(spent=True))

    def spend_with(self, code: str) -> bool:
        """Spend it if the code is right. A try counts first, so guesses at once get only five."""
        counted = self.live().filter(id=self.id).update(tries=models.F("tries") + 1)
        right = counted and constant_time_compare("".join(code.split()), self.code)
        return bool(right and Proof.objects.filter(id=self.id, spent=False).update(spent=True))
