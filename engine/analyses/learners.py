"""The analyses that can predict, and so be validated, saved and stacked, by name."""

from engine.analyses.analysis import Analysis
from engine.analyses.average.options import AverageOptions
from engine.analyses.cta.options import CtaOptions
from engine.analyses.fit.options import FitOptions
from engine.analyses.logistic.options import LogisticOptions
from engine.analyses.search.options import SearchOptions, StateSearchOptions

LEARNERS = {
    "search": Analysis(
        "Search",
        SearchOptions,
        "search.run:search",
        "Search for the simplest model that explains the data.",
        function_values=True,
        exports=True,
        examined_by="fit",
        learner="search.run:by_search",
        chooses=True,
        described_by="search.methods_text:of_search",
    ),
    "fit": Analysis(
        "Fit",
        FitOptions,
        "fit.run:fit",
        "Examine models, such as IV:AZ:BZ.",
        function_values=True,
        exports=True,
        learner="fit.run:by_fit",
    ),
    "sb-search": Analysis(
        "SB-Search",
        StateSearchOptions,
        "search.states:sb_search",
        "Search for the particular states that matter.",
        function_values=True,
        exports=True,
        examined_by="sb-fit",
        learner="search.states:by_sb_search",
        chooses=True,
        described_by="search.methods_text:of_sb_search",
    ),
    "sb-fit": Analysis(
        "SB-Fit",
        FitOptions,
        "fit.run:sb_fit",
        "Examine state-based models, such as IV:A1B2Z:Z.",
        function_values=True,
        exports=True,
        learner="fit.run:by_sb_fit",
    ),
    "average": Analysis(
        "Model averaging",
        AverageOptions,
        "average.run:average",
        "Say how sure each variable and relation is, by weighing all the models of a search.",
        exports=True,
        examined_by="fit",
        learner="average.run:by_average",
        chooses=True,
        gives="average",
        described_by="average.methods_text:average_sentences",
    ),
    "logistic": Analysis(
        "Logistic averaging",
        LogisticOptions,
        "logistic.run:logistic",
        "Say how sure each predictor of a two-state outcome is, by averaging logistic regressions.",
        exports=True,
        learner="logistic.run:by_logistic",
        chooses=True,
        gives="average",
        suited_by="logistic.collinearity:suited",
        described_by="logistic.methods_text:logistic_sentences",
    ),
    "cta": Analysis(
        "Classification tree",
        CtaOptions,
        "cta.run:cta",
        "Grow a classification tree for a two-state outcome. HTML and zip have its drawing.",
        learner="cta.run:by_cta",
        chooses=True,
        gives="tree",
        suited_by="oda.attributes:suited",
        described_by="cta.methods_text:tree_sentences",
    ),
}
