"""The site's secret key, made on first start and kept in the data folder."""

import secrets
from pathlib import Path

from jobs.storage import flush_to_disk


def stored_secret(folder: Path) -> str:
    file = folder / "secret-key"
    if not file.exists() or not file.stat().st_size:
        file.touch(mode=0o600)
        file.write_text(secrets.token_urlsafe(50))
        flush_to_disk(file)
    return file.read_text()
