"""The beam search: from level to level, keep the best neighbours and link them to their parents."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from engine.lattice.lattices import Lattice
from engine.loglinear.chi_square import log_tail
from engine.search.chordal import LinkQueue
from engine.search.levels import Kept, Level, Point
from engine.search.link_screening import LinkScreening
from engine.search.measures import Scale
from engine.search.neutral_scoring import LooplessScorer
from engine.search.plan import Plan
from engine.search.ranking import TIE, Score, tiers
from engine.search.scoring import Fitted, Scorer
from engine.search.screening import Announce, Chosen, Observer, Screening
from engine.search.states.screening import StateScreening
from engine.search.structure_screening import StructureScreening


class Beam:
    """Its caller advances it a level at a time, and decides when to stop."""

    def __init__(
        self,
        plan: Plan,
        lattice: Lattice[Any],
        scorer: Scorer[Any, Any],
        observer: Observer | None = None,
    ) -> None:
        self.plan, self.lattice, self.scorer, self._observer = plan, lattice, scorer, observer
        family = plan.family
        ends = list(dict.fromkeys([family.bottom, plan.start, plan.reference]))
        fitted = dict(zip(ends, scorer.fit(ends), strict=True))
        self.scale = Scale(
            sample_size=scorer.margins.total,
            bottom_entropy=fitted[family.bottom].entropy,
            bottom_df=family.df(family.bottom),
            top_entropy=scorer.top_entropy(),
            reference_entropy=fitted[plan.reference].entropy,
            reference_df=family.df(plan.reference),
        )
        start, df = fitted[plan.start], family.df(plan.start)
        self.scale.check_df(df)
        self.start = Kept(plan.start, 0, start.entropy, df, start.hits, None, 0.0, True)
        self.kept = [self.start]
        self.levels: list[Level] = []
        self.parents = [Chosen(start, df, [])]
        self._earlier, self._adopted = [plan.start], False
        self._screening: Callable[..., Screening[Any, Any]] = (
            StateScreening if family.state_based else StructureScreening
        )
        self._queue: LinkQueue | None = None
        if LinkScreening.suits(plan) and isinstance(scorer, LooplessScorer) and not observer:
            self._queue = queue = LinkQueue(scorer, self.scale, plan.sort_by)
            queue.start_at(plan.start)
            self._screening = partial(LinkScreening, queue)

    def advance(self, announce: Announce) -> None:
        """Replace the models kept by the best of their neighbours."""
        screening = self._screening(
            plan=self.plan,
            lattice=self.lattice,
            scorer=self.scorer,
            scale=self.scale,
            parents=self.parents,
            earlier=self._earlier,
            level=len(self.levels) + 1,
            announce=announce,
            observer=self._observer,
        )
        self.add_level(screening.best(), screening.candidates)

    def add_level(self, chosen: list[Chosen], tried: int) -> None:
        self.parents = chosen
        self.kept = [
            self._linked(fitted, df, [self.kept[place] for place in parents])
            for fitted, df, parents in chosen
        ]
        self._earlier += [kept.model for kept in self.kept]
        self.levels.append(Level(tried, tuple(self.kept)))

    def refit_parents(self) -> None:
        """Get ready to advance from a level that was added, and not found here."""
        if self.kept:
            fits = self.scorer.keep([x.model for x in self.kept], [x.entropy for x in self.kept])
            self.parents = [
                x._replace(fitted=fit) for x, fit in zip(self.parents, fits, strict=True)
            ]
            if self._queue:
                self._queue.start_at(self.kept[0].model)

    def adopt(self, point: Point, tried: int, steps: int) -> None:
        """Keep a model that so many steps of another strategy found, as a level of its own.

        Its progenitor is the latest model kept that lies below it.
        """
        family, (fitted,) = self.plan.family, self.scorer.keep([point.model], [point.entropy])
        earlier = self.every[::-1]
        latest = earlier[0].level if self._adopted else self.best.level
        below = (x for x in earlier if x.df < point.df and family.contains(point.model, x.model))
        linked = self._linked(fitted, point.df, [next(below, self.start)])
        self.kept, self._adopted = [replace(linked, level=latest + steps)], True
        self.levels.append(Level(tried, tuple(self.kept)))

    @property
    def every(self) -> list[Kept]:
        """All the models kept, level by level."""
        return [self.start, *(kept for level in self.levels for kept in level.kept)]

    @property
    def best(self) -> Kept:
        """The first model kept that has the best value of the plan's measure."""
        return next(tiers(self.every, self.merit, TIE))[0]

    def merit(self, scored: Kept | Point) -> Score:
        return self.scale.exactly(self.plan.sort_by, scored.entropy, scored.df)

    def _linked(self, fitted: Fitted[Any], df: int, parents: list[Kept]) -> Kept:
        """Give a model its progenitor, and its asterisk if a justified step leads from one."""
        log_p = {
            parent: log_tail(
                abs(self.scale.statistic(parent.entropy - fitted.entropy)), abs(parent.df - df)
            )
            for parent in parents
        }
        threshold, up = math.log(self.plan.alpha_threshold), self.plan.up
        earning = [p for p in parents if p.asterisk and (log_p[p] < threshold) == up]
        ranked = tiers(earning or parents, lambda p: -log_p[p] if up else log_p[p], TIE)
        progenitor = next(ranked)[0]
        return Kept(
            model=fitted.model,
            level=progenitor.level + 1,
            entropy=fitted.entropy,
            df=df,
            hits=fitted.hits,
            progenitor=progenitor,
            step_p=math.exp(log_p[progenitor]),
            asterisk=bool(earning),
        )
