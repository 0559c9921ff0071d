"""How UniODA was done, for a methods paragraph."""

from collections.abc import Iterator

from engine.analyses.oda import blocks as shared
from engine.analyses.oda.options import direction_text
from engine.analyses.oda.result import OdaResult


def oda_sentences(result: OdaResult) -> Iterator[str]:
    options, analysed = result.options, result.analysed
    aim = "ESS, with each class weighted equally" if options.prior_weighting else "overall accuracy"
    yield (
        "For each attribute, UniODA (Yarnold and Soltysik 2005) found the rule that "
        f"maximises {aim}."
    )
    yield from shared.attribute_sentences(result.sample)
    if options.directions:
        directions = [direction_text(*each) for each in options.directions.items()]
        yield f"These directions were fixed beforehand: {'; '.join(directions)}."
    most = max((each.significance.shuffles for each in analysed), default=0)
    ways = [] if all(each.significance.shuffles for each in analysed) else ["exact"]
    if most:
        ways.append(f"from up to {most:,} permutations (seed {result.sample.data.seed})")
    if result.sample.study.is_simple_sample:
        yield (
            "Permutation p-values of the re-optimised rule were "
            f"{' or '.join(ways) or 'not needed'}, and were held to "
            f"{result.limit:.4g}, for a familywise level of {options.alpha:g} (Šidák 1967)."
        )
    if any(each.left_out for each in analysed):
        yield "Stability was assessed by leaving out each case in turn."
    if any(each.ranking for each in analysed):
        yield (
            "Categories were ranked by a range test, with Šidák's limit for the tests made so far."
        )
