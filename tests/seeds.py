"""How many seeded cases a property test takes."""

import os


def seeds(thorough):
    """A quarter of its `thorough` number, unless OCCAM_TEST_SEEDS is "thorough" or a number."""
    asked = os.environ.get("OCCAM_TEST_SEEDS") or max(4, thorough // 4)
    return thorough if asked == "thorough" else int(asked)
