"""The examples that a form offers. examples/simulate.py makes their data."""

from dataclasses import dataclass, field
from pathlib import Path

from engine.assets import ASSETS


@dataclass(frozen=True)
class Example:
    slug: str
    analysis: str
    files: tuple[str, ...]
    title: str
    summary: str
    settings: dict[str, str] = field(default_factory=dict)


def example_path(stem: str) -> Path:
    return ASSETS / "examples" / f"{stem}.txt"


EXAMPLES = {
    example.slug: example
    for example in (
        Example(
            "heart",
            "search",
            ("heart",),
            "What predicts heart disease?",
            "Eight risk factors in 3,000 patients, with 1,000 more held out as a test.",
            {"searchtype": "all"},
        ),
        Example(
            "genes",
            "search",
            ("genes",),
            "Two genes that act only together",
            "Twenty SNPs in 1,500 people. The pair that matters is weak one at a time.",
        ),
        Example(
            "commute",
            "search",
            ("commute",),
            "How do survey answers hang together?",
            "Six questions about travel to work, with no outcome singled out.",
            {"searchtype": "all", "searchlevels": "10"},
        ),
        Example(
            "heart-fit",
            "fit",
            ("heart",),
            "The risk of heart disease",
            "Risks, odds ratios and the ROC curve of the model that Search finds.",
            {"model": "IV:AZ:SHZ:EZ", "negativeDVforConfusion": "no", "fullVarNames": "on"},
        ),
        Example(
            "commute-fit",
            "fit",
            ("commute",),
            "A model with no outcome",
            "Which answers about travel to work occur together more than chance would have it.",
            {"model": "HD:HV:HC:DV:DS:VC:P", "fullVarNames": "on"},
        ),
        Example(
            "genes-states",
            "sb-search",
            ("genes",),
            "Which genotypes carry the risk?",
            "Every state and pair of states of twenty SNPs.",
            {"searchtype": "all", "maxorder": "2", "searchlevels": "3"},
        ),
        Example(
            "heart-states",
            "sb-fit",
            ("heart",),
            "One combination that matters",
            "Smoking with hypertension as a single term, beside age and exercise.",
            {"model": "IV:AZ:S{yes}H{yes}Z:EZ:Z", "fullVarNames": "on"},
        ),
        Example(
            "clinics",
            "compare",
            ("clinicA", "clinicB"),
            "Do two clinics share a model?",
            "Recovery in 1,200 patients each. Age matters at only one of them.",
            {"type": "all"},
        ),
    )
}
