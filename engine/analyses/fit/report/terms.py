"""The tests of a model's terms, and the answer that they allow."""

import math
from functools import partial

from engine.analyses.fit.plan import FitPlan
from engine.analyses.fit.terms import TestedTerms
from engine.data.study import Study
from engine.inference.claims import ALPHA
from engine.inference.nested import TermTest
from engine.lattice.states.model import Component
from engine.report import claims
from engine.report.blocks import Column, TableBlock
from engine.report.tables import Cells, p_column, table_of


def claimed(study: Study, plan: FitPlan, terms: TestedTerms) -> list[str]:
    """The headline, and then any terms that are unconfirmed."""
    system, nothing = plan.family.system, "No association in this model is confirmed."
    if system.dv is not None:
        nothing = f"This model has no confirmed effect on {system.variables[system.dv].name}."
    why = f"with p above {ALPHA:g}"
    if plan.searched_from is not None:
        why = "since chance could give as much among all that the search tried"
    headline = claims.headline(study, system, terms.claims, nothing)
    return [headline, *claims.reservations(system, terms.claims, why)]


def terms_table(study: Study, plan: FitPlan, terms: TestedTerms) -> TableBlock:
    def verdict(term: Component) -> str:
        if term in terms.claims.adjusted:
            return "adjusted for"
        if term in terms.claims.circular:
            return "fitted to the outcome"
        if term in terms.claims.of_gaps:
            return "rests on gaps"
        return "supported" if term in terms.claims.supported else "unconfirmed"

    statistic = Column("statistic", "LR χ²", "number", ".4f", "Against the model without the term.")
    cells: Cells[TermTest] = [
        (Column("term", "Term"), lambda test: claims.term_name(plan.family.system, test.term)),
        (statistic, lambda test: test.statistic),
        (Column("df", "DF", "integer", help="Those that the data can estimate."), lambda x: x.df),
        (p_column("Not corrected for any search."), lambda test: math.exp(test.log_p)),
        (Column("method", "p by"), partial(_method, study, terms)),
        (Column("verdict", "Verdict"), lambda test: verdict(test.term)),
    ]
    if complete := {test.term: math.exp(test.log_p) for test in terms.complete}:
        meaning = "The same test in only the cases that have all the model's variables."
        cells.append(
            (p_column(meaning, "complete_p", "p, complete cases"), lambda x: complete[x.term])
        )
    corrected = study.has_design or terms.claims.imputations
    caption = "LR χ² is divided by the inflation of its variance." if corrected else ""
    return table_of("terms", "Tests of the terms", cells, terms.tests, caption)


def _method(study: Study, terms: TestedTerms, test: TermTest) -> str:
    ways = ["Rao–Scott"] if study.has_design else []
    ways += [f"{terms.claims.imputations} imputations"] if terms.claims.imputations else []
    ways += [f"{test.draws:,} random draws"] if test.draws else []
    name = ", ".join(ways) or "χ²"
    return f"{name}, allowing for thin cells" if test.thin and not test.draws else name
