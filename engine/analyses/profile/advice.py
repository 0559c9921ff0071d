"""Which analysis suits a goal, given what the check of the data found."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from engine.analyses.follow_ups import MANY_PREDICTORS
from engine.data.recipe import MOST_GROUPS_ADJUSTED_FOR
from engine.errors import shorten
from engine.report.blocks import Report
from engine.report.prose import listed
from engine.runtime import limits

_MOST_FOR_ALL_MODELS, _MOST_IF_NEUTRAL = 5000, 40  # variables, among which it takes seconds
_UNBINNED = ("", "none", "0")
_CHANCE = "Among so many, some are chance. Hold cases out to test them."
_CHOSEN = "The best of many models looks better than it is. Cross-validate it from its report."


@dataclass(frozen=True)
class Situation:
    """The facts about a table that advice depends on. `predictors` has their abbreviations.

    Those that are `coded` have numbers for their few states.
    """

    outcome: str
    outcome_abbreviation: str
    classes: int
    predictors: dict[str, str]
    binned: list[str]
    coded: list[str]
    gaps: list[str]
    group: str

    @classmethod
    def of(cls, check: Report) -> "Situation":
        columns = check.tables["columns"].records
        holder = {each["role"]: each for each in columns}
        outcome = holder.get("outcome", {})
        predictors = [each for each in columns if each["role"] in ("predictor", "adjusted for")]
        return cls(
            outcome.get("name", ""),
            outcome.get("abbreviation", ""),
            outcome.get("cardinality", 0),
            {each["name"]: each["abbreviation"] for each in predictors},
            [each["name"] for each in predictors if each["bins"] not in _UNBINNED],
            [x["name"] for x in predictors if x["numeric"] and x["bins"] in _UNBINNED],
            [each["name"] for each in predictors if each["pct_missing"]],
            holder.get("group", {}).get("name", ""),
        )

    @property
    def many(self) -> bool:
        return len(self.predictors) > MANY_PREDICTORS

    @property
    def counted(self) -> str:
        noun = "predictor" if self.outcome else "variable"
        return f"{len(self.predictors):,} {noun}{'s' if len(self.predictors) > 1 else ''}"


@dataclass(frozen=True)
class Suggestion:
    """An analysis to run, and why. If it `uses_group`, that column is a variable.

    Rules keeps the rows that have no outcome, unless it is told that it `needs_outcome`.
    """

    title: str
    analysis: str
    options: dict[str, Any]
    reason: str
    watch: list[str] = field(default_factory=list)
    to_fill_in: str = ""
    uses_group: bool = False
    needs_outcome: bool = False


class Goal(NamedTuple):
    """A researcher's question. `outcome` is True if it needs one, and None if it may have one."""

    question: str
    outcome: bool | None
    suggest: Callable[[Situation], list[Suggestion]]


def advise(goal: str, situation: Situation) -> list[Suggestion]:
    """The recommended analysis, and then its alternatives."""
    suggestions = GOALS[goal].suggest(situation)
    return [replace(x, watch=[*x.watch, *_caveats(x, situation)]) for x in suggestions]


def _caveats(suggestion: Suggestion, situation: Situation) -> list[str]:
    warnings = []
    if situation.binned and suggestion.analysis not in ("logistic", "smooth", "oda", "cta"):
        names = _named(situation.binned)
        warnings.append(
            f"Numbers are cut into bins, and other cuts may give another result: {names}."
        )
    if situation.gaps and suggestion.analysis not in ("smooth", "oda", "cta", "rules"):
        warnings.append(
            f"Some values are missing: {_named(situation.gaps)}. By default a table's are imputed, "
            "which assumes that why they are missing shows in the other columns."
        )
    if situation.group and not suggestion.uses_group:
        group = shorten(situation.group)
        if suggestion.analysis in ("oda", "cta", "rules"):
            warnings.append(f"Its tests can't allow for {group}, so it gives no p-values.")
        elif suggestion.analysis == "validate":
            warnings.append(f"Cross-validation makes its folds by {group}.")
        else:
            warnings.append(
                f"Every model adjusts for {group}, or if it has over {MOST_GROUPS_ADJUSTED_FOR} "
                "values takes them as clusters."
            )
    return warnings


def _named(names: list[str]) -> str:
    return listed(list(map(shorten, names)))


def _loopless(situation: Situation) -> Suggestion:
    return Suggestion(
        "Loopless search",
        "search",
        {"models": "loopless"},
        f"It is quick however many predictors there are, and picks out of your {situation.counted} "
        "those that matter.",
        ["It joins them in one table, so it finds only the strongest few.", _CHOSEN],
    )


def _average(situation: Situation) -> Suggestion:
    return Suggestion(
        "Model averaging",
        "average",
        {"complete_window": situation.many},
        "It weighs all the models that nearly tie, and gives each variable and relation a "
        "probability.",
        ["Two predictors that say the same thing share their probability, so both may look weak."],
    )


def _interactions() -> Suggestion:
    return Suggestion(
        "Scan for interactions",
        "interactions",
        {},
        "It tests every pair of predictors for an effect that neither has alone.",
        ["It takes each pair by itself, and says nothing of single predictors."],
    )


def _itemsets() -> Suggestion:
    reason = "It lists sets of values that occur together more often than chance would have it."
    return Suggestion("Itemsets", "rules", {"itemsets": True}, reason, [_CHANCE])


def _fit(situation: Situation) -> Suggestion:
    shown = list(situation.predictors.values())[:MANY_PREDICTORS]
    dv = situation.outcome_abbreviation
    rest = ["IV"] if dv else ["IVI"] if situation.many else []
    model = ":".join([*rest, *(each + dv for each in shown)]) if all(shown) else ""
    return Suggestion(
        "Fit",
        "fit",
        {"models": model},
        "It gives one model's fit and its graph"
        + (", with risks and odds ratios." if dv else ", and the cells that it gets wrong."),
        ["Its p-values hold only if you chose the model before seeing these data."],
        "The model. The form starts with up to ten variables, each by itself. Join abbreviations "
        "in one component to let them interact.",
    )


def _to_predict(situation: Situation) -> list[Suggestion]:
    every = Suggestion(
        "Search of all models",
        "search",
        {"models": "all"},
        f"With {situation.counted}, it can afford every kind of model, interactions included.",
        [_CHOSEN],
    )
    if len(situation.predictors) <= _MOST_FOR_ALL_MODELS:
        return [every, _average(situation), *([_interactions()] if situation.many else [])]
    survivors = replace(
        every,
        title="Then all models of the survivors",
        reason="It tells separate effects from interactions, among the predictors that are left.",
        watch=["Validate the first search: this one's predictors were picked on the same data."],
        to_fill_in="The survivors. The loopless search's report ends with a button that sets "
        "them. This form starts with every predictor, which is slower.",
    )
    return [_loopless(situation), survivors, _interactions()]


def _to_predict_well(situation: Situation) -> list[Suggestion]:
    smoothed = Suggestion(
        "Smoothed model",
        "smooth",
        {},
        "It uses every predictor for what it is worth, with curves for numbers and any "
        "interactions, and says how well it predicts cases that it never saw.",
        ["It keeps weak effects that help to predict, so it is not the simplest account."],
    )
    simplest = _to_predict(situation)[0]
    return (
        [smoothed, simplest]
        if len(situation.predictors) <= limits.SMOOTHED_PREDICTORS
        else [simplest]
    )


def _to_find_states(situation: Situation) -> list[Suggestion]:
    many = f"It suits a few variables, and you have {situation.counted}. Search for those first."
    states = Suggestion(
        "State-based search",
        "sb-search",
        {"models": "all", "max_order": 2 if situation.many or not situation.outcome else 3},
        "It adds one combination of states at a time, so an effect that lies in a single cell "
        "costs a single parameter.",
        ([many] if situation.many else []) + ([_CHOSEN] if situation.outcome else []),
    )
    if not situation.outcome:
        return [states, _itemsets()]
    rules = Suggestion(
        "Rules with the outcome on the right",
        "rules",
        {"rhs": [situation.outcome]},
        "It lists the combinations of values that go with each state of "
        f"{shorten(situation.outcome)}.",
        ["Rules overlap, and don't add up to a model."],
        needs_outcome=True,
    )
    return [states, rules]


def _to_find_structure(situation: Situation) -> list[Suggestion]:
    search = Suggestion(
        "Neutral search",
        "search",
        {"models": "loopless" if len(situation.predictors) > _MOST_IF_NEUTRAL else "all"},
        f"With no outcome singled out, it finds which of your {situation.counted} are linked "
        "directly, and which only through others.",
        ["A link that the search leaves out is too weak to show, which is not independence."],
    )
    return [search, _itemsets()]


def _to_examine(situation: Situation) -> list[Suggestion]:
    fit = _fit(situation)
    if not situation.outcome:
        return [fit, _to_find_structure(situation)[0]]
    by_group = {"fold_method": "group"} if situation.group else {}
    validation = Suggestion(
        "Cross-validation",
        "validate",
        {"analysis": "fit", "options": {"models": [fit.options["models"]]}, **by_group},
        "It measures how well the model predicts cases that it never saw.",
        ["The result is optimistic if you chose the model on these data."],
        fit.to_fill_in,
    )
    return [fit, validation]


def _to_compare(situation: Situation) -> list[Suggestion]:
    compare = Suggestion(
        "Compare",
        "compare",
        {"models": "loopless" if situation.many else "all"},
        "It finds each sample's best model, and measures how far apart the two are.",
        ["The larger sample can support a more complex model, even of the same structure."],
        "The second sample's file, with the same columns.",
    )
    samples = situation.group or situation.outcome
    contrast = Suggestion(
        "Contrast rules",
        "rules",
        {"contrast": [samples] if samples else []},
        "If both samples are in this file, it lists the values that tell them apart.",
        [_CHANCE],
        "Under Contrast, the column that names the samples"
        + (f", if it is not {shorten(samples)}." if samples else "."),
        uses_group=True,
    )
    return [compare, contrast]


def _to_find_associations(situation: Situation) -> list[Suggestion]:
    reason = "It finds the strongest rules of the form: if these values, then that one."
    return [Suggestion("Association rules", "rules", {}, reason, [_CHANCE]), _itemsets()]


def _to_tell_apart(situation: Situation) -> list[Suggestion]:
    ranks = situation.classes == 2 and len(situation.binned) < len(situation.predictors)
    coded = situation.coded if ranks else []
    watch = ["It takes one predictor at a time, so it adjusts for no other."]
    if coded:
        watch.append(
            f"The range test ranks categories, so these numbers are taken as codes: "
            f"{_named(coded)}. Untick one on the form to get its threshold instead."
        )
    unioda = Suggestion(
        "UniODA, with the range test" if ranks else "UniODA",
        "oda",
        {"range_test": ranks} | ({"categorical": coded} if coded else {}),
        "For each predictor it finds the threshold or grouping that best tells the outcomes "
        "apart, with a p-value that holds however thin the cells are.",
        watch,
    )
    return [unioda, _fit(situation)]


def _to_grow_a_tree(situation: Situation) -> list[Suggestion]:
    tree = Suggestion(
        "Classification tree",
        "cta",
        {"growth": "greedy" if situation.many else "enumerated"},  # the latter can take minutes
        "Each split is the most accurate one and is significant, so the tree stays small.",
        ["Its accuracy on its own cases is optimistic. Cross-validate it from its report."],
    )
    if situation.classes in (0, 2):
        return [tree, _loopless(situation)]
    two = (
        f"A tree needs two classes, and {shorten(situation.outcome)} has {situation.classes:,}. "
        'Merge them under "Prepare the data first".'
    )
    return [_loopless(situation), replace(tree, to_fill_in=two)]


def _to_weigh(situation: Situation) -> list[Suggestion]:
    single = "It gives the single model that others would report, for comparison."
    doubt = ["It hides the doubt about which predictors belong."]
    few_enough = len(situation.predictors) <= limits.PREDICTORS
    if situation.classes == 2 and situation.binned and few_enough:
        logistic = Suggestion(
            "Logistic averaging",
            "logistic",
            {},
            "With two classes, numbers need no bins. It averages the regressions on every subset "
            "of the predictors.",
            ["It takes each number's effect as a straight line, and finds no interactions."],
        )
        stepwise = Suggestion("Stepwise AIC", "logistic", {"stepwise": "both"}, single, doubt)
        return [logistic, _average(situation), stepwise]
    greedy = {"models": "all", "sort_by": "aic", "width": 1}
    doubt.append("The report opens with the best model by dBIC. Read on to that by dAIC.")
    return [_average(situation), Suggestion("Stepwise AIC", "search", greedy, single, doubt)]


GOALS = {
    "predict": Goal("What predicts an outcome?", True, _to_predict),
    "forecast": Goal("Predict new cases as well as possible", True, _to_predict_well),
    "states": Goal("Which particular states matter?", None, _to_find_states),
    "structure": Goal("How do the variables hang together?", False, _to_find_structure),
    "examine": Goal("How good is a model that I have in mind?", None, _to_examine),
    "compare": Goal("Do two samples share a structure?", None, _to_compare),
    "together": Goal("What occurs together, as in baskets?", False, _to_find_associations),
    "differ": Goal(
        "Which categories differ, or where is the best threshold?", True, _to_tell_apart
    ),
    "tree": Goal("Can I have a readable decision tree?", True, _to_grow_a_tree),
    "sure": Goal("How sure is each predictor?", True, _to_weigh),
}
