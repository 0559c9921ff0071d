"""The neutral loopless beam of width 1, whose levels share one queue of links."""

from typing import Any

from engine.search.chordal import Link, LinkQueue
from engine.search.levels import Point
from engine.search.neutral_scoring import LooplessScorer
from engine.search.plan import Plan
from engine.search.ranking import TIE, first_few
from engine.search.screening import Chosen, Screening

_ROUNDING = 1e-6  # of a link's loss in the queue


class LinkScreening(Screening[Any, LooplessScorer]):
    """Chooses as `StructureScreening` does. The queue must be at the one parent."""

    def __init__(self, queue: LinkQueue, **fields: Any) -> None:
        super().__init__(**fields)
        self._queue = queue

    @staticmethod
    def suits(plan: Plan) -> bool:
        is_of_links = plan.models == "loopless" and not plan.system.directed
        by_criterion = plan.sort_by in ("bic", "aic") and plan.prefer_larger
        is_greedy = plan.up and plan.width == 1
        return is_of_links and not plan.family.state_based and by_criterion and is_greedy

    def best(self) -> list[Chosen]:
        queue, ((fitted, df, _),) = self._queue, self.parents
        self.candidates, parent = len(queue.open), Point(fitted.model, fitted.entropy, df)
        points = {link: queue.stepped(parent, link) for link in queue.best(TIE + _ROUNDING)}
        if not points:
            return []

        def name(link: Link) -> str:
            return self.plan.family.name(points[link].model)

        (link,) = first_few(points, 1, lambda x: self._merit(*points[x][1:]), TIE, name)
        model, entropy, df = points[link]
        self.scale.check_df(df)
        queue.add(link)
        return [Chosen(self.scorer.keep([model], [entropy])[0], df, [0])]
