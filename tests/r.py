"""Running real R."""

import shutil
import subprocess

import pandas
import pytest


def run_r(folder, script="analysis.R"):
    if not shutil.which("Rscript"):
        pytest.skip("needs R")
    done = subprocess.run(
        ["Rscript", script], cwd=folder, capture_output=True, text=True, timeout=300
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def frames_from_r(folder, packages, code, **frames):
    """Run code that has these frames, and return those that it passes to `give(name, frame)`."""
    if not shutil.which("Rscript"):
        pytest.skip("needs R")
    lines = [f"if (!require({name}, quietly = TRUE)) quit(status = 77)" for name in packages]
    lines.append('give <- function(name, x) write.csv(x, paste0(name, ".out"), row.names = FALSE)')
    for name, frame in frames.items():
        frame.to_csv(folder / f"{name}.csv", index=False)
        lines.append(f'{name} <- read.csv("{name}.csv", na.strings = "", stringsAsFactors = TRUE)')
    (folder / "script.R").write_text("\n".join([*lines, code]))
    done = subprocess.run(["Rscript", "script.R"], cwd=folder, capture_output=True, text=True)
    if done.returncode == 77:
        pytest.skip(f"needs R's {', '.join(packages)}")
    assert done.returncode == 0, done.stderr
    return {path.stem: pandas.read_csv(path) for path in folder.glob("*.out")}
