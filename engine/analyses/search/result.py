"""What a search found: the models kept, with their measures, in the report's order."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from engine.analyses import follow_ups
from engine.analyses.description import Entropies, unconverged_notice
from engine.analyses.follow_ups import FollowUp, FollowUps, Standing
from engine.analyses.results import LearnedResult
from engine.analyses.search.options import (
    FURTHER_COLUMNS,
    MOST_EFFORT,
    BeamOptions,
    SearchOptions,
    StateOptions,
)
from engine.analyses.search.plan import SearchPlan
from engine.data.dataset import Dataset
from engine.errors import OptionError
from engine.lattice.sets import members, union
from engine.lattice.states.model import free_components
from engine.options import one_of
from engine.report.prose import short_formula
from engine.runtime import limits
from engine.search.levels import Covered, Kept, Level
from engine.search.measures import Scale, share
from engine.search.ranking import TIE, Score, tiers, tolerance

if TYPE_CHECKING:
    from engine.analyses.search.further import Measure
    from engine.inference.claims import Claims, Tester
    from engine.loglinear.margins import Margins
    from engine.prediction.predictor import Predictor

CRITERIA = ("bic", "aic", "information", "test")


@dataclass(frozen=True)
class ModelRow:
    """A row of the search table; docs/search.md defines each measure.

    A measure is None where it doesn't apply: those of prediction in a neutral system, those of
    the test without test rows, those that need a sample size for function values, and p-values
    under a design.
    """

    id: int
    name: str
    level: int
    h: float
    ddf: int
    dlr: float | None
    alpha: float | None
    information: float
    pct_dh: float | None
    aic: float | None
    bic: float | None
    inc_alpha: float | None
    progenitor: int | None
    asterisk: bool | None
    pct_correct: float | None
    pct_cover: float | None
    pct_correct_test: float | None
    pct_miss: float | None


@dataclass(frozen=True, eq=False)
class SearchResult(LearnedResult):
    """The models that a search kept at each level. `data` is the view that was searched.

    A thorough search that has ended says what it `covered`. `resampled` has the model that each
    resample of a bootstrap chose.
    """

    data: Dataset
    options: SearchOptions
    plan: SearchPlan
    entropies: Entropies
    scale: Scale
    start: Kept
    levels: tuple[Level, ...]
    unconverged: frozenset[Any]
    complete: bool
    margins: "Margins"
    covered: Covered | None
    resampled: tuple[Any, ...] = ()

    @property
    def by_level(self) -> list[tuple[Kept, ...]]:
        return [(self.start,), *(level.kept for level in self.levels)]

    @cached_property
    def table(self) -> dict[Kept, ModelRow]:
        """Each kept model's row, in the report's order."""
        step = -1 if self.plan.up else 1
        tie_order = [kept for level in self.by_level[::step] for kept in level]
        measure = self.plan.report_sort
        sign = 1 if self.options.report_order == "descending" else -1
        ranked = tiers(
            tie_order, lambda kept: sign * self._score(measure, kept), tolerance(measure)
        )
        ordered = [kept for tied in ranked for kept in tied]
        ids = {kept: n for n, kept in enumerate(ordered[::step], 1)}
        return {kept: self._row(kept, ids) for kept in ordered}

    @property
    def models_tried(self) -> int:
        """The number of models considered, the start included."""
        return 1 + sum(level.new_models for level in self.levels)

    @property
    def was_cut_short(self) -> bool:
        """Whether it ended, going up, while its best model by dBIC might still have improved."""
        plan = self.plan
        if not self.complete or not self.covered:
            if not plan.up or self.data.function_values or plan.models == "chain":
                return not self.complete
            best = self.simplest_best("bic")
            return not self.complete or (
                0 < best.level == plan.levels and best.model != plan.family.top
            )
        return not self.covered.settled

    @property
    def criteria(self) -> list[str]:
        """The criteria by which this search has a best model."""
        counts = not self.data.function_values
        tested = self.data.dv is not None and self.data.test is not None
        usable = (counts, counts, self._has_p_values and self.plan.up, tested)
        return [criterion for criterion, use in zip(CRITERIA, usable, strict=True) if use]

    def best(self, criterion: str) -> list[Kept]:
        """The models that tie for best, in the table's order."""
        one_of("criterion", criterion, CRITERIA)
        if criterion not in self.criteria:
            raise OptionError(
                f"This search has no best model by {criterion}. "
                f"It has one by: {', '.join(self.criteria) or 'none, having no sample size'}.",
                option="criterion",
            )
        eligible = [kept for kept in self.table if kept.asterisk or criterion != "information"]
        return next(
            tiers(eligible, lambda kept: self._score(criterion, kept), tolerance(criterion))
        )

    @property
    def chosen(self) -> Kept:
        """The model to predict with and to export."""
        return self.simplest_best("aic" if self.plan.sort_by == "aic" else "bic")

    def simplest_best(self, criterion: str) -> Kept:
        """Of the best models, that with the fewest DF, and then the fewest variables named."""

        def size(kept: Kept) -> tuple[int, int]:
            free = free_components(self.plan.family.components(kept.model))
            return kept.df, sum(each.variables.bit_count() for each in free)

        return min(self.best(criterion), key=size)

    @property
    def notices(self) -> list[str]:
        notices = [*self.data.notices, *self.plan.notices]
        if self.unconverged:
            notices.append(unconverged_notice(sorted(map(self.plan.family.name, self.unconverged))))
        return notices

    @cached_property
    def claims(self) -> "Claims":
        """What may be claimed of the best model by dBIC, if that is better than the bottom.

        A search in progress claims nothing, since the tests can take longer than a level.
        """
        from engine.inference.claims import Claims

        if self.data.function_values or not self.complete or not self.beats_bottom:
            return Claims()
        return self.claims_of(self.simplest_best("bic"))

    def claims_of(self, kept: Kept) -> "Claims":
        from engine.inference.claims import claims_of_search

        tester = self.tester_of(kept)
        return claims_of_search(tester, self.plan.family, kept.model, self._adjusted_for)

    def tester_of(self, kept: Kept) -> "Tester":
        from engine.inference.incomplete import IncompleteTester
        from engine.inference.nested import ROUGH
        from engine.inference.samples import Samples
        from engine.inference.term_tests import TermTester
        from engine.loglinear.incomplete import IncompleteFitter
        from engine.search.incomplete import Incomplete

        family = self.plan.family
        samples = Samples(self.study, self.margins, family.components(kept.model))
        if isinstance(family, Incomplete):
            return IncompleteTester(samples, IncompleteFitter(family.possible, self.margins, ROUGH))
        return TermTester(samples, ROUGH)

    @property
    def beats_bottom(self) -> bool:
        """Whether the best model by dBIC has terms, and a dBIC no worse than the bottom's."""
        scale, best = self.scale, self.simplest_best("bic")
        bottom = scale.criterion("bic", scale.bottom_entropy, scale.bottom_df)
        worse = bottom - scale.criterion("bic", best.entropy, best.df) > TIE
        is_adjusted = self._adjusted_for != self.plan.family.bottom  # which may itself be worse
        return best.model != self.plan.family.bottom and (is_adjusted or not worse)

    @property
    def survivors(self) -> list[str]:
        """The predictors in any model kept."""
        components = (x for kept in self.table for x in self.plan.family.components(kept.model))
        used = union(each.variables for each in free_components(frozenset(components)))
        system = self.plan.system
        return [self.study.variables[at] for at in members(used & system.free & ~system.adjusted)]

    @property
    def _has_p_values(self) -> bool:
        """Whether the table has them. They would ignore a design."""
        return not self.data.function_values and not self.study.has_design

    @property
    def _adjusted_for(self) -> Any:
        """The model that the search took for granted. Going down it takes none."""
        return self.plan.start if self.plan.up else self.plan.family.least

    def further_measures(self) -> list["Measure"]:
        from engine.analyses.search.further import further_measures

        return further_measures(
            self.study, self.plan, self.scale, self.margins, self.options.columns
        )

    def learned_by(self) -> tuple[str, SearchOptions]:
        return "sb-search" if self.plan.family.state_based else "search", replace(
            self.options, bootstrap=0
        )

    def predictor(self) -> "Predictor":
        from engine.prediction.joint import JointOutcomes
        from engine.prediction.log_linear import LogLinear

        kind = JointOutcomes if self.data.outcomes else LogLinear
        return kind.fitted(self.data, self.plan.family, self.chosen.model)

    def r_files(self) -> dict[str, bytes]:
        from engine.analyses.search.r_script import of_search

        further = {column.key: measure(self.chosen) for column, measure in self.further_measures()}
        known = {key: value for key, value in further.items() if value is not None}
        return of_search(self.study, self.plan, self.scale, self.chosen, known)

    def follow_ups(self) -> FollowUps:
        family = self.plan.family
        examiner = "sb-fit" if family.state_based else "fit"
        if self.data.function_values:
            return FollowUps(self._with_loops() if self._has_few_predictors else [], examiner)
        carried = {"impossible": self.options.impossible} if self.options.impossible else {}
        exported: dict[str, Any] = {
            "models": [self.table[self.simplest_best("bic")].name],
            **carried,
        }
        exported = {"analysis": examiner, "options": exported}
        if set(self.options.columns) & set(FURTHER_COLUMNS):  # which only a search has
            exported = self.procedure()
        steps = [self._going_on()] if self.was_cut_short and self.plan.up else []
        steps += [*self._further_analyses(), follow_ups.export_to_r(exported)]
        steps += follow_ups.conversion(self.study)
        return FollowUps(
            steps,
            examiner,
            searched_from=family.name(self._adjusted_for),
            carried=carried,
            best=self._standing,
        )

    @property
    def _standing(self) -> Standing:
        family, scale, best = self.plan.family, self.scale, self.simplest_best("bic")
        names = family.name(best.model), short_formula(family, best.model)
        lr, df = scale.statistic(scale.bottom_entropy - best.entropy), best.df - scale.bottom_df
        return Standing.of(self.data, *names, lr, df, scale.bottom_entropy)

    def _further_analyses(self) -> Iterator[FollowUp]:
        directed, is_plain = (
            self.data.dv is not None,
            not (self.data.outcomes or self.options.impossible),
        )
        widened = bool(self._with_loops()) and self.plan.up
        if directed:
            yield follow_ups.cross_validate(self.procedure())
            yield from self._survivors() if widened and not self._has_few_predictors else ()
        if is_plain:
            yield self._average(widened)
        if self._has_few_predictors and not self.data.outcomes:
            yield from self._with_loops()
        if is_plain and not self.plan.family.state_based:
            yield follow_ups.particular_states(directed)

    @property
    def _has_few_predictors(self) -> bool:
        return self.plan.system.free.bit_count() <= follow_ups.MANY_PREDICTORS

    def _with_loops(self) -> list[FollowUp]:
        is_loopless = self.plan.models == "loopless" and not self.plan.family.state_based
        return [follow_ups.allow_loops("search")] if is_loopless else []

    def _going_on(self) -> FollowUp:
        """The same search with no limit of its own, or with more effort, or with more levels."""
        more: dict[str, Any] = {"levels": None, "width": None, "beam": False}
        ran_out = self.plan.family.state_based and len(self.levels) >= limits.LEVELS_UNASKED
        if self.plan.thorough and ran_out:
            more = {"levels": 2 * len(self.levels)}
        elif self.plan.thorough:
            more = {"effort": min(MOST_EFFORT, 10 * self.plan.effort)} if self.complete else {}
        elif self.data.settings.levels is not None or self.plan.sort_by not in ("bic", "aic"):
            more = {"levels": 3 * self.plan.levels}
        reason = "A better model may lie beyond where it stopped."
        return FollowUp("change", "Go on", reason, self.learned_by()[0], more)

    def _average(self, widened: bool) -> FollowUp:
        """The step to model averaging. Loopless models understate inclusion, so are `widened`."""
        steering = {*BeamOptions.fields(), *StateOptions.fields(), "inverse_notation"}
        options = {x: value for x, value in self.options.as_dict().items() if x in steering}
        options["models"] = "all" if widened else self.plan.models
        options["state_based"] = self.plan.family.state_based
        label, reason = "Average the models", "See how sure each variable is."
        return FollowUp("run", label, reason, "average", options, "average/search")

    def _survivors(self) -> list[FollowUp]:
        """A search of all models of the predictors in any model kept, if those are not all."""
        recipe, names, kept = self.study.recipe, self.study.variables, self.survivors
        dropped = [
            name for name in names if name not in (*kept, recipe.dv, *self.study.adjusted_for)
        ]
        if not kept or not dropped:
            return []
        changes = {
            "dv": recipe.dv,
            "iv": [*recipe.adjust, *kept],
            "screened_out": [*recipe.screened_out, *dropped],
            "screened_by": {x: getattr(self.options, x) for x in BeamOptions.fields()},
        }
        label = "Search all models of the survivors"
        reason = f"Keep the {len(kept)} predictors in these models, and allow loops."
        return [
            FollowUp("fill in", label, reason, "search", {"models": "all"}, "survivors", changes)
        ]

    def _score(self, measure: str, kept: Kept) -> Score:
        if measure == "level":
            return kept.level
        if measure == "ddf":
            return abs(kept.df - self.scale.reference_df)
        if kept.hits and measure in ("pct-correct", "test"):
            return (kept.hits.correct_in_test or 0.0) if measure == "test" else kept.hits.correct
        return self.scale.exactly(measure, kept.entropy, kept.df)

    def _row(self, kept: Kept, ids: dict[Kept, int]) -> ModelRow:
        scale, hits, counts = self.scale, kept.hits, not self.data.function_values
        tested = self._has_p_values
        explained = max(0.0, scale.bottom_entropy - kept.entropy)
        return ModelRow(
            id=ids[kept],
            name=self.plan.family.name(kept.model, self.options.inverse_notation),
            level=kept.level,
            h=self.entropies.ivs + kept.entropy,
            ddf=abs(kept.df - scale.reference_df),
            dlr=abs(scale.gain(kept.entropy)) if counts else None,
            alpha=math.exp(scale.log_alpha(kept.entropy, kept.df)) if tested else None,
            information=scale.information(kept.entropy),
            pct_dh=100 * share(explained, self.entropies.dv) if hits else None,
            aic=float(scale.criterion("aic", kept.entropy, kept.df)) if counts else None,
            bic=float(scale.criterion("bic", kept.entropy, kept.df)) if counts else None,
            inc_alpha=kept.step_p if tested else None,
            progenitor=(ids[kept.progenitor] if kept.progenitor else 0) if counts else None,
            asterisk=kept.asterisk if tested else None,
            pct_correct=hits.correct if hits else None,
            pct_cover=hits.cover if hits else None,
            pct_correct_test=hits.correct_in_test if hits else None,
            pct_miss=hits.missed_in_test if hits else None,
        )
