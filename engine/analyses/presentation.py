"""The options that say how much of its input a report repeats."""

from dataclasses import dataclass
from typing import Annotated

from engine.options import Option, Options

PrintSettings = Annotated[
    bool,
    Option(
        "Print option settings",
        "List the settings in the report.",
        "printoptions",
        presentation=True,
    ),
]


@dataclass(frozen=True)
class EchoOptions(Options):
    print_settings: PrintSettings = True
    print_variables: Annotated[
        bool,
        Option(
            "(but don't print variable definitions)",
            "The report's list of the variables.",
            "skipnominal",
            negated=True,
            presentation=True,
        ),
    ] = True
