"""Sizes past which work is refused. docs/search.md and docs/input-format.md state them."""

UNPACKED_BYTES = 2**31
STATES_PER_VARIABLE = 65_000  # codes are 16 bits wide, and test rows need one to spare
STATE_SPACE_DIGITS = 4_000  # Python declines to print much longer integers
DF_DIGITS = 300  # beyond this, dAIC and dBIC overflow a float
MODELS_PER_LEVEL = 2_000_000
LINKS_PER_FIT = 200_000_000  # cells times the components that each is in; four bytes each
