"""Expected values from other programs, which are kept beside the checkout."""

import json
from pathlib import Path

import pytest

REFERENCE = Path(__file__).parents[2] / "shared" / "reference"


def expected_values(key):
    if not REFERENCE.exists():
        pytest.skip("the reference cases are not beside this checkout")
    return json.loads((REFERENCE / "methods.json").read_text())[key]


def near(expected):
    return pytest.approx(expected, rel=1e-6, abs=1e-9)
