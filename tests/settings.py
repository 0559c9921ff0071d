"""The service's own settings, on a scratch data folder."""

import atexit
import os
import shutil
import tempfile

os.environ["OCCAM_DATA_DIR"] = tempfile.mkdtemp(prefix="occamweb-tests-")
atexit.register(shutil.rmtree, os.environ["OCCAM_DATA_DIR"], ignore_errors=True)

from occamweb.settings import *  # noqa: E402, F403
from occamweb.settings import DATA_DIR, DATABASES  # noqa: E402

# A file, as in real use: threads can't share an in-memory database under WAL.
DATABASES["default"]["TEST"] = {"NAME": DATA_DIR / "test.sqlite3"}
