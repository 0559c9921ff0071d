import hashlib
import uuid
from datetime import datetime, timedelta
from pathlib import PurePosixPath
from typing import Any

from django.conf import settings
from django.core.files import File
from django.db import models, transaction
from django.db.models.functions import Now
from django.utils import timezone

from engine.errors import shorten
from engine.io.formats import format_of
from jobs.models.earlier_recipe import MOST_KEPT
from jobs.models.owner import Owner
from jobs.storage import stored_size


class Kind(models.TextChoices):
    FILE = "file", "Data file"
    ROWS = "rows", "Cached rows"
    JOINED = "joined", "Declarations with cached rows"
    DECLARATIONS = "decls", "Declarations with no rows yet"
    PAIR = "pair", "Two data files"


class Upload(models.Model):
    """A file, byte for byte. It is stored under its id, so its name is only ever text.

    Declarations are `JOINED` to the `first` upload's rows and the `second`'s test rows. A `PAIR`
    has no file of its own.
    """

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    owner = models.ForeignKey(Owner, models.RESTRICT, related_name="uploads")
    kind = models.CharField(max_length=10, choices=Kind, default=Kind.FILE)
    name = models.CharField(max_length=255)
    file = models.FileField(upload_to="uploads", blank=True)
    size = models.BigIntegerField(default=0)
    digest = models.CharField(max_length=64, blank=True)
    first = models.ForeignKey("self", models.RESTRICT, null=True, related_name="as_first")
    second = models.ForeignKey("self", models.RESTRICT, null=True, related_name="as_second")
    cached_name = models.CharField(
        max_length=255,
        blank=True,
        db_index=True,
        help_text="of cached rows; only its digest, if a script holds it as a key",
    )

    is_table = models.BooleanField(default=False, help_text="and not in OCCAM's format")
    recipe = models.JSONField(null=True, help_text="from its preparation page")
    recipe_version = models.PositiveIntegerField(default=0)

    summary = models.JSONField(null=True, help_text="its cases and variables, once it was read")
    parsed = models.FileField(blank=True, help_text="a cache, which may be deleted")
    parsed_as = models.CharField(max_length=200, blank=True)
    created = models.DateTimeField(auto_now_add=True)
    used = models.DateTimeField(default=timezone.now, db_index=True)

    class Meta:
        ordering = ("-created",)

    def __str__(self) -> str:
        return f"{self.title} with {self.name}" if self.kind == Kind.JOINED else self.title

    @classmethod
    def store(cls, owner: Owner, name: str, content: "File[bytes]", **fields: object) -> "Upload":
        """Store a file, or return the owner's earlier upload of it, restored if it was lost."""
        found = hashlib.sha256()
        for chunk in content.chunks():
            found.update(chunk)
        fields |= {"owner": owner, "name": shorten(name, 200), "digest": found.hexdigest()}
        upload = cls(size=content.size, **fields)
        if not owner.is_shared and (
            same := cls.objects.filter(kind=upload.kind).filter(**fields).first()
        ):
            if stored_size(same.file.name) != same.size:
                same.file.delete(save=False)
                same.file.save(str(same.id), content, save=False)
                same.save(update_fields=["file"])
            return same
        content.seek(0)
        upload.is_table = upload.kind == Kind.FILE and format_of(content) != "OCCAM"
        upload.file.save(str(upload.id), content)
        return upload

    @property
    def title(self) -> str:
        return self.first.name if self.first and self.kind == Kind.JOINED else self.name

    @property
    def stem(self) -> str:
        """What downloads are named after."""
        return PurePosixPath(self.title.removesuffix(".gz")).stem.replace(" ", "_")

    @property
    def prepared(self) -> "Upload":
        """The upload whose recipe applies to it."""
        return self.first if self.first and self.kind == Kind.PAIR else self

    @property
    def parts(self) -> list["Upload"]:
        return [part for part in (self.first, self.second) if part]

    @property
    def has_cached_rows(self) -> bool:
        return self.first is not None and self.first.kind == Kind.ROWS

    @property
    def columns(self) -> list[str] | None:
        """All its columns' names, if it has been read and they are few enough to be noted."""
        summary = self.summary or {}
        names = [each["name"] for each in summary.get("variables", ())]
        return names if names and len(names) == summary["count"] else None

    @property
    def expires(self) -> datetime | None:
        days = settings.LIMITS.retention_days
        return self.used + timedelta(days) if days and not self.owner.email else None

    def replace_recipe(self, recipe: dict[str, Any]) -> bool:
        """Make this the next version. Returns False if the row has a later one than this object."""
        if recipe == (self.recipe or {}):
            return True
        version = self.recipe_version
        with transaction.atomic():
            row = Upload.objects.filter(id=self.id, recipe_version=version)
            if not row.update(recipe=recipe, recipe_version=version + 1):
                return False
            if self.recipe:
                self.earlier_recipes.create(version=version, recipe=self.recipe)
                self.earlier_recipes.filter(version__lte=version - MOST_KEPT).delete()
        self.recipe, self.recipe_version = recipe, version + 1
        return True

    def touch(self) -> None:
        """Count this as a use, of its parts too."""
        if timezone.now() - self.used > timedelta(hours=1):
            self.used = timezone.now()
            Upload.objects.filter(id=self.id).update(used=Now())
        for part in self.parts:
            part.touch()
