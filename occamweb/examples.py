"""The examples that a form offers. examples/simulate.py makes their data."""

from dataclasses import dataclass, field
from pathlib import Path

from engine.runtime.assets import ASSETS


@dataclass(frozen=True)
class Example:
    slug: str
    analysis: str
    files: tuple[str, ...]
    title: str
    summary: str
    settings: dict[str, str | list[str]] = field(default_factory=dict)
    outcome: str = ""  # of a table


def example_path(name: str) -> Path:
    return ASSETS / "examples" / name


EXAMPLES = {
    example.slug: example
    for example in (
        Example(
            "cohort-advice",
            "advice",
            ("cohort.csv",),
            "A spreadsheet, step by step",
            "Numbers, words and blanks for 1,200 people. Answer the questions, and see the advice.",
            outcome="diabetes",
        ),
        Example(
            "heart",
            "search",
            ("heart.txt",),
            "What predicts heart disease?",
            "Eight risk factors in 3,000 patients, with 1,000 more held out as a test.",
            {"searchtype": "all"},
        ),
        Example(
            "genes",
            "search",
            ("genes.txt",),
            "Two genes that act only together",
            "Twenty SNPs in 1,500 people. The pair that matters is weak one at a time.",
        ),
        Example(
            "commute",
            "search",
            ("commute.txt",),
            "How do survey answers hang together?",
            "Six questions about travel to work, with no outcome singled out.",
            {"searchtype": "all", "searchlevels": "10"},
        ),
        Example(
            "cohort",
            "search",
            ("cohort.csv",),
            "From a raw spreadsheet",
            "Numbers, words and blanks for 1,200 people. See it prepared, and then searched.",
            {"searchtype": "all"},
            "diabetes",
        ),
        Example(
            "heart-average",
            "average",
            ("heart.txt",),
            "How sure is each risk factor?",
            "Every model that a search of the heart data meets, weighed by its BIC.",
            {"completewindow": "on"},
        ),
        Example(
            "cohort-logistic",
            "logistic",
            ("cohort.csv",),
            "Which measurements predict diabetes?",
            "Numbers and categories for 1,200 people, beside stepwise selection.",
            outcome="diabetes",
        ),
        Example(
            "genes-interactions",
            "interactions",
            ("genes.txt",),
            "Which genes act together?",
            "All 190 pairs of twenty SNPs, each tested beyond its two separate effects.",
        ),
        Example(
            "baskets",
            "rules",
            ("baskets.itl",),
            "What do shoppers buy together?",
            "About 2,000 baskets. Four habits are real, and chance adds more.",
        ),
        Example(
            "heart-rules",
            "rules",
            ("heart.txt",),
            "What sets the patients apart?",
            "A contrast of those with and without heart disease, tested on 1,000 more.",
            {"contrast": "Heart disease", "top": "20", "tests": ["positive", "improvement"]},
        ),
        Example(
            "cohort-oda",
            "oda",
            ("cohort.csv",),
            "Where is the best threshold?",
            "The most accurate cut of each measurement for diabetes, with exact p-values.",
            outcome="diabetes",
        ),
        Example(
            "heart-range",
            "oda",
            ("heart.txt",),
            "Which age groups differ?",
            "The range test ranks them by their share of heart disease.",
            {"attributes": "Age", "range_test": "on"},
        ),
        Example(
            "cohort-tree",
            "cta",
            ("cohort.csv",),
            "A tree for diabetes",
            "A few thresholds that sort 1,200 people into stages of risk.",
            {"min_leaf": "40"},
            "diabetes",
        ),
        Example(
            "cohort-smooth",
            "smooth",
            ("cohort.csv",),
            "Who will get diabetes?",
            "A curve for each measurement, and how much better that predicts than three bins.",
            outcome="diabetes",
        ),
        Example(
            "heart-validate",
            "validate",
            ("heart.txt",),
            "Does the heart model hold up?",
            "The search is repeated in seven folds, and then on 1,000 test patients.",
            {"searchtype": "all"},
        ),
        Example(
            "heart-fit",
            "fit",
            ("heart.txt",),
            "The risk of heart disease",
            "Risks, odds ratios and the ROC curve of the model that Search finds.",
            {"model": "IV:AZ:SHZ:EZ", "negativeDVforConfusion": "no"},
        ),
        Example(
            "commute-fit",
            "fit",
            ("commute.txt",),
            "A model with no outcome",
            "Which answers about travel to work occur together more than chance would have it.",
            {"model": "HD:HV:HC:DV:DS:VC:P"},
        ),
        Example(
            "genes-states",
            "sb-search",
            ("genes.txt",),
            "Which genotypes carry the risk?",
            "Every state and pair of states of twenty SNPs.",
            {"searchtype": "all", "maxorder": "2", "searchlevels": "3"},
        ),
        Example(
            "heart-states",
            "sb-fit",
            ("heart.txt",),
            "One combination that matters",
            "Smoking with hypertension as a single term, beside age and exercise.",
            {"model": "IV:AZ:S{yes}H{yes}Z:EZ:Z"},
        ),
        Example(
            "clinics",
            "compare",
            ("clinicA.txt", "clinicB.txt"),
            "Do two clinics share a model?",
            "Recovery in 1,200 patients each. Age matters at only one of them.",
            {"type": "all"},
        ),
    )
}
FILES = {
    "newcomers.csv",
    "visits.csv",
    *(name for each in EXAMPLES.values() for name in each.files),
}


def examples_of(analysis: str) -> list[Example]:
    return [each for each in EXAMPLES.values() if each.analysis == analysis]
