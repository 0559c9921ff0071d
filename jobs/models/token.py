import hashlib
import secrets
import uuid

from django.db import models

from jobs.models.owner import Owner


def digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


class Token(models.Model):
    """Lets a script act as its owner. The secret is shown once, and only its digest is kept."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    owner = models.ForeignKey(Owner, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=80)
    digest = models.CharField(max_length=64, unique=True)
    created = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.name

    @classmethod
    def issue(cls, owner: Owner, name: str, once: str = "") -> str:
        """Make a token and return its secret, unless the page that `once` stands for did."""
        secret = "occam_" + secrets.token_urlsafe(32)
        own_id = uuid.uuid5(owner.id, f"{once} {name}") if once else uuid.uuid4()
        fields = {"owner": owner, "name": name, "digest": digest(secret)}
        return secret if cls.objects.get_or_create(id=own_id, defaults=fields)[1] else ""

    @staticmethod
    def owner_of(secret: str) -> Owner | None:
        return Owner.objects.filter(tokens__digest=digest(secret)).first()
