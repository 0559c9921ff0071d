"""The form of Validate: what to learn in each fold, and how to make the folds."""

from collections.abc import Mapping
from typing import Any, ClassVar

from engine.analyses.learners import LEARNERS
from engine.analyses.search.options import StateOptions
from engine.analyses.validate.options import (
    FoldOptions,
    ValidateChoices,
    flattened,
    learner_of,
    nested,
)
from engine.options import Options
from occamweb.forms.averaging import COLUMNS, PRIORS, STATES, WINDOW
from occamweb.forms.dataset import DatasetForm
from occamweb.forms.layout import IN_SIGHT, Fieldset
from occamweb.forms.search import STEERING

_TREE = ("growth", "min_leaf", "max_depth", "prune", "stable")


class ValidateForm(DatasetForm):
    analysis = "validate"
    menu_name = "Validate"
    menu_hint = "Test on unseen cases."
    help_page = "validation"
    verb = "Validate"
    introduction = (
        "Measure how well a search, an average, a smoothed model or a tree predicts cases that it "
        "never saw. The bins, and all else that is learned, are found afresh in each fold."
    )
    page: ClassVar = {
        IN_SIGHT: [Fieldset(["analysis", "models", "permutations"])],
        "Folds": [Fieldset(["folds", "fold_method", "group", "seed"])],
        "Settings of a search": [
            Fieldset(["width", "levels", *STEERING, "effort", "alpha_threshold"]),
            STATES,
        ],
        "Settings of an average": [
            Fieldset(["exhaustive", "complete_window", *WINDOW]),
            Fieldset(
                [*COLUMNS, *PRIORS],
                "Logistic averaging; the first two also for a smoothed model or a tree",
            ),
        ],
        "Settings of a smoothed model": [Fieldset(["largest_table", "expected_dv"])],
        "Settings of a tree": [Fieldset([*_TREE, "attributes", "ordered", "alpha", "shuffles"])],
        "Validate one model instead": [Fieldset(["model", "negative_state", "threshold"])],
    }

    @classmethod
    def declared_options(cls) -> type[Options]:
        return ValidateChoices

    @classmethod
    def values_for(cls, options: Mapping[str, Any]) -> dict[str, Any]:
        """What to fill in for a whole `ValidateOptions`, or for single choices."""
        return super().values_for(
            flattened(options) if options.keys() & {"analysis", "options"} else options
        )

    def field_of(self, option: str) -> str:
        return super().field_of("model" if option == "models" and self["fixed"].value() else option)

    def options(self) -> dict[str, Any]:
        """The options of the folds and of the chosen learner. Other learners' are ignored."""
        chosen = self.chosen()
        used = {*LEARNERS[learner_of(chosen)].options.fields(), *FoldOptions.fields()}
        used |= {"analysis", "model"}
        if chosen.get("analysis", "search") == "search":
            used.add("state_based")
        if not chosen["state_based"]:
            used -= StateOptions.fields().keys()
        if "model" in chosen:
            used.discard("models")
        return nested({name: value for name, value in chosen.items() if name in used})
