"""The options that say how much of its input a report repeats."""

from dataclasses import dataclass
from functools import partial

from engine.options import Options, option

PRINT_SETTINGS = partial(
    option,
    label="Print option settings",
    help="List the settings in the report.",
    field="printoptions",
    presentation=True,
)


@dataclass(frozen=True)
class EchoOptions(Options):
    print_settings: bool = PRINT_SETTINGS(True)
    print_variables: bool = option(
        True,
        "(but don't print variable definitions)",
        "The report's list of the variables.",
        field="skipnominal",
        negated=True,
        presentation=True,
    )
