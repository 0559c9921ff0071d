"""How patterns were found, for a methods paragraph."""

from collections.abc import Iterator

from engine.analyses.rules.result import Discovery
from engine.errors import shorten
from engine.report.prose import listed

_RESTRICTIONS = {
    "items": "The items were limited to",
    "lhs": "The left side was limited to",
    "rhs": "The right side was limited to",
    "contrast": "The right side, and only it, had",
}


def method_sentences(result: Discovery) -> Iterator[str]:
    options, split, plan = result.plan.options, result.split, result.plan
    if not split.study:
        items = int((result.covers.counts > 0).sum())
        yield f"We analysed {plan.cases:,} cases of {split.discovery.name}, with {items:,} items."
    kind = "itemsets" if options.itemsets else "association rules"
    where = "" if options.itemsets else " on the left"
    estimate = f", with m-estimates of strength and lift (m = {options.m:g})" if options.m else ""
    yield (
        f"{'An exact' if result.complete else 'An unfinished'} search for the best "
        f"{options.top:,} {kind} of up to {result.size} items{where}, by {options.rank_by}"
        f"{estimate}, found {len(result.patterns):,}."
    )
    if result.size < options.largest:
        yield f"Any correction still allowed for up to {options.largest} items."
    for option, role in _RESTRICTIONS.items():
        if named := [shorten(name) for name in getattr(options, option)]:
            yield f"{role} {listed(named, most=None)}."
    if minimums := [f"{name} was {least:g}" for name, least in options.minimums.items()]:
        yield f"The minimum {listed(minimums)}."
    if not result.is_tested:
        yield "They were not tested, since the cases are not independent."
        return
    if options.filter != "none":
        level = (
            f"at layered critical values that hold the familywise error to {options.alpha:g} "
            "(Webb 2008)"
            if options.filter == "unsound"
            else f"at {options.alpha:g}, uncorrected (Webb 2007)"
        )
        against = "split in two" if options.itemsets else "more general rule"
        yield f"Each had to pass Fisher's exact test against every {against}, {level}."
    if evaluation := result.evaluation:
        drawn = "" if split.drawn is None else f", drawn at random (seed {split.drawn})"
        yield (
            f"They were then tested on {evaluation.cases:,} holdout cases{drawn}, with the tests "
            f"{listed(options.holdout_tests)} (Webb 2007), and Holm's correction at "
            f"{options.alpha:g} (Holm 1979)."
        )
