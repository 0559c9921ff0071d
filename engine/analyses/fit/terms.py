"""Testing each term of a fitted model, and what may be claimed of them."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from engine.analyses.fit.plan import FitPlan
from engine.data.study import Study
from engine.inference.claims import Claims, find_claims, layered, uncorrected
from engine.inference.term_tests import TermTest, TermTester, without_term
from engine.lattice.states.model import free_components
from engine.lattice.states.names import in_order
from engine.loglinear.neutral import NeutralFitter


class TestedTerms(NamedTuple):
    tests: Sequence[TermTest]
    claims: Claims


def tested_terms(study: Study, plan: FitPlan, fitter: NeutralFitter, model: Any) -> TestedTerms:
    """Test each component against the model without it. A search's choice is held to its level."""
    family, system, margins = plan.family, plan.family.system, fitter.margins
    components, tester = family.components(model), TermTester(study, fitter.accuracy, margins)
    terms = in_order(system, free_components(components))
    statistics: list[float | None] = [None] * len(terms)
    if not system.directed and not tester.groups:
        models = [components, *(without_term(system, components, term) for term in terms)]
        whole, *reduced = (entropy.bits for entropy in fitter.state_entropies(models))
        statistics = [max(0.0, 2 * math.log(2) * margins.total * (h - whole)) for h in reduced]
    tests = [
        tester.compare(components, x).test(g2) for x, g2 in zip(terms, statistics, strict=True)
    ]

    if plan.searched_from is None:
        passed = [test.term for test in tests if test.log_p <= uncorrected(test.term)]
        return TestedTerms(tests, find_claims(tester, components, uncorrected, passed=passed))
    critical = layered(system, family.state_based, len(study.recipe.screened_out))
    start = family.components(plan.searched_from)
    return TestedTerms(tests, find_claims(tester, components, critical, start))
