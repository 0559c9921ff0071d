"""Stored files reach the disk before any row names them, or a power cut could empty them."""

import os
import sys
from pathlib import Path
from typing import IO, Any

from django.core.files.storage import FileSystemStorage, default_storage


class DurableStorage(FileSystemStorage):
    def save(self, name: str | None, content: IO[Any], max_length: int | None = None) -> str:
        stored = super().save(name, content, max_length)
        flush_to_disk(Path(self.path(stored)))
        return stored


def flush_to_disk(file: Path) -> None:
    """Write out the file, and its entry in its folder, which Windows has no call for."""
    with file.open("r+b") as opened:
        os.fsync(opened.fileno())
    if sys.platform != "win32":
        folder = os.open(file.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def stored_size(name: str | None) -> int:
    """A stored file's size in bytes, or 0 if it is missing."""
    return default_storage.size(name) if name and default_storage.exists(name) else 0
