"""The measures of a search's models that are computed only if their columns are asked for."""

import math
from collections.abc import Callable, Collection

from engine.analyses.search.plan import SearchPlan
from engine.data.study import Study
from engine.loglinear.conditional import ConditionalFitter
from engine.loglinear.margins import Margins
from engine.loglinear.solver import Accuracy
from engine.prediction.roc import roc_curve
from engine.report.blocks import Column
from engine.search.levels import Kept
from engine.search.measures import Scale

_LARGEST_DF = 10**15

Measure = tuple[Column, Callable[[Kept], float | None]]


def further_measures(
    study: Study, plan: SearchPlan, scale: Scale, margins: Margins, asked: Collection[str]
) -> list[Measure]:
    """Those that were asked for, and that apply to the data."""
    data, system, size = study.view, plan.system, scale.sample_size

    def parameters(kept: Kept) -> float:
        """With a DV only its own count, as in a regression."""
        own = kept.df - (system.size(system.free) - 1 if system.directed else 0)
        return float(min(own, 10**300))

    def penalised(kept: Kept, each: float) -> float:
        return scale.statistic(kept.entropy) + each * parameters(kept)

    def corrected(kept: Kept) -> float | None:
        """Hurvich and Tsai (1989, Biometrika 76)."""
        k = parameters(kept)
        return penalised(kept, 2) + 2 * k * (k + 1) / (size - k - 1) if size > k + 1 else None

    def beta(kept: Kept) -> float | None:
        from scipy.special import chdtri, chndtr

        if not 0 < (df := abs(kept.df - scale.reference_df)) < _LARGEST_DF:
            return None
        critical = chdtri(df, plan.alpha_threshold)
        found = float(chndtr(critical, df, abs(scale.gain(kept.entropy))))
        return None if math.isnan(found) else found

    def auc(kept: Kept) -> float | None:
        fitter = ConditionalFitter(margins, system.dv or 0, Accuracy.wanted(data.settings, size))
        fit = fitter.limit(plan.family.components(kept.model))
        return curve.area if (curve := roc_curve(fit.probabilities, fit.counts, 1)) else None

    def column(key: str, label: str, explanation: str) -> Column:
        return Column(key, label, "number", ".4f", explanation)

    missed = column("transmission", "T", "What the model leaves out of the data, in bits.")
    found: list[Measure] = [(missed, lambda x: max(0.0, x.entropy - scale.top_entropy))]
    if not data.function_values:
        smaller = "−2 times the log-likelihood, and a charge for each parameter. Smaller is better."
        length = "BIC in bits, halved: the length of a two-part code (Rissanen 1978)."
        found += [
            (column("aic_whole", "AIC", smaller), lambda x: penalised(x, 2)),
            (column("bic_whole", "BIC", smaller), lambda x: penalised(x, math.log(size))),
            (column("aicc", "AICc", "AIC, corrected for a small sample."), corrected),
            (
                column("length", "Length", length),
                lambda x: penalised(x, math.log(size)) / math.log(4),
            ),
        ]
    if system.directed and system.size(system.outcome) == 2:
        found.append((column("auc", "AUC", "The area under the ROC curve, in training."), auc))
    if not data.function_values and not study.has_design:
        power = "The chance that the test against the reference rejects, were this fit true."
        found += [
            (
                column("power", "Power", power),
                lambda x: None if (own := beta(x)) is None else 1 - own,
            ),
            (column("beta", "Beta", "1 less the power."), beta),
        ]
    return [each for each in found if each[0].key.replace("_", "-") in asked]
