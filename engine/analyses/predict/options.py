"""The options of Predict."""

from dataclasses import dataclass

from engine.analyses.procedure import Procedure


@dataclass(frozen=True)
class PredictOptions(Procedure):
    """`shares` adds what each component of a smoothed model gives to each case's log odds."""

    shares: bool = False
