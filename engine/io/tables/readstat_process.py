"""Running pyreadstat in a process of its own, since a damaged file can crash or hang its C code.

As a script this reads a pickled request, and writes the pickled reply. It imports none of the
engine, so that it starts quickly.
"""

import faulthandler
import io
import os
import pickle
import subprocess
import sys
from typing import Any, NamedTuple

_SECONDS, _BYTES_PER_SECOND = 60, 100_000  # far slower than any sound file is read


class Reply(NamedTuple):
    """What pyreadstat read: its columns, or None if it has too many cells, and its metadata."""

    columns: dict[str, Any] | None
    about: dict[str, Any]


def read(function: str, content: bytes, most_cells: int, **options: Any) -> Reply | None:
    """What pyreadstat's function of this name gives, or None if it fails."""
    done = subprocess.run(
        [sys.executable, "-P", __file__],
        input=pickle.dumps((function, content, most_cells, options)),
        capture_output=True,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1"},
    )
    if b"MemoryError" in done.stderr[-200:]:
        raise MemoryError
    return None if done.returncode else Reply(*pickle.loads(done.stdout))


def _serve() -> None:
    import numpy as np
    import pyreadstat

    function, content, most_cells, options = pickle.load(sys.stdin.buffer)
    faulthandler.dump_traceback_later(_SECONDS + len(content) / _BYTES_PER_SECOND, exit=True)

    def parse(**more: Any) -> Any:
        reader = getattr(pyreadstat, function)
        return reader(io.BytesIO(content), output_format="dict", **options, **more)

    columns, about = None, parse(metadataonly=True)[1]
    most_rows = most_cells // max(1, about.number_columns)
    if (about.number_rows or 0) <= most_rows:
        columns, about = parse(row_limit=0 if about.number_rows else most_rows + 1)
        for name, cells in columns.items():
            if set(map(type, cells)) <= {float, int, type(None)}:
                columns[name] = np.array(cells, np.float64)
    pickle.dump((columns, vars(about)), sys.stdout.buffer)


if __name__ == "__main__":
    _serve()
