"""The smoothed model as an analysis: the fit, and then what it is worth on unseen cases."""

from dataclasses import replace

from engine.analyses.smooth.comparison import compared
from engine.analyses.smooth.learning import learned
from engine.analyses.smooth.result import Smoothing
from engine.analyses.smooth.suiting import suited
from engine.analyses.smooth_options import SmoothOptions
from engine.data.study import Study
from engine.errors import OccamError
from engine.runtime.progress import OnProgress, Progress, unwatched

_SHARE_OF_FIT = 0.3  # of the progress


def smooth(given: Study, options: SmoothOptions, on_progress: OnProgress = unwatched) -> Smoothing:
    def fitting(now: Progress) -> None:
        on_progress(replace(now, fraction=_SHARE_OF_FIT * now.fraction))

    study = suited(given, options)
    found = learned(study, options, fitting)
    result = Smoothing(study, options, found)
    if not options.cross_validate:
        return result
    so_far = replace(result, complete=False)

    def comparing(now: Progress) -> None:
        fraction = _SHARE_OF_FIT + (1 - _SHARE_OF_FIT) * now.fraction
        on_progress(replace(now, fraction=fraction, finished=so_far))

    try:
        comparison = compared(given, study, options, found.coefficients, comparing)
        return replace(result, comparison=comparison)
    except OccamError as error:  # too few cases, say
        return replace(result, unvalidated=error.cause)
