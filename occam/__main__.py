"""The `occam` command. Each job's process imports this again, so it imports little at its top."""

import atexit
import gc


def collect_rarely() -> None:
    """Put off garbage collection, which takes 0.3 seconds as Numba loads and at exit."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)


def main() -> None:
    collect_rarely()
    from occam.cli.app import app

    app(prog_name="occam")


if __name__ == "__main__":
    main()
