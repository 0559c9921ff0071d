"""The methods paragraph, from an analysis's settings."""

from collections.abc import Collection, Iterable, Iterator, Sequence

import numpy as np

from engine import __version__
from engine.data.binning import RARE
from engine.data.dataset import MISSING, Dataset
from engine.data.recipe import DEFAULT_BINS
from engine.data.recipe_syntax import EVERY_NUMERIC, Bins, merges_text
from engine.data.splits import drawing_method
from engine.data.study import Study
from engine.errors import shorten
from engine.lattice.sets import members
from engine.report.blocks import Note
from engine.report.prose import listed

_REFERENCES = {
    "Akaike 1974": "Akaike, H. (1974). A new look at the statistical model identification. IEEE "
    "Transactions on Automatic Control, 19, 716–723.",
    "Binder 1983": "Binder, D. A. (1983). On the variances of asymptotically normal estimators "
    "from complex surveys. International Statistical Review, 51, 279–292.",
    "Brier 1950": "Brier, G. W. (1950). Verification of forecasts expressed in terms of "
    "probability. Monthly Weather Review, 78, 1–3.",
    "Chan and Meng 2022": "Chan, K. W., and Meng, X.-L. (2022). Multiple improvements of multiple "
    "imputation likelihood ratio tests. Statistica Sinica, 32, 1489–1514.",
    "Greenland and Longnecker 1992": "Greenland, S., and Longnecker, M. P. (1992). Methods for "
    "trend estimation from summarized dose-response data, with applications to meta-analysis. "
    "American Journal of Epidemiology, 135, 1301–1309.",
    "Holm 1979": "Holm, S. (1979). A simple sequentially rejective multiple test procedure. "
    "Scandinavian Journal of Statistics, 6, 65–70.",
    "Kennard and Stone 1969": "Kennard, R. W., and Stone, L. A. (1969). Computer aided design of "
    "experiments. Technometrics, 11, 137–148.",
    "Kish 1965": "Kish, L. (1965). Survey Sampling. Wiley.",
    "Lane and Nelder 1982": "Lane, P. W., and Nelder, J. A. (1982). Analysis of covariance and "
    "standardization as instances of prediction. Biometrics, 38, 613–621.",
    "MacKay 1992": "MacKay, D. J. C. (1992). Bayesian interpolation. Neural Computation, 4, "
    "415–447.",
    "Madigan and Raftery 1994": "Madigan, D., and Raftery, A. E. (1994). Model selection and "
    "accounting for model uncertainty in graphical models using Occam's window. Journal of the "
    "American Statistical Association, 89, 1535–1546.",
    "McCullagh 1980": "McCullagh, P. (1980). Regression models for ordinal data. Journal of the "
    "Royal Statistical Society, Series B, 42, 109–142.",
    "Raftery 1995": "Raftery, A. E. (1995). Bayesian model selection in social research. "
    "Sociological Methodology, 25, 111–163.",
    "Rao and Scott 1984": "Rao, J. N. K., and Scott, A. J. (1984). On chi-squared tests for "
    "multiway contingency tables with cell proportions estimated from survey data. Annals of "
    "Statistics, 12, 46–60.",
    "Rubin 1987": "Rubin, D. B. (1987). Multiple Imputation for Nonresponse in Surveys. Wiley.",
    "Schwarz 1978": "Schwarz, G. (1978). Estimating the dimension of a model. Annals of "
    "Statistics, 6, 461–464.",
    "Šidák 1967": "Šidák, Z. (1967). Rectangular confidence regions for the means of multivariate "
    "normal distributions. Journal of the American Statistical Association, 62, 626–633.",
    "van Buuren 2007": "van Buuren, S. (2007). Multiple imputation of discrete and continuous data "
    "by fully conditional specification. Statistical Methods in Medical Research, 16, 219–242.",
    "Webb 2007": "Webb, G. I. (2007). Discovering significant patterns. Machine Learning, "
    "68, 1–33.",
    "Webb 2008": "Webb, G. I. (2008). Layered critical values: a powerful direct-adjustment "
    "approach to discovering significant patterns. Machine Learning, 71, 307–323.",
    "Yarnold and Soltysik 2005": "Yarnold, P. R., and Soltysik, R. C. (2005). Optimal Data "
    "Analysis: A Guidebook with Software for Windows. American Psychological Association.",
    "Zwick 2004": "Zwick, M. (2004). An overview of reconstructability analysis. Kybernetes, 33, "
    "877–905.",
}
_DRAWN = {
    "stratified": "at random within each state of the outcome",
    "random": "at random",
    "last": "as the last periods",
    "group": "as whole groups, at random",
    "kennard-stone": "by the method of Kennard and Stone (Kennard and Stone 1969)",
    "kennard-stone-stratified": "within each state of the outcome, by the method of Kennard and "
    "Stone (Kennard and Stone 1969)",
}
_CUT = {"cuts": "at given values", "oda": "by UniODA on the outcome (Yarnold and Soltysik 2005)"}
_RA = "Reconstructability analysis (Zwick 2004)"
CASE_LEFT_OUT = "left its case out wherever it was needed,"
_LONGEST_NAME = 120  # a paragraph for a paper needs names whole


def methods_note(
    sentences: Iterable[str],
    *studies: Study,
    used: Dataset | None = None,
    of_ra: bool = True,
    missing: str = "",
    modelled: Collection[str] | None = None,
) -> Note:
    """The methods paragraph: the data, the analysis's `sentences`, software and references.

    `used` is the view, if the analysis left some of it out. `missing` says what a missing value
    did, unless it was a state. If only some variables were `modelled`, the rest go unmentioned.
    """
    gaps = missing or "counted as a state of its own"
    opening = [x for study in studies for x in _data(study, used or study.view, gaps, modelled)]
    closing = f"{_RA if of_ra else 'The analysis'} was done with occamweb {__version__}."
    paragraph = " ".join([*opening, *sentences, closing])
    cited = [reference for key, reference in _REFERENCES.items() if f"({key})" in paragraph]
    return Note("methods", (paragraph, *cited))


def _data(
    study: Study, data: Dataset, missing: str, modelled: Collection[str] | None
) -> Iterator[str]:
    unused = set() if modelled is None else {x.name for x in data.variables} - set(modelled)
    roles = _roles(data, unused, "candidate predictors" if modelled is None else "")
    cases = study.training.number if study.recipe.sampling_weight else data.training.total
    size = "the function values" if data.function_values else f"{cases:,.10g} cases"
    yield f"We analysed {size} of {data.name}, with {roles}."
    if not study.verbatim:
        yield from _rows(study)
        yield from _variables(study, unused)
    elif data.test:
        yield f"A further {data.test.total:,.10g} cases were set aside as a test set."
    yield from _design(study)
    lacking = members(study.imputation.lacking) if study.imputation else ()
    if filled := [x for at in lacking if (x := study.view.variables[at].name) not in unused]:
        yield (
            f"Missing values of {_named(filled)} were taken as missing at random, and imputed by "
            f"chained logistic equations (van Buuren 2007), with the seed {study.recipe.seed}."
        )
    if gaps := [
        variable.name
        for variable in data.variables
        if MISSING in variable.states and variable.name not in unused
    ]:
        yield f"A missing value {missing} in {_named(gaps)}."


def _roles(data: Dataset, unused: Collection[str], kind: str) -> str:
    """The outcomes, and the other variables as this `kind`, or else as plain predictors."""
    apart = {*data.adjusted, *data.outcomes, *unused}
    others = [
        x.name for at, x in enumerate(data.variables) if at != data.dv and x.name not in apart
    ]
    kind = kind or "predictor" + "s" * (len(others) > 1)
    if data.outcomes:
        return f"the outcomes {_named(data.outcomes)}, and the {kind} {_named(others)}"
    if data.dv is None:
        return f"the variables {_named(others)}"
    outcome = f"the outcome {shorten(data.variables[data.dv].name, _LONGEST_NAME)}"
    return f"{outcome} and the {kind} {_named(others)}" if others else outcome


def _design(study: Study) -> Iterator[str]:
    recipe, rows = study.recipe, study.training.rows

    def counted(name: str, kind: str) -> str:
        values = len(np.unique(study.table.columns[name].words.codes[rows]))
        return f"the {values:,} {kind} of {shorten(name, _LONGEST_NAME)}"

    if recipe.time:
        within = f", within each {shorten(recipe.group)}" if recipe.group else ""
        yield f"The rows were ordered by {shorten(recipe.time, _LONGEST_NAME)}{within}."
    if study.adjusted_for:
        groups = [counted(name, "groups") for name in study.adjusted_group]
        yield f"Every model was adjusted for {_named([*recipe.adjust, *groups])}."
    if recipe.strata:
        units = f", with {shorten(recipe.group)} as the sampling unit" if recipe.group else ""
        yield f"The survey was stratified, in {counted(recipe.strata, 'strata')}{units}."
    elif recipe.group and study.has_design:
        yield f"The cases were clustered, in {counted(recipe.group, 'groups')}."


def _rows(study: Study) -> Iterator[str]:
    recipe = study.recipe
    if recipe.where.strip():
        yield f"Rows had to meet the condition {recipe.where.strip()}."
    if study.left_out:
        lost = [f"{count:,} {reason}" for reason, count in study.left_out.items()]
        yield f"Of the table's {len(study.source):,} rows, we left out {'; '.join(lost)}."
    if recipe.weight:
        yield f"{shorten(recipe.weight)} gave each row's number of cases."
    if recipe.sampling_weight:
        yield (
            f"The sampling weights in {shorten(recipe.sampling_weight)} were rescaled to sum to "
            f"the effective sample size, {study.weights(study.training).sum():,.1f} (Kish 1965)."
        )
    if study.test.number:
        drawn = recipe.draws_test_set
        how = f", chosen {_DRAWN[drawing_method(study)]} (seed {recipe.seed})" if drawn else ""
        yield f"A further {study.test.number:,} cases were set aside as a test set{how}."


def _variables(study: Study, unused: Collection[str]) -> Iterator[str]:
    recipe, binned = study.recipe, dict[str, list[str]]()
    usual = study.asked.bins.get(EVERY_NUMERIC, str(DEFAULT_BINS))
    if recipe.screened_out:
        yield f"An earlier search of the same data had ruled out {_named(recipe.screened_out)}."
    for name, formula in recipe.derive.items():
        if not (name.endswith(")") and formula.startswith(name[:-1])):  # as a lag is named
            yield f"{shorten(name, _LONGEST_NAME)} was computed as {formula}."
    for name, base in study.bases.items():
        model, outcome = base.names
        what = "state" if base.state is None else f"probability of {shorten(base.state)}"
        what = what if base.state is None or recipe.predicted[name].is_probability else "stage"
        shown = shorten(name, _LONGEST_NAME)
        yield f"{shown} was the {what} that the model {model} predicted for {shorten(outcome)}."
        if where := recipe.predicted[name].recipe.where.strip():
            yield f"That model was fitted to the rows that met the condition {where}."
    for name, coder in study.coders.items():
        if name in unused:
            continue
        shown = shorten(name, _LONGEST_NAME)
        if coder.cuts is not None and name not in (study.numbers or ()):
            settled = usual if name == recipe.dv else recipe.bins[name]  # whose cuts are spelt out
            method = Bins.parse(study.asked.bins.get(name, settled)).method
            how = _CUT.get(method, f"into bins of equal {method}")
            cuts = ", ".join(f"{cut:.10g}" for cut in coder.cuts) or "no cut"
            binned.setdefault(how, []).append(f"{shown} ({cuts})")
        if name in recipe.merge:
            yield f"States of {shown} were merged: {merges_text(recipe.merge[name])}."
        if name in recipe.range_groups:
            groups = ", ".join(dict.fromkeys(coder.merged.values())) or "none"
            yield (
                f"States of {shown} that a range test on the outcome (Yarnold and Soltysik 2005) "
                f"did not separate were merged: {groups}."
            )
        if name in recipe.pool:
            yield f"States of {shown} with under {recipe.pool[name]:g} cases were pooled as {RARE}."
    for how, names in binned.items():
        yield f"We cut {listed(names, most=None)} {how}; a value on a cut fell in the lower bin."


def _named(names: Sequence[str]) -> str:
    return listed([shorten(name, _LONGEST_NAME) for name in names], most=None) if names else ""
