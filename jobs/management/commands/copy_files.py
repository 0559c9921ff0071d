from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.files.storage import Storage, default_storage
from django.core.management.base import BaseCommand, CommandError

from jobs.storage import DurableStorage, names_in


class Command(BaseCommand):
    help = "Copy the uploads and reports into the site's storage, or out of it. None is deleted."

    def add_arguments(self, parser: ArgumentParser) -> None:
        way = parser.add_mutually_exclusive_group(required=True)
        way.add_argument("--from", dest="source", type=Path, help="a data folder, or a backup")
        way.add_argument("--to", dest="target", type=Path, help="a folder for a backup")

    def handle(self, *_: Any, **options: Any) -> None:
        folder = DurableStorage((options["source"] or options["target"]) / "files")
        if options["source"] and not folder.exists("uploads"):
            raise CommandError(f"{options['source']} has no files/uploads.")
        source, target = (
            (folder, default_storage) if options["source"] else (default_storage, folder)
        )
        names = [
            f"{each}/{name}" for each in ("uploads", "reports") for name in names_in(each, source)
        ]
        copied = sum(_copied(name, source, target) for name in sorted(names))
        self.stdout.write(
            f"Copied {copied:,} of {len(names):,} files. The rest were there already."
        )


def _copied(name: str, source: Storage, target: Storage) -> bool:
    """A stored file never changes, so one of the same size is the same."""
    try:
        if target.exists(name) and target.size(name) == source.size(name):
            return False
        with source.open(name) as content:
            target.delete(name)
            target.save(name, content)
    except FileNotFoundError:  # its owner deleted it just now
        return False
    return True
