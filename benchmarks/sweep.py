"""Run every analysis on many tables, and list the slowest: python -m benchmarks.sweep.

Each table goes through Python. The first few, and the slowest runs, also go through the command
line, as HTML, and through the site.
"""

import argparse
import csv
import statistics
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import pandas

from benchmarks import extremes, public_data
from benchmarks.run import HERE, with_peers
from benchmarks.ways import Run, Timed, by_command, in_python, on_site
from engine.analyses.warm_up import warm_up
from engine.runtime.limits import MOST_STATES_UNBINNED
from tests.service import Service
from tests.visitor import Visitor

_OF_ANY_OUTCOME = ("check", "average", "smooth", "oda", "interactions", "validate", "compare")
_SLOWEST, _TABLES_BY_EVERY_WAY = 15, 2


class Line(NamedTuple):
    way: str
    run: Run
    shape: tuple[int, int]
    timed: Timed

    @property
    def label(self) -> str:
        neutral = "" if self.run.recipe.get("dv") else ", no outcome"
        return self.run.analysis + ", all" * (self.run.options.get("models") == "all") + neutral

    @property
    def cells(self) -> list[Any]:
        seconds, outcome, silence, *_ = self.timed
        where = [self.run.file.stem, *self.shape, self.run.recipe.get("dv") or ""]
        return [self.label, self.way, *where, f"{seconds:.2f}", f"{silence:.1f}", outcome]


def through_python(file: Path, limit: float) -> Iterator[Line]:
    """The outcome is the last column with few values, or for some analyses the last with two."""
    frame = pandas.read_csv(file, low_memory=False)
    values = frame.nunique()
    two, few = ([*values.index[values.between(2, most)]][-1:] for most in (2, MOST_STATES_UNBINNED))
    directed = {"dv": (few or frame.columns)[-1]}

    def line(analysis: str, recipe: dict[str, Any], **options: Any) -> Line:
        timed = in_python(run := Run(analysis, file, recipe, options), limit)
        return Line("Python", run._replace(recipe=timed.recipe or recipe), frame.shape, timed)

    for recipe in (directed, {}):
        yield line("search", recipe)
        for kind, options in (("", {"models": "all"}), ("sb-", {})):
            yield (searched := line(f"{kind}search", recipe, **options))
            if searched.timed.model:
                yield line(f"{kind}fit", searched.run.recipe, models=[searched.timed.model])
    yield from (line(analysis, directed) for analysis in _OF_ANY_OUTCOME)
    yield from (line(analysis, {"dv": dv}) for dv in two for analysis in ("logistic", "cta"))
    yield line("rules", {})


def through_others(lines: list[Line], limit: float) -> Iterator[Line]:
    with tempfile.TemporaryDirectory() as folder, Service(folder) as site:
        ways: dict[str, Any] = {"command": by_command, "site": partial(on_site, Visitor(site))}
        for line in lines:
            for way, timing in ways.items():
                yield line._replace(way=way, timed=timing(line.run, limit))


def _print_table(headings: str, rows: list[list[Any]]) -> None:
    print(f"\n| {headings} |\n{'|---' * (headings.count('|') + 1)}|")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |")


def _summary(lines: list[Line]) -> Iterator[list[Any]]:
    groups = defaultdict[tuple[str, str], list[Timed]](list)
    for line in lines:
        groups[line.label, line.way].append(line.timed)
    for names, own in sorted(groups.items()):
        times = [each.seconds for each in own if each.outcome != "refused"] or [0.0]
        refused = sum(each.outcome == "refused" for each in own)
        yield [*names, len(own), refused, f"{statistics.median(times):.2f}", f"{max(times):.1f}"]


def _slowest(lines: list[Line]) -> list[Line]:
    return sorted(lines, key=lambda x: (x.timed.outcome != "crashed", -x.timed.seconds))[:_SLOWEST]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, help="your own CSV tables")
    parser.add_argument("--sets", type=int, default=100, help="how many public sets to draw")
    parser.add_argument("--extremes", action="store_true", help="add tables past the limits")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--limit", type=float, default=60, help="seconds for one run")
    parser.add_argument("--python-only", action="store_true")
    parser.add_argument("--log", type=Path, default=HERE / "data" / "sweep.csv", help="of each run")
    asked = parser.parse_args()
    with_peers(public_data.PACKAGE)
    files = [*asked.files, *public_data.drawn(asked.sets, asked.seed, HERE / "data" / "public")]
    files += extremes.written(HERE / "data" / "extremes") if asked.extremes else []
    warm_up()
    lines = list[Line]()

    def note(new: Iterator[Line]) -> None:
        for line in new:
            lines.append(line)
            csv.writer(log).writerow(line.cells)

    with asked.log.open("w", buffering=1, newline="") as log:
        for file in files:
            note(through_python(file, asked.limit))
        if not asked.python_only:
            first = [x for x in lines if x.run.file in files[:_TABLES_BY_EVERY_WAY]]
            slowest = [x for x in _slowest(lines) if x not in first]
            note(through_others([*first, *slowest], asked.limit))
    _print_table("Analysis | Way | Runs | Refused | Median, s | Longest, s", list(_summary(lines)))
    headings = "Analysis | Way | Data | Rows | Columns | Outcome | Time, s | Silence, s | End"
    _print_table(headings, [line.cells for line in _slowest(lines)])


if __name__ == "__main__":
    main()
