"""How a smoothed model was made, for a methods paragraph."""

from collections.abc import Iterator

from engine.analyses.smooth.suiting import is_quantity
from engine.analyses.smooth_options import SmoothOptions
from engine.data.study import Study

_TABLES = {
    1: "single predictors",
    2: "single predictors and pairs",
    3: "single predictors, pairs and triples",
}


def smooth_sentences(study: Study, options: SmoothOptions) -> Iterator[str]:
    two = len(study.coders[str(study.recipe.dv)].states) == 2
    model = f"{'logistic' if two else 'multinomial'} model"
    if is_quantity(study, options):
        model = "proportional-odds model (McCullagh 1980)"
    tables = _TABLES[options.largest_table]
    yield f"We fitted a {model} whose log odds were a sum of tables of {tables}."
    yield (
        "Measurements and ordered states had a trend and a smooth curve across fine bins, and "
        "other states were shrunk towards zero, with prior variances learned from the marginal "
        "likelihood (MacKay 1992)."
    )
    added = "Steps and interactions" if options.largest_table > 1 else "Steps"
    yield (
        f"{added} were added by their Bayes factors, allowing for the number tried, and shrunk "
        "further if they were in doubt. Intervals are from a normal approximation to the "
        "posterior, given the terms and their variances."
    )
