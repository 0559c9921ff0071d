import uuid
from pathlib import PurePosixPath

from django.core.files import File
from django.db import models

from jobs.models.owner import Owner


class Upload(models.Model):
    """A data file, byte for byte. It is stored under its id, so its name is only ever text."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    owner = models.ForeignKey(Owner, models.CASCADE, related_name="uploads")
    name = models.CharField(max_length=255)
    file = models.FileField(upload_to="uploads")
    created = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.name

    @classmethod
    def store(cls, owner: Owner, name: str, content: "File[bytes]") -> "Upload":
        upload = cls(owner=owner, name=name)
        upload.file.save(str(upload.id), content)
        return upload

    @property
    def stem(self) -> str:
        """What downloads are named after."""
        return PurePosixPath(self.name.removesuffix(".gz")).stem.replace(" ", "_")
