"""The options of a check."""

from dataclasses import dataclass

from engine.options import Options


@dataclass(frozen=True)
class CheckOptions(Options):
    """With `propose`, each column's role is guessed. The guesses apply if the recipe has none."""

    propose: bool = False
