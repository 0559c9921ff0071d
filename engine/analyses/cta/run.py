"""Classification tree analysis."""

from engine.analyses.cta.growth import Grower
from engine.analyses.cta.options import CtaOptions
from engine.analyses.cta.result import TreeResult
from engine.analyses.oda.attributes import sample_of
from engine.data.study import Study
from engine.errors import DataError, listing, shorten
from engine.runtime.progress import OnProgress, Progress, unwatched


def cta(study: Study, options: CtaOptions, on_progress: OnProgress = unwatched) -> TreeResult:
    sample = sample_of(study, options)
    if len(sample.classes) != 2:
        raise DataError(
            f"A tree needs two classes, and {shorten(sample.outcome)} has {len(sample.classes):,}: "
            f"{listing(sample.classes)}. Merge some, or use UniODA."
        )
    for grown in Grower(sample, options).trees():
        result, tree = TreeResult(sample.study, sample, options, grown), grown.tree
        best = "none yet"
        if tree.split:
            best = f"ESS {float(tree.confusion.ess):.2f}, {len(tree.leaves)} leaves"
        stage = f"Root {min(grown.done + 1, grown.roots)} of {grown.roots}"
        fraction, so_far = grown.done / max(1, grown.roots), result if grown.done else None
        on_progress(Progress(stage, fraction, (("Best so far", best),), so_far))
    return result
