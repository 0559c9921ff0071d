"""Running real R."""

import shutil
import subprocess

import pytest


def run_r(folder, script="analysis.R"):
    if not shutil.which("Rscript"):
        pytest.skip("needs R")
    done = subprocess.run(
        ["Rscript", script], cwd=folder, capture_output=True, text=True, timeout=300
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
