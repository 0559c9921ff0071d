"""Print the tables of docs/performance.md: python -m benchmarks.run [TABLE ...] [--only WORK]."""

import argparse
import os
import re
import subprocess
import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import occam
from benchmarks import (
    averaging,
    optimal,
    predicting,
    rules,
    scans,
    simulations,
    spreadsheets,
    structure,
)
from benchmarks.measure import Measured, floor, measure, peak_megabytes
from benchmarks.workloads import WORKLOADS, Workload
from engine.analyses.warm_up import warm_up

HERE = Path(__file__).parent
PEER = "pyoccam==0.9.5"
GROWN = ("screen", "directed loops", "neutral loopless", "long file")

Rows = Iterator[list[str]]


def speed(works: list[Workload], folder: Path) -> Rows:
    yield ["Work", "Models", "Time", "Memory", "Threads' gain", "Floor"]
    for work in works:
        file = work.shape.file(folder)
        ours = measure(work, file)
        yield [
            work.name,
            f"{ours.models:,}",
            *_costs(ours),
            f"{ours.seconds_alone / ours.seconds:.1f}×",
            _time(floor(work, file, ours.models)) if work.columns_read else "",
        ]


def calibration(works: list[Workload], folder: Path) -> Rows:
    yield ["Simulation", "Share of runs", "Should be"]
    for simulation in simulations.SIMULATIONS:
        yield [simulation.name, f"{simulation.share():.1%}", simulation.goal]


def growth(works: list[Workload], folder: Path) -> Rows:
    aspects = ("rows", "variables", "width")
    yield ["Work", *(f"10× the {aspect}" for aspect in aspects)]
    for work in (each for each in works if each.name in GROWN):
        plain, *grown = (
            measure(each, each.shape.file(folder)) for each in [work, *map(work.times_ten, aspects)]
        )
        yield [work.name] + [
            f"{each.seconds / plain.seconds:.1f}× time, "
            f"{each.megabytes / plain.megabytes:.1f}× memory"
            for each in grown
        ]


def peer(works: list[Workload], folder: Path) -> Rows:
    python = _install_peers(PEER)
    yield ["Work", "Levels", "Time", "Memory", "pyoccam's time", "pyoccam's memory", "Ratio"]
    for work in (replace(each, levels=each.peer_levels) for each in works if each.peer_levels):
        file = work.shape.file(folder)
        ours, theirs = measure(work, file), _run_peer(python, work, file)
        if ours.best != theirs.best:
            sys.exit(f"{work.name}: the best model is {ours.best}, but pyoccam's {theirs.best}.")
        ratio = f"{theirs.seconds / ours.seconds:,.0f}×"
        yield [work.name, str(work.levels), *_costs(ours), *_costs(theirs), ratio]


def spreadsheet(_: list[Workload], folder: Path) -> Rows:
    yield ["Work", "Time", "Against", "Its time", "Ratio"]
    for work, ours, rival, theirs in spreadsheets.comparisons(folder):
        yield [work, _time(ours), rival, _time(theirs), f"{ours / theirs:.1f}×"]


def bma(_: list[Workload], folder: Path) -> Rows:
    yield [
        "Work",
        "Time",
        "BMA's time",
        "Ratio",
        "With stepwise",
        "Models",
        "BMA misses",
        "BMA adds",
    ]
    for simulation in averaging.SIMULATIONS:
        races = list(averaging.races(simulation, folder))
        total = averaging.Race(*map(sum, zip(*races, strict=True)))
        ratios = sorted(race.theirs / race.ours for race in races)
        yield [
            str(simulation),
            _time(total.ours / len(races)),
            _time(total.theirs / len(races)),
            f"{total.theirs / total.ours:.0f}× ({ratios[0]:.0f} to {ratios[-1]:.0f})",
            f"{_time(total.with_stepwise / len(races))}, {total.theirs / total.with_stepwise:.0f}×",
            str(total.kept),
            str(total.kept - total.kept_by_both),
            str(total.kept_by_them - total.kept_by_both),
        ]


def selection(_: list[Workload], folder: Path) -> Rows:
    """The table of docs/averaging.md."""
    yield ["Data", "Method", "False predictors", "Samples with any", "Real ones missed"]
    for simulation in averaging.SIMULATIONS:
        for method, (false, missed, any_false) in averaging.errors(simulation).items():
            lost = f"{missed:.1f}" * bool(simulation.real)
            yield [str(simulation), method, f"{false:.1f}", f"{any_false:.0%}", lost]


def association(_: list[Workload], folder: Path) -> Rows:
    python = _install_peers(*rules.PEERS)
    yield ["Data", "Program", "Time", "Memory", "Over ours"]
    for name in rules.FILES:
        found = dict(rules.runs(name, folder, python))
        for program, run in found.items():
            ratio = f"{run.seconds / found['occamweb'].seconds:,.1f}×" * (program != "occamweb")
            yield [Path(name).stem, program, _time(run.seconds), f"{run.megabytes:,.0f} MB", ratio]


def oda(_: list[Workload], __: Path) -> Rows:
    warm_up()
    yield ["Work", "Time", "SciPy's time", "Ratio"]
    for label, attribute in optimal.ATTRIBUTES.items():
        ours, theirs = optimal.race(attribute)
        yield [f"Permutations, {label}", _time(ours), _time(theirs), f"{theirs / ours:,.0f}×"]
    yield ["Enumerated tree", _time(optimal.tree_seconds()), "", ""]


def prediction(_: list[Workload], __: Path) -> Rows:
    with_peers(*predicting.PEERS)
    return predicting.accuracy()


def networks(_: list[Workload], folder: Path) -> Rows:
    def cell(found: structure.Found) -> str:
        return f"{found.bic:,.0f}, {_time(found.seconds)}{', cut short' * found.cut_short}"

    yield ["Network", "Variables", "Chordalysis", "Width 1", "Loopless", "All models", "bnlearn"]
    for network in structure.NETWORKS:
        file = structure.sample(network, Path(os.environ.get("NETWORKS", folder)))
        greedy = structure.by_us(file, width=1, levels=network.steps)
        yield [
            network.name,
            str(len(occam.read(file).variables)),
            _time(network.seconds),
            cell(greedy._replace(cut_short=False)),
            cell(structure.by_us(file)),
            cell(structure.by_us(file, models="all")) if network.with_loops else "",
            cell(structure.by_bnlearn(network, file)) if network.by_bnlearn else "",
        ]


def genotypes(_: list[Workload], folder: Path) -> Rows:
    yield ["Scan", "Time", "Memory", "PLINK's time"]
    for each in scans.SCANS:
        seconds, megabytes = scans.by_us(each, file := each.file(folder))
        theirs = scans.by_plink(each, file) if each.with_plink else 0
        beside = f"{_time(theirs)}, {theirs / seconds:.1f}×" if theirs else ""
        yield [str(each), _time(seconds), f"{megabytes:,.0f} MB", beside]


def _run_peer(python: Path, work: Workload, file: Path) -> Measured:
    kind = "full-up" if work.models == "all" else "loopless-up"
    command = [
        str(part) for part in (python, HERE / "peer.py", file, kind, work.levels, work.width)
    ]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    best = re.search(r"by dBIC:\s+\d+\*?\s+(\S+)", printed)
    seconds = float(printed.split()[-1])
    return Measured(seconds, peak_megabytes(printed), 0, best[1] if best else "none")


def with_peers(*packages: str) -> None:
    """Let this process import them too."""
    sys.path += map(str, _install_peers(*packages).parents[1].glob("lib/*/site-packages"))


def _install_peers(*packages: str) -> Path:
    """In an environment of their own: pyoccam is under the GPL, and is only run as a program."""
    python = HERE / ".peer" / "bin" / "python"
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", HERE / ".peer"], check=True)
    subprocess.run([python, "-m", "pip", "install", "--quiet", *packages], check=True)
    return python


def _costs(measured: Measured) -> list[str]:
    return [_time(measured.seconds), f"{measured.megabytes:,.0f} MB"]


def _time(seconds: float) -> str:
    return f"{1000 * seconds:.0f} ms" if seconds < 1 else f"{seconds:.1f} s"


TABLES: dict[str, Callable[[list[Workload], Path], Rows]] = {
    table.__name__: table
    for table in (
        speed,
        growth,
        peer,
        prediction,
        networks,
        genotypes,
        spreadsheet,
        bma,
        selection,
        association,
        oda,
        calibration,
    )
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", help=f"any of {', '.join(TABLES)}; by default all")
    parser.add_argument("--only", action="append", choices=[work.name for work in WORKLOADS])
    parser.add_argument("--data", type=Path, default=HERE / "data", help="where the files are kept")
    arguments = parser.parse_args()
    if unknown := set(arguments.tables) - set(TABLES):
        parser.error(f"There is no table {unknown.pop()}.")
    works = [work for work in WORKLOADS if work.name in (arguments.only or [work.name])]
    warm_up()
    for name in arguments.tables or TABLES:
        rows = TABLES[name](works, arguments.data)
        headings = next(rows)
        print(f"\n| {' | '.join(headings)} |\n{'|---' * len(headings)}|")
        for row in rows:
            print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
