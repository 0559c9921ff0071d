"""How a tree was grown, for a methods paragraph."""

from collections.abc import Iterator

from engine.analyses.cta.options import CtaOptions
from engine.analyses.oda.attributes import sample_of
from engine.analyses.oda.blocks import attribute_sentences
from engine.data.study import Study


def tree_sentences(study: Study, options: CtaOptions) -> Iterator[str]:
    how = (
        "by trying the eligible attributes at the root, by falling ESS and within a fixed "
        "allowance of work, all of them at each of its branches, and greedily below"
        if options.growth == "enumerated"
        else "greedily"
    )
    yield (
        f"A classification tree (Yarnold and Soltysik 2005) was grown {how}, to a depth of at most "
        f"{options.max_depth}."
    )
    yield from attribute_sentences(sample_of(study, options))
    stable = ", and an ESS that leaving out each case left unchanged" if options.stable else ""
    yield (
        f"Each split maximised ESS, and needed a permutation p of at most {options.alpha:g}, a "
        f"leaf size of at least {options.min_leaf:,}{stable}."
    )
    if options.prune:
        yield (
            "Splits were pruned by sequential limits (Šidák 1967), and then wherever that did not "
            "lower the tree's ESS."
        )
