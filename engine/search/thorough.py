"""What a thorough search does after its beam: it climbs, drops, swaps and jumps."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, combinations

from engine.lattice.lattices import StructureLattice
from engine.lattice.sets import maximal, singles, union
from engine.lattice.system import Structure
from engine.search.beam import Beam
from engine.search.chordal import LinkQueue
from engine.search.exhaustive import all_models
from engine.search.jumps import Jumps
from engine.search.levels import Covered, Level, Point
from engine.search.neutral_scoring import LooplessScorer, NeutralScorer
from engine.search.ranking import TIE, tiers
from engine.search.screening import Chosen
from engine.search.structure_screening import StructureScreening

MOST_ENUMERATED = 200
COSTLY = 0.02  # of a scorer's work, past which a directed search takes the cheapest way up
WORTH_LISTING = 0.2  # of that work, past which a beam that no longer gains stops early
_MOST_ROWS_ENUMERATED = 20_000_000  # over all those models
_SWAPS = 6  # drops, the least harmful, after each of which the best step up is tried
_MOST_SWAPPED, _MOST_SWAPPED_IN_LOOPS = 60, 10  # variables of a neutral system
_HOPES = 12
_STEPS_OF_DESCENT = 6
_STEPS_ALL_LISTED, _GROWTH = 12, 1.25  # of the path; later it is listed ever more sparsely


class Climb:
    """Improves on the best model of a beam of variable-based models, which adopts what it finds."""

    def __init__(self, beam: Beam) -> None:
        assert isinstance(beam.lattice, StructureLattice), "state-based searches don't climb"
        self._beam, self._plan, self._scorer = beam, beam.plan, beam.scorer
        self._lattice, self._hopes = beam.lattice, list[tuple[bool, int]]()
        self._family, self._system = beam.plan.family, beam.plan.system
        self.best = Point(beam.best.model, beam.best.entropy, beam.best.df)
        self.covered = Covered(len(beam.levels), settled=False)
        self.tried = self._steps = self._steps_listed = self._tried_listed = 0
        self._left_out = False  # any neighbour, for want of allowance

    def run(self) -> Iterator[tuple[str, float]]:
        """Go on until nothing is better. Yields what it is doing, and the share of that done."""
        if not self._enumerated():
            jumps = Jumps(self._scorer.margins, self._beam.scale.penalty(self._plan.sort_by))
            for share in jumps.scan() if self._system.directed else ():
                yield "Scanning pairs and triples", share
            self.covered = self.covered._replace(pairs=jumps.pairs, triples=jumps.triples)
            for point in self._path(jumps.parts):
                self._move_to(point)
                yield "Improving the best model", min(1.0, self._scorer.work / self._plan.effort)
        self._list()

    def _enumerated(self) -> bool:
        plan, size = self._plan, self._family.class_size(self._plan.models)
        rows = self._scorer.margins.rows
        if not size or size > MOST_ENUMERATED or size * rows > _MOST_ROWS_ENUMERATED:
            return False
        every = all_models(plan, self._lattice, size) or []
        better = self._best_of(self._scored(every))
        self.covered = self.covered._replace(settled=True, enumerated=self.tried)
        # The beam had tried some of them.
        self.tried = max(0, self.tried - 1 - sum(level.new_models for level in self._beam.levels))
        if better:
            self._move_to(better)
        return True

    def _path(self, parts: list[int]) -> Iterator[Point]:
        """Ever better models. Each is the `best` by the time that the next is looked for."""
        scorer, models = self._scorer, self._plan.models
        if isinstance(scorer, NeutralScorer) and models == "loopless":
            yield from self._linked(scorer)
        elif isinstance(scorer, NeutralScorer) and models == "all":
            yield from self._loopless_start(scorer)
        elif scorer.work > COSTLY and (jump := self._early_jump(parts)):
            yield jump  # first, or steps that are hardly better might use up the effort
        while better := self._neighbour(parts):
            yield better
            if scorer.work > self._plan.effort:
                return
        self.covered = self.covered._replace(settled=not self._left_out)

    def _early_jump(self, parts: list[int]) -> Point | None:
        """The best jump, less whatever of it doesn't pay.

        While steps up still help, a jump can win by its main effects alone, and the allowance
        may be spent before any step down has undone its interaction.
        """
        if not (jump := self._best_of(self._scored(self._jumped(parts, [])))):
            return None
        untouched = tuple(part for part in jump.model if part in self.best.model)
        return self._best_of([jump, *self._descent(jump, untouched)])

    def _linked(self, scorer: NeutralScorer) -> Iterator[Point]:
        """Add links from the queue, and drop any that later ones have made needless."""
        queue, steps = self._queue(scorer), -1
        while steps < self._steps:
            tried = queue.tried
            yield from (point for point in queue.steps(self.best) if self._best_of([point]))
            self.tried, steps = self.tried + queue.tried - tried, self._steps
            while better := self._best_of(self._below(1)):
                yield better

    def _loopless_start(self, scorer: NeutralScorer) -> Iterator[Point]:
        """The best loopless model is quick to find, and spares most steps among loops."""
        start = self._beam.start
        if not self._family.has_loops(start.model):
            queue = self._queue(scorer)
            points = list(queue.steps(Point(start.model, start.entropy, start.df)))
            self.tried += queue.tried
            yield from (point for point in points if self._best_of([point]))

    def _queue(self, scorer: NeutralScorer) -> LinkQueue:
        own = scorer if isinstance(scorer, LooplessScorer) else LooplessScorer(scorer.fitter)
        return LinkQueue(own, self._beam.scale, self._plan.sort_by)

    def _neighbour(self, parts: list[int]) -> Point | None:
        """A better model: by the first of a step, a swap or a jump that gives one."""
        models, count = self._plan.models, len(self._system.variables)
        if self._system.directed:
            if self._scorer.work > COSTLY and (step := self._best_step_up()):
                return step
            below = self._below(_SWAPS)
            return (
                self._best_of([*below, *self._above()])
                or self._best_of(self._scored(self._jumped(parts, below)))
                or self._best_of(self._steps_from(below, up=True))
                or self._best_of(self._descent(below[0]) if below and models == "all" else [])
            )
        if models == "loopless" and count > _MOST_SWAPPED:
            return None  # the queue has tried every step
        if models == "all" and count > _MOST_SWAPPED_IN_LOOPS:
            return self._hoped_for() or self._best_step_of_many()
        below = self._below(_SWAPS)
        return (
            self._best_of(below)
            or self._best_step_up()
            or self._best_of(self._steps_from(below, up=True))
            or self._rearranged(below)
        )

    def _best_step_up(self) -> Point | None:
        return self._best_of(self._above())

    def _above(self) -> list[Point]:
        """The best step up, unless the beam has been past this model and found none better."""
        is_passed = not self._steps and self._beam.best not in self._beam.kept
        return [] if is_passed else self._steps_from([self.best], up=True)

    def _rearranged(self, below: list[Point]) -> Point | None:
        """For a small loopless model: a jump to a clique, or a chord swapped for another."""
        if self._plan.models != "loopless" or len(self._system.variables) > _MOST_SWAPPED_IN_LOOPS:
            return None
        if better := self._best_of(self._scored(self._with_cliques(below))):
            return better
        above = self._steps_from([self.best], up=True, width=_SWAPS, only_better=False)
        return self._best_of(self._scored(self._steps_down(above)))

    def _steps_down(self, points: list[Point]) -> Iterator[Structure]:
        for point in points:
            yield from self._lattice.adjacent(point.model, up=False)

    def _with_cliques(self, below: list[Point]) -> Iterator[Structure]:
        """Models with three or four variables joined, whose pairs may show nothing."""
        variables = singles(self._system.free)
        for base in (self.best.model, self._plan.start, *(point.model for point in below[:1])):
            for clique in chain(combinations(variables, 3), combinations(variables, 4)):
                if not self._family.has_loops(model := maximal([*base, union(clique)])):
                    yield model

    def _best_step_of_many(self) -> Point | None:
        """The best step down, or else up. The other steps that would improve are noted.

        Each step changes its whole loop, so that all the others would have to be fitted again.
        """
        model = self.best.model
        for up in (False, True):
            found = self._steps_from([self.best], up, _HOPES) if up else self._below(_HOPES)
            if better := [point for point in self._ranked(found) if self._best_of([point])]:
                changes = ({*x.model} - {*model} if up else {*model} - {*x.model} for x in better)
                self._hopes = [(up, max(parts)) for parts in changes][:0:-1]
                return better[0]
        return None

    def _hoped_for(self) -> Point | None:
        """The first of the steps noted that still improves the model."""
        while self._hopes:
            up, term = self._hopes.pop()
            if up or term in self.best.model:
                stepped = self._lattice.going[up].apply(self.best.model, term)
                if better := self._best_of(self._scored([maximal(stepped)])):
                    return better
        return None

    def _below(self, count: int) -> list[Point]:
        """The best models below: a step down, or less a whole component or predictor."""
        model, adjusted = self.best.model, self._family.adjusted
        if not self._system.directed and self._plan.start == self._family.least:
            return self._steps_from([self.best], up=False, width=count)
        models = list(self._lattice.adjacent(model, up=False))
        if self._system.directed and self._plan.models != "loopless":
            models += [maximal([0, *(x for x in model if x != part)]) for part in model]
            models += [maximal(x & ~variable for x in model) for variable in singles(union(model))]
        return self._ranked(self._scored(map(adjusted, models)))[:count]

    def _descent(self, point: Point, spared: Structure = ()) -> Iterator[Point]:
        """A few more steps down. The terms within a joint effect can go only after it has."""
        points = [point]
        for _ in range(_STEPS_OF_DESCENT):
            adjacent = self._lattice.adjacent(points[0].model, up=False)
            lower = (model for model in adjacent if {*spared} <= {*model})
            if not (points := self._ranked(self._scored(lower))):
                return
            yield points[0]

    def _jumped(self, parts: list[int], below: list[Point]) -> Iterator[Structure]:
        """Each part added to the best model, to the start, and to the best model below.

        So is the union of any two of the best model's components that overlap.
        """
        parts = [*parts, *(a | b for a, b in combinations(self.best.model, 2) if a & b)]
        bases = [self.best.model, self._plan.start, *(point.model for point in below[:1])]
        for base in bases:
            for part in parts:
                if self._plan.models == "all":
                    yield maximal([*base, part])
                else:  # parts that meet must merge, and in a loopless model all must
                    meeting = [x for x in base if x & part or self._plan.models == "loopless"]
                    yield maximal([*base, union([part, *meeting])])

    def _steps_from(
        self, points: list[Point], up: bool, width: int = 1, only_better: bool = True
    ) -> list[Point]:
        """The best of their neighbours in one direction."""
        if not points:
            return []
        fits = self._scorer.keep([x.model for x in points], [x.entropy for x in points])
        screening = StructureScreening(
            plan=replace(self._plan, up=up, width=width + (len(points) > 1)),
            lattice=self._lattice,
            scorer=self._scorer,
            scale=self._beam.scale,
            parents=[Chosen(fit, x.df, []) for fit, x in zip(fits, points, strict=True)],
            earlier=[],
            level=len(self._beam.levels) + 1,
            announce=lambda done, total: None,
            floor=float(self._beam.merit(self.best)) - TIE if up and only_better else -math.inf,
            allowance=self._plan.effort,
        )
        found = screening.best()
        self._left_out |= screening.cut_short
        self.tried += screening.candidates
        return [Point(each.fitted.model, each.fitted.entropy, each.df) for each in found]

    def _scored(self, models: Iterable[Structure]) -> list[Point]:
        """Those of the models that hold the start, and could be better by the top's entropy."""
        family, scale = self._family, self._beam.scale
        distinct = [x for x in dict.fromkeys(models) if family.contains(x, self._plan.start)]
        self.tried += len(distinct)
        hopes = (Point(x, scale.top_entropy, family.df(x)) for x in distinct)
        wanted = [x for x in hopes if x.df < self.best.df or self._best_of([x])]
        entropies = self._scorer.entropies([x.model for x in wanted]) if wanted else []
        return [x._replace(entropy=h) for x, h in zip(wanted, entropies, strict=True)]

    def _ranked(self, points: Iterable[Point]) -> list[Point]:
        simplest = sorted(points, key=lambda point: (point.df, point.model))
        return list(chain.from_iterable(tiers(simplest, self._beam.merit, TIE)))

    def _best_of(self, points: Iterable[Point]) -> Point | None:
        """The best of these, if it is better than any so far."""
        needed = self._beam.merit(self.best)
        better = [point for point in points if self._beam.merit(point) - needed > 10 * TIE]
        return self._ranked(better)[0] if better else None

    def _move_to(self, point: Point) -> None:
        self.best, self._steps = point, self._steps + 1
        if self._steps <= _STEPS_ALL_LISTED or self._steps >= _GROWTH * self._steps_listed:
            self._list()

    def _list(self) -> None:
        """Have the beam adopt the best model, or else just count the models tried since it did."""
        beam, tried = self._beam, self.tried - self._tried_listed
        if steps := self._steps - self._steps_listed:
            beam.adopt(self.best, tried, steps)
        elif tried:
            beam.levels.append(Level(tried, ()))
        self._steps_listed, self._tried_listed = self._steps, self.tried
