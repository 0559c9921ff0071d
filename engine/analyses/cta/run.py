"""Classification tree analysis, as an analysis and as a learner."""

from collections.abc import Iterator

from engine.analyses.cta.growth import Grower
from engine.analyses.cta.options import CtaOptions
from engine.analyses.cta.result import TreeResult
from engine.analyses.cta.rule import Tree
from engine.analyses.oda.attributes import sample_of
from engine.analyses.oda.blocks import attribute_sentences
from engine.data.dataset import Dataset
from engine.errors import DataError, listing, shorten
from engine.progress import OnProgress, Progress, unwatched


def cta(data: Dataset, options: CtaOptions, on_progress: OnProgress = unwatched) -> TreeResult:
    sample = sample_of(data, options)
    if len(sample.classes) != 2:
        raise DataError(
            f"A tree needs two classes, and {shorten(sample.outcome)} has {len(sample.classes):,}: "
            f"{listing(sample.classes)}. Merge some, or use UniODA."
        )
    for grown in Grower(sample, options).trees():
        result, tree = TreeResult(sample, options, grown), grown.tree
        best = (
            f"ESS {float(tree.confusion.ess):.2f}, {len(tree.leaves)} leaves"
            if tree.split
            else "none yet"
        )
        stage = f"Root {min(grown.done + 1, grown.roots)} of {grown.roots}"
        so_far = result if grown.done else None
        on_progress(
            Progress(stage, grown.done / max(1, grown.roots), (("Best so far", best),), so_far)
        )
    return result


def by_cta(data: Dataset, options: CtaOptions) -> Tree:
    return Tree.grown(cta(data, options))


def tree_sentences(data: Dataset, options: CtaOptions) -> Iterator[str]:
    how = (
        "by trying every eligible attribute at the root and at each of its branches, "
        "and greedily below"
        if options.growth == "enumerated"
        else "greedily"
    )
    yield (
        f"A classification tree (Yarnold and Soltysik 2005) was grown {how}, to a depth of at most "
        f"{options.max_depth}."
    )
    yield from attribute_sentences(sample_of(data, options))
    stable = ", and an ESS that leaving out each case left unchanged" * bool(options.stable)
    yield (
        "Each split maximised ESS, and needed a permutation p of at most "
        f"{options.alpha:g}, a leaf "
        f"size of at least {options.min_leaf:,}{stable}."
    )
    if options.prune:
        yield (
            "Splits were pruned by sequential limits (Šidák 1967), and then wherever that did not "
            "lower the tree's ESS."
        )
