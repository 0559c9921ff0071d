import uuid

from django.db import models
from django.db.models.functions import Now

MOST_KEPT = 30


class EarlierRecipe(models.Model):
    """A version of an upload's recipe that a later one replaced. It can be brought back."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    upload = models.ForeignKey("jobs.Upload", models.CASCADE, related_name="earlier_recipes")
    version = models.PositiveIntegerField()
    recipe = models.JSONField()
    replaced = models.DateTimeField(db_default=Now())

    class Meta:
        ordering = ("-version",)

    def __str__(self) -> str:
        return f"Version {self.version}"
