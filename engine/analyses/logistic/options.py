"""The options of logistic averaging, with their defaults and checks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, get_args

from engine.analyses import checks
from engine.analyses.posterior.options import WindowOptions

Stepwise = Literal["backward", "forward", "both", "none"]

DEFAULT_PRIOR = 0.5
DEFAULT_BUDGET = 3_000_000


@dataclass(frozen=True)
class LogisticOptions(WindowOptions):
    """`prior` is the probability of inclusion of each predictor not in `priors` or `force`.

    A column of numbers is one term, unless it is in `categorical`, has a baseline, or has at most
    ten whole values and is not in `numeric`. `budget` is the steps, each a pass over the cases,
    after which the search of the subsets gives up.
    """

    event: str | None = None
    categorical: Sequence[str] = ()
    numeric: Sequence[str] = ()
    baselines: Mapping[str, str] = field(default_factory=dict)
    prior: float = DEFAULT_PRIOR
    priors: Mapping[str, float] = field(default_factory=dict)
    force: Sequence[str] = ()
    stepwise: Stepwise = "backward"
    budget: int = DEFAULT_BUDGET

    def __post_init__(self) -> None:
        super().__post_init__()
        for option, value in [
            ("prior", self.prior),
            *(("priors", p) for p in self.priors.values()),
        ]:
            checks.number(option, -1 if value is None else value, 0, 1)
        checks.one_of("stepwise", str(self.stepwise), get_args(Stepwise))
        checks.whole_number("budget", self.budget or 0, 1)
