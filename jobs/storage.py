"""Stored files, which are in a folder or in S3."""

import os
import sys
from pathlib import Path
from typing import IO, Any

from django.core.files.storage import FileSystemStorage, Storage, default_storage


class DurableStorage(FileSystemStorage):
    """Files reach the disk before any row names them, or a power cut could empty them."""

    def save(self, name: str | None, content: IO[Any], max_length: int | None = None) -> str:
        is_new = name is not None and not self.exists(name)
        try:
            stored = super().save(name, content, max_length)
        except OSError:
            if name and is_new:  # a part of it would only keep a full disk full
                self.delete(name)
            raise
        flush_to_disk(Path(self.path(stored)))
        return stored


def is_in_folder() -> bool:
    return isinstance(default_storage, FileSystemStorage)


def address_of(name: str | None) -> str:
    """By what a child reads a stored file: its path, or a signed URL. Empty if there is no name."""
    if not name:
        return ""
    return default_storage.path(name) if is_in_folder() else default_storage.url(name)


def move_in(file: Path, name: str) -> None:
    """Store a file of the scratch folder, which lies beside any folder of stored files."""
    if is_in_folder():
        Path(default_storage.path(name)).parent.mkdir(mode=0o700, exist_ok=True)
        flush_to_disk(file.replace(default_storage.path(name)))
    else:
        with file.open("rb") as content:
            default_storage.save(name, content)
        file.unlink()


def names_in(folder: str, storage: Storage = default_storage) -> set[str]:
    try:
        return set(storage.listdir(folder)[1])
    except FileNotFoundError:
        return set()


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
