"""Scans of simulated genotypes for a planted pair or triple, beside PLINK 1.9."""

import multiprocessing
import subprocess
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import median
from typing import NamedTuple

import numpy as np
from bed_reader import to_bed

import occam
from benchmarks.measure import peak_megabytes
from engine.analyses.warm_up import warm_up
from engine.runtime.threads import thread_count

PEOPLE = 2000


class Genotypes(NamedTuple):
    """The parity of the `causes`' heterozygotes sets the risk, so no fewer of them say anything."""

    snps: int
    order: int
    with_plink: bool = False

    def __str__(self) -> str:
        return f"{'Pairs' if self.order == 2 else 'Triples'} of {self.snps:,} SNPs"

    @property
    def causes(self) -> list[int]:
        return [self.snps * (at + 1) // 5 for at in range(self.order)]

    def file(self, folder: Path) -> Path:
        if not (path := folder / f"snps-{self.snps}-{self.order}.bed").exists():
            rng = np.random.default_rng(self.snps)
            frequencies = rng.uniform(0.1, 0.5, self.snps)
            frequencies[self.causes] = 0.5
            copies = np.array([rng.binomial(2, x, PEOPLE).astype(np.int8) for x in frequencies])
            is_odd = (copies[self.causes] == 1).sum(axis=0) % 2
            ill = rng.random(PEOPLE) < np.where(is_odd, 0.7, 0.3)
            names, places = [f"rs{at}" for at in range(self.snps)], np.arange(1, self.snps + 1)
            properties = {"sid": names, "chromosome": ["1"] * self.snps, "bp_position": places}
            folder.mkdir(parents=True, exist_ok=True)
            to_bed(path, copies.T, {**properties, "pheno": ill + 1, "sex": np.ones(PEOPLE, int)})
        return path


SCANS = (
    Genotypes(20_000, 2, with_plink=True),
    Genotypes(50_000, 2),
    Genotypes(1000, 3),
)


def by_us(genotypes: Genotypes, file: Path) -> tuple[float, float]:
    """The seconds and the peak megabytes, in a process of its own."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as child:
        return child.submit(_scan, genotypes, file).result()


def by_plink(genotypes: Genotypes, file: Path) -> float:
    stem, began = str(file.with_suffix("")), time.perf_counter()
    options = ["--fast-epistasis", "boost", "--epi1", "1e-7", "--threads", str(thread_count())]
    command = ["plink1.9", "--bfile", stem, "--out", stem, *options]
    subprocess.run(command, capture_output=True, check=True)
    seconds, rows = time.perf_counter() - began, Path(f"{stem}.epi.cc").read_text().splitlines()
    best = max(map(str.split, rows[1:]), key=lambda fields: float(fields[4]))
    _check("PLINK", (best[1], best[3]), genotypes)
    return seconds


def _scan(genotypes: Genotypes, file: Path) -> tuple[float, float]:
    warm_up()
    seconds = median(_once(genotypes, file) for _ in range(3 if genotypes.with_plink else 1))
    return seconds, peak_megabytes(Path("/proc/self/status").read_text())


def _once(genotypes: Genotypes, file: Path) -> float:
    began = time.perf_counter()
    result = occam.interactions(occam.read(file), order=2 if genotypes.order == 2 else 3)
    result.to_csv()
    _check("occamweb", result.supported[0], genotypes)
    return time.perf_counter() - began


def _check(program: str, found: tuple[str, ...], genotypes: Genotypes) -> None:
    if found != tuple(f"rs{at}" for at in genotypes.causes):
        raise RuntimeError(f"{program} found {found}, which are not the causes.")
