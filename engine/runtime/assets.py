"""Where the templates, static files, examples and manual are."""

from pathlib import Path

_ROOT = Path(__file__).resolve().parents[2]

# A wheel carries them inside the occamweb package. A checkout has them at its top.
ASSETS = _ROOT / "occamweb" if (_ROOT / "occamweb" / "templates").is_dir() else _ROOT
