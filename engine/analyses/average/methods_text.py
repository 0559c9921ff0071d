"""How an average over the lattice was made, for a methods paragraph."""

from collections.abc import Iterator

from engine.analyses.average.options import AverageOptions
from engine.analyses.average.plan import make_lattice, whole_class, without_constants
from engine.analyses.posterior.blocks import window_sentence
from engine.analyses.search.methods_text import search_sentence
from engine.analyses.search.plan import SearchPlan
from engine.data.study import Study


def average_sentences(study: Study, options: AverageOptions) -> Iterator[str]:
    lattice = make_lattice(without_constants(study.view), options)
    return sentences(lattice.plan, options, enumerated=bool(whole_class(lattice, options)))


def sentences(plan: SearchPlan, options: AverageOptions, enumerated: bool) -> Iterator[str]:
    if enumerated:
        yield f"We enumerated the {class_name(plan)}, and averaged over them."
    else:
        yield search_sentence(plan)
        if options.complete_window:
            yield (
                "The parents and children of the models in the window were then evaluated, again "
                f"and again, up to {options.budget:,} more models."
            )
        yield "We averaged over every model evaluated, so the results are conditional on those."
    yield "Each had the same prior probability."
    yield window_sentence(options)


def class_name(plan: SearchPlan) -> str:
    """The class of models in words, such as "loopless variable-based models"."""
    kind = "state-based" if plan.family.state_based else "variable-based"
    order = f" of order {plan.max_order} or less" if plan.max_order else ""
    return f"{'' if plan.models == 'all' else f'{plan.models} '}{kind} models{order}"
