"""The analyses that can predict, and so be validated, saved and stacked, by name."""

from dataclasses import replace

from engine.analyses.analysis import Learner
from engine.analyses.average.options import AverageOptions
from engine.analyses.cta.options import CtaOptions
from engine.analyses.fit.options import FitOptions
from engine.analyses.logistic.options import LogisticOptions
from engine.analyses.search.options import SearchOptions, StateSearchOptions
from engine.analyses.smooth_options import SmoothOptions

_LOG_LINEAR = "prediction.log_linear:LogLinear"
_SEARCH = Learner(
    "Search",
    SearchOptions,
    "search.run:search",
    "search.report:search_report",
    "Search for the simplest model that explains the data.",
    takes_function_values=True,
    exports_to_r=True,
    examined_by="fit",
    predictor=_LOG_LINEAR,
    described_by="search.methods_text:of_search",
)
_FIT = Learner(
    "Fit",
    FitOptions,
    "fit.run:fit",
    "fit.report.whole:fit_report",
    "Examine models, such as IV:AZ:BZ.",
    takes_function_values=True,
    exports_to_r=True,
    predictor=_LOG_LINEAR,
    shortcut="fit.run:by_fit",
    chooses=False,
    examined_by="fit",
)

LEARNERS = {
    "search": _SEARCH,
    "fit": _FIT,
    "sb-search": replace(
        _SEARCH,
        title="SB-Search",
        options=StateSearchOptions,
        function="search.run:sb_search",
        summary="Search for the particular states that matter.",
        examined_by="sb-fit",
        described_by="search.methods_text:of_sb_search",
    ),
    "sb-fit": replace(
        _FIT,
        title="SB-Fit",
        function="fit.run:sb_fit",
        summary="Examine state-based models, such as IV:A1B2Z:Z.",
        shortcut="fit.run:by_sb_fit",
        examined_by="sb-fit",
    ),
    "average": Learner(
        "Model averaging",
        AverageOptions,
        "average.run:average",
        "average.report:average_report",
        "Say how sure each variable and relation is, by weighing all the models of a search.",
        exports_to_r=True,
        predictor="analyses.average.predictor:Mixture",
        shortcut="average.run:by_average",
        gives="average",
        described_by="average.methods_text:average_sentences",
    ),
    "logistic": Learner(
        "Logistic averaging",
        LogisticOptions,
        "logistic.run:logistic",
        "logistic.report:logistic_report",
        "Say how sure each predictor of a two-state outcome is, by averaging logistic regressions.",
        exports_to_r=True,
        predictor="analyses.logistic.predictor:Regressions",
        shortcut="logistic.run:by_logistic",
        gives="average",
        suited_by="logistic.collinearity:suited",
        described_by="logistic.methods_text:logistic_sentences",
    ),
    "smooth": Learner(
        "Smoothed model",
        SmoothOptions,
        "smooth.run:smooth",
        "smooth.report:smooth_report",
        "Predict new cases as well as possible, with a sum of small tables that can be read.",
        exports_to_r=True,
        predictor="analyses.smooth.predictor:Smoothed",
        shortcut="smooth.learning:by_smooth",
        gives="smoothed model",
        suited_by="smooth.suiting:suited",
        described_by="smooth.methods_text:smooth_sentences",
    ),
    "cta": Learner(
        "Classification tree",
        CtaOptions,
        "cta.run:cta",
        "cta.report:tree_report",
        "Grow a classification tree for a two-state outcome. HTML and zip have its drawing.",
        predictor="analyses.cta.predictor:Tree",
        gives="tree",
        suited_by="oda.attributes:suited",
        described_by="cta.methods_text:tree_sentences",
    ),
}
