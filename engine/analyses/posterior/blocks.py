"""The words, columns and figures that the reports of both kinds of model average share."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from engine.analyses.posterior.options import WindowOptions
from engine.analyses.posterior.samples import IMPUTATIONS
from engine.data.study import Study
from engine.errors import shorten
from engine.report.blocks import Bars, Column, Map
from engine.report.prose import listed
from engine.report.tables import Columns
from engine.runtime.arrays import Floats

# The grades of evidence of Kass and Raftery (1995, JASA 90), each from its least percentage.
GRADES = ((99.0, "very strong"), (95.0, "strong"), (75.0, "positive"), (50.0, "weak"))
NO_SUPPORT = "none"
NOT_GRADED = "not graded"
BEST = 5
_ROWS_DRAWN = 40
_ROWS_WITH_ZEROS = 12
_MODELS_DRAWN = 500

COMPLETE = Column(
    "complete",
    "In complete cases, %",
    "number",
    ".1f",
    "The same probability, from only the cases that lack nothing.",
)
RANK = Column("rank", "Rank", "integer")
SUPPORT = Column(
    "support",
    "Support",
    "state",
    help="Under 50% none, to 75% weak, to 95% positive, to 99% strong, and then very strong.",
)
CAVEAT = (
    "0% and 100% describe only the models kept. Correlated variables share their probability, so "
    "each may look weak though one of them is needed."
)


def support(percent: float, finished: bool = True) -> str:
    """The grade of evidence for an inclusion probability. An unfinished search gets none."""
    if not finished:
        return NOT_GRADED
    return next((grade for least, grade in GRADES if percent >= least), NO_SUPPORT)


def headline(role: str, percents: Mapping[str, float], nothing: str) -> str:
    """Names by grade: "Predictors of low: ht has strong support; age and lwt weak support." """
    ranked = _likeliest_first(percents)
    clauses: list[str] = []
    for _, grade in GRADES:
        if names := [shorten(name, 80) for name in ranked if support(percents[name]) == grade]:
            verb = "" if clauses else " have" if names[1:] else " has"
            clauses.append(f"{listed(names)}{verb} {grade} support")
    return f"{role}: {'; '.join(clauses)}." if clauses else nothing


def unfinished_headline(percents: Mapping[str, float]) -> str:
    ranked = [name for name in _likeliest_first(percents) if round(percents[name])]
    leading = [f"{shorten(name, 80)} ({percents[name]:.0f}%)" for name in ranked[:BEST]]
    so_far = f" The likeliest so far: {listed(leading)}." if leading else ""
    return f"The search is unfinished, so nothing is graded.{so_far}"


def weights_in_words(probabilities: Floats, best: str) -> str:
    count = len(probabilities)
    if count == 1:
        return f"The window keeps just one model, {best}."
    five = f", and the best five have {probabilities[:BEST].sum():.1%}" if count > BEST else ""
    return (
        f"The window keeps {count:,} models. The best, {best}, has a probability of "
        f"{probabilities[0]:.1%}{five}."
    )


def sample_sentences(study: Study, effect: float) -> Iterator[str]:
    """For the methods paragraph: how an average allowed for clusters and for gaps."""
    if effect > 1:
        yield f"The number of cases was divided by the design effect of the clusters, {effect:.3g}."
    if study.imputation:
        yield f"The average was pooled over {IMPUTATIONS} imputations (Rubin 1987)."


def sample_notices(study: Study, effect: float) -> Iterator[str]:
    """Notices that N, on which BIC depends, is not the number of cases in the file."""
    data = study.view
    if data.test:
        yield f"{data.test.total:,.8g} test cases are set aside. Cross-validate to score them."
    if effect > 1:
        yield f"The clusters give an effective sample size of {data.training.total / effect:,.1f}."
    elif study.recipe.sampling_weight:
        yield f"The sampling weights give an effective sample size of {data.training.total:,.1f}."


def window_settings(options: WindowOptions) -> dict[str, str]:
    window = f"odds of {options.odds:,.10g}" if options.window else "off"
    return {"Occam's Window": window, "Strict": "yes" if options.strict else "no"}


def window_facts(probabilities: Floats, share: float) -> dict[str, float]:
    return {
        "Models Kept": len(probabilities),
        "Their Share of Those Scored": share,
        "Probability of the Best Five": float(probabilities[:BEST].sum()),
    }


def add_probabilities(columns: Columns, probabilities: Floats) -> None:
    """Append each model's posterior probability, and their running total."""
    meaning = "The model's posterior probability, among those kept."
    columns.add(Column("postprob", "postprob", "number", ".5f", meaning), probabilities)
    cumulative = Column("cumulative", "Cumulative", "number", ".4f", "That of it and all above it.")
    columns.add(cumulative, np.cumsum(probabilities))


def window_sentence(options: WindowOptions) -> str:
    within = (
        f"within Occam's window (Madigan and Raftery 1994), at odds of {options.odds:,.10g}"
        if options.window
        else "with no window"
    )
    strict = ", less those with a more probable model nested in them" if options.strict else ""
    return f"Models were weighted by BIC (Raftery 1995) {within}{strict}."


def inclusion_figure(title: str, percents: Mapping[str, float], finished: bool) -> list[Bars]:
    """A bar chart of the highest inclusion probabilities, if there are any to draw."""
    ranked = _likeliest_first(percents)[:_ROWS_DRAWN]
    if len(ranked) > _ROWS_WITH_ZEROS:
        ranked = [name for name in ranked if percents[name]]
    caption = "The summed probability of the models that have each. "
    caption += _first_rows(len(ranked), len(percents))
    labels, values = list(map(shorten, ranked)), [percents[name] for name in ranked]
    axis, bands = "Probability of inclusion, %", GRADES[:0:-1] if finished else ()
    return [Bars("inclusion_plot", title, caption, axis, labels, values, bands)] if ranked else []


def model_map(
    labels: Sequence[str], probabilities: Floats, cells: np.ndarray, legend: Sequence[str]
) -> list[Map]:
    """A map of the terms that each model has, if any has one. `cells` has a row for each model."""
    weights = probabilities @ (cells > 0)
    used = np.flatnonzero(cells.any(axis=0))
    drawn = used[np.argsort(-weights[used].round(12), kind="stable")][:_ROWS_DRAWN]
    caption = "Each column is a model, as wide as its probability and numbered by its rank. "
    if len(cells) > _MODELS_DRAWN:
        caption += f"Only the best {_MODELS_DRAWN} are drawn. "
    figure = Map(
        "map",
        "What each model has",
        caption + _first_rows(len(drawn), len(used)),
        "Cumulative probability",
        [shorten(labels[at]) for at in drawn],
        probabilities[:_MODELS_DRAWN].tolist(),
        cells[:_MODELS_DRAWN, drawn].T.tolist(),
        legend,
    )
    return [figure] if len(drawn) else []


def _likeliest_first(percents: Mapping[str, float]) -> list[str]:
    return sorted(percents, key=lambda name: -percents[name])


def _first_rows(drawn: int, rows: int) -> str:
    return f"These are the likeliest {drawn} of {rows:,}." if drawn < rows else ""


def average_name(models: int, noun: str) -> str:
    return f"an average of {models:,} {noun}{'s' if models > 1 else ''}"


def supported(names: Sequence[str], probabilities: Floats) -> list[str]:
    """The names whose probability of inclusion earns a grade of evidence."""
    return [n for n, p in zip(names, probabilities, strict=True) if support(100 * p) != NO_SUPPORT]
