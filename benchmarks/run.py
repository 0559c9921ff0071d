"""Time occamweb on each workload, and pyoccam beside it: python -m benchmarks.run [--no-peer]."""

import argparse
import re
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import occam
from benchmarks.simulate import Shape
from engine.analyses.search.options import Models
from engine.analyses.warm_up import warm_up
from engine.threads import thread_count

HERE = Path(__file__).parent
PEER = "pyoccam==0.9.5"
WIDTH = 3
RUNS = 5


@dataclass(frozen=True)
class Workload:
    """`occam_seconds` is OCCAM 3.4.0's time on data of this shape, as docs/performance.md explains.

    pyoccam is slower than OCCAM, and gets through only `peer_levels` in about a minute.
    """

    name: str
    shape: Shape
    models: Models
    levels: int
    occam_seconds: float
    peer_levels: int


WORKLOADS = (
    Workload("screen", Shape("wide-225", 20_000, 225, True), "loopless", 5, 17.6, 2),
    Workload("directed loops", Shape("survey-30", 10_000, 30, True), "all", 7, 58, 4),
    Workload("neutral loops", Shape("neutral-11", 10_000, 11, False), "all", 6, 27, 6),
)


def ours(file: Path, models: Models, levels: int) -> tuple[float, occam.SearchResult]:
    """The median time to read, search and write the CSV. Nothing is cached between runs."""
    times = []
    for _ in range(RUNS):
        began = time.perf_counter()
        result = occam.search(occam.read(file), models=models, levels=levels, width=WIDTH)
        result.to_csv()
        times.append(time.perf_counter() - began)
    return statistics.median(times), result


def peer(python: Path, file: Path, models: Models, levels: int) -> tuple[float, str]:
    """pyoccam's time, and its best model by dBIC."""
    kind = "full-up" if models == "all" else "loopless-up"
    command = [str(part) for part in (python, HERE / "peer.py", file, kind, levels, WIDTH)]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    best = re.search(r"by dBIC:\s+\d+\*?\s+(\S+)", printed)
    return float(printed.split()[-1]), best[1] if best else "none"


def install_peer() -> Path:
    """In an environment of its own: it is under the GPL, and is only ever run as a program."""
    python = HERE / ".peer" / "bin" / "python"
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", HERE / ".peer"], check=True)
    subprocess.run([python, "-m", "pip", "install", "--quiet", PEER], check=True)
    return python


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--no-peer", action="store_true", help="leave out pyoccam's three minutes")
    parser.add_argument("--data", type=Path, default=HERE / "data", help="where the files are kept")
    arguments = parser.parse_args()
    python = None if arguments.no_peer else install_peer()
    warm_up()

    columns = ["Work", "Levels", "occamweb", "OCCAM", "Ratio"]
    if python:
        columns += ["Levels", "occamweb", "pyoccam", "Ratio", "Same best model"]
    print(f"{thread_count()} threads\n\n| {' | '.join(columns)} |\n{'|---' * len(columns)}|")
    agreed = True
    for work in WORKLOADS:
        file = work.shape.file(arguments.data)
        seconds = ours(file, work.models, work.levels)[0]
        cells = [work.name, *_compared(work.levels, seconds, work.occam_seconds)]
        if python:
            seconds, result = ours(file, work.models, work.peer_levels)
            theirs, best = peer(python, file, work.models, work.peer_levels)
            same = best == result.best("bic").name
            agreed &= same
            cells += [*_compared(work.peer_levels, seconds, theirs), "yes" if same else "NO"]
        print(f"| {' | '.join(cells)} |", flush=True)
    return 0 if agreed else 1


def _compared(levels: int, ours: float, theirs: float) -> list[str]:
    return [str(levels), f"{1000 * ours:.0f} ms", f"{theirs:.1f} s", f"{theirs / ours:,.0f}×"]


if __name__ == "__main__":
    sys.exit(main())
