"""Examining a neutral model of a table with structural zeros: cells that can have no cases."""

from typing import Any

from engine.analyses.description import unconverged_notice
from engine.analyses.fit.indicators import references_of
from engine.analyses.fit.log_linear import log_linear
from engine.analyses.fit.measures import ModelFit, reference_test, without_noise
from engine.analyses.fit.neighbours import neighbours
from engine.analyses.fit.neutral import NeutralDetail
from engine.analyses.fit.plan import FitPlan
from engine.analyses.fit.result import Examined
from engine.analyses.fit.terms import TestedTerms, claims_of_fit
from engine.data.study import Study
from engine.inference.incomplete import IncompleteTester
from engine.inference.samples import Samples
from engine.lattice.states.model import free_components
from engine.lattice.states.names import in_order
from engine.loglinear.incomplete import IncompleteFitter
from engine.runtime.arrays import Floats
from engine.search.incomplete import Incomplete
from engine.search.measures import share


def examined_incomplete(
    study: Study, plan: FitPlan, fitter: IncompleteFitter, model: Any
) -> Examined:
    """Fit a model to the possible cells alone, which are all that its DF count."""
    family, possible, margins = plan.family, fitter.possible, fitter.margins
    components = family.components(model)
    samples = Samples(study, margins, components)
    tester = IncompleteTester(samples, fitter)
    terms = in_order(family.system, free_components(components))
    tests = [tester.compare(components, term).test() for term in terms]
    references = references_of(margins, plan.baselines)
    has_neighbours = len(plan.models) == 1 and not family.state_based
    return Examined(
        _measures(plan, fitter, model),
        NeutralDetail((), (), (), None, None),
        () if fitter.entropy(components).converged else (unconverged_notice([family.name(model)]),),
        TestedTerms(tests, claims_of_fit(tester, plan, model, tests), ()),
        log_linear=log_linear(samples, components, references, possible.flags),
        neighbours=neighbours(study.view, Incomplete(possible), model) if has_neighbours else (),
    )


def _measures(plan: FitPlan, fitter: IncompleteFitter, model: Any) -> ModelFit:
    family, size = plan.family, fitter.margins.total
    own, plainest = family.components(model), family.components(family.bottom)
    (shares, entropy), (independent, bottom) = fitter.fit(own), fitter.fit(plainest)
    df, top = fitter.possible.df(own), fitter.margins.entropy(family.system.free)
    missed, captured = without_noise(entropy.bits - top), without_noise(bottom.bits - entropy.bits)
    left, added = len(shares) - 1 - df, df - fitter.possible.df(plainest)
    return ModelFit(
        name=family.name(model),
        df=df,
        loops=family.has_loops(model),
        h=entropy.bits,
        information=100 * min(1.0, share(captured, bottom.bits - top)),
        transmission=missed,
        top=reference_test(left, missed, _pearson(fitter.counts / size, shares), size, True),
        bottom=reference_test(added, captured, _pearson(shares, independent), size, True),
    )


def _pearson(shares: Floats, expected: Floats) -> float:
    """X² for one case."""
    return float(((shares - expected)[expected > 0] ** 2 / expected[expected > 0]).sum())
