import uuid

from django.db import models


class Owner(models.Model):
    """Whom jobs and uploads belong to: a browser, known by its session."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    created = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return str(self.id)
