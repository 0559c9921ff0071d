"""The examples that a form offers. examples/simulate.py makes their data."""

from dataclasses import dataclass, field
from pathlib import Path

from engine.assets import ASSETS


@dataclass(frozen=True)
class Example:
    slug: str
    title: str
    summary: str
    analysis: str = "search"
    settings: dict[str, str] = field(default_factory=dict)

    @property
    def path(self) -> Path:
        return ASSETS / "examples" / f"{self.slug}.txt"


EXAMPLES = {
    example.slug: example
    for example in (
        Example(
            "heart",
            "What predicts heart disease?",
            "Eight risk factors in 3,000 patients, with 1,000 more held out as a test.",
            settings={"searchtype": "all"},
        ),
        Example(
            "genes",
            "Two genes that act only together",
            "Twenty SNPs in 1,500 people. The pair that matters is weak one at a time.",
        ),
        Example(
            "commute",
            "How do survey answers hang together?",
            "Six questions about travel to work, with no outcome singled out.",
            settings={"searchtype": "all", "searchlevels": "10"},
        ),
    )
}
