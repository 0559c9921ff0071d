"""The preparation page's form, which turns what a check found into a changed recipe."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, ClassVar

from django import forms
from django.core.paginator import Paginator

from engine.data.default_roles import made_into
from engine.data.lags import is_lag
from engine.data.recipe import DEFAULT_BINS, NO_RECIPE, SINGLE_ROLES, Reading, Recipe
from engine.data.recipe_syntax import Bins, merges_text, parse_merges
from engine.errors import OptionError, Question
from engine.report.blocks import Note, Report
from occamweb.forms.fields import MOST_TO_TICK, NamesField, checkbox, choice, exact_text
from occamweb.forms.layout import Group
from occamweb.forms.option_fields import form_fields, option_value

COLUMNS_PER_PAGE = 100
_MORE = ("gaps", "pool", "merge", "range")
_ROLES = {
    "predictor": "Predictor",
    "adjusted for": "Adjust for",
    "outcome": "Outcome",
    "one of several outcomes": "One of several outcomes",
    "left out": "Left out",
    "weight": "Count of cases",
    "sampling weight": "Sampling weight",
    "group": "Group",
    "strata": "Strata",
    "time": "Time",
}
_ADDED_ROLES = {"predictor": "Predictor", "left out": "Left out", "removed": "Remove it"}
_TEST = ("test_share", "test_method", "seed", "test_where", "test_rows")
_PLAIN = ("where", "leave_out", "gaps", "missing_outcome", *_TEST, "derive", "lags")
_OPTIONS = Recipe.fields()


class PreparationForm(forms.Form):
    """A recipe's fields, and those of one page of its columns. It gives `changed_recipe`.

    With no report, the file could not be read, and only how to read it can be changed.
    """

    find = forms.CharField(label="Find a column", required=False)
    parts: ClassVar = {"reading": Reading.fields(), "test": _TEST, "derive": ["derive", "lags"]}

    def __init__(
        self,
        recipe: Recipe,
        report: Report | None,
        page: int | str,
        values: Any = None,
        questions: Sequence[Question] = (),
    ) -> None:
        self.recipe, self.report, self.questions = recipe, report, questions if report else ()
        self.all_columns = report.tables["columns"].records if report else []
        self.page = Paginator(self.all_columns, COLUMNS_PER_PAGE).get_page(page)
        super().__init__(values, label_suffix="")
        names = [each["name"] for each in self.all_columns if each["name"] not in recipe.derive]
        offered = names if len(names) <= MOST_TO_TICK else []
        for name in (*_PLAIN, *Reading.fields()):
            self.fields |= form_fields(_OPTIONS[name])
            if isinstance(own := self.fields[name], NamesField) and not own.other:
                own.offered = offered
            own.initial = own.prepare_value(getattr(recipe, name))
        for at, column in enumerate(self.page):
            self.fields |= {
                f"{name}_{at}": own for name, own in self._column_fields(column).items()
            }

    @property
    def groups(self) -> dict[str, Group]:
        return {part: Group(self[name] for name in names) for part, names in self.parts.items()}

    @property
    def columns(self) -> list[dict[str, Any]]:
        """Each column of this page, with its fields and its bars' heights."""
        shown = []
        for at, column in enumerate(self.page):
            own = {name: self[f"{name}_{at}"] for name in ("role", "bins", *_MORE)}
            tallest = max(column["bars"], default=1)
            bars = [max(1, round(24 * bar / tallest)) if bar else 0 for bar in column["bars"]]
            more = Group(own[name] for name in _MORE)
            unusual = any(each.errors or each.value() for each in more)
            shown.append(column | {"fields": own, "bars": bars, "more": more, "unusual": unusual})
        return shown

    @property
    def outcome(self) -> str:
        return next((each["name"] for each in self.all_columns if each["role"] == "outcome"), "")

    @property
    def has_test_set(self) -> bool:
        return any(name.startswith("test_") for name in self.recipe.as_dict())

    @property
    def has_reading(self) -> bool:
        return self.recipe.reading != Reading()

    @property
    def in_question(self) -> set[str]:
        """The columns to which an answer would give a role."""
        answers = (own["settings"] for each in self.questions for own in each["answers"])
        return {own[role] for own in answers for role in SINGLE_ROLES.values() if role in own}

    @property
    def is_untouched(self) -> bool:
        ticked = self.data.get("exclude") or self.data.get("exclude_rows")
        return not ticked and not set(self.changed_data) - {"find"}

    @property
    def anchor(self) -> str:
        """Where on the page asked for to look: at the column to find, or else at the first."""
        sought = self.cleaned_data.get("find")
        return "columns" if sought is None else f"column-{sought % COLUMNS_PER_PAGE}"

    def page_asked_for(self, button: str) -> int | None:
        """The page of columns that this button turns to, or that of the column to find."""
        if (sought := self.cleaned_data.get("find")) is not None:
            return int(1 + sought // COLUMNS_PER_PAGE)
        return int(button) if button.isascii() and button.isdigit() and len(button) < 9 else None

    def clean_find(self) -> int | None:
        """The place of the column of that name, or else of the first whose name has that text."""
        if not (text := self.cleaned_data["find"].casefold()):
            return None
        names = [column["name"].casefold() for column in self.all_columns]
        if text in names:
            return names.index(text)
        for place, name in enumerate(names):
            if text in name:
                return place
        raise forms.ValidationError("No column's name has that.")

    def show_error(self, option: str, cause: str) -> None:
        """Put what a check found beside the field that gives that option."""
        self.cleaned_data = {}
        self.add_error(option, cause)

    def clean(self) -> None:
        if not self.errors:
            try:
                # A stored recipe is checked whenever it is read, so only one that passes is kept.
                self.changed_recipe = Recipe.of(self._recipe().as_dict())
            except OptionError as error:
                self.add_error(error.option if error.option in self.fields else None, error.cause)

    def _column_fields(self, column: dict[str, Any]) -> dict[str, forms.Field]:
        name, recipe = column["name"], self.recipe
        roles = _ADDED_ROLES if name in recipe.predicted else _ROLES
        own: dict[str, forms.Field] = {
            "role": forms.ChoiceField(label="Role", choices=roles, initial=column["role"]),
            "bins": exact_text("Bins", ""),
            "gaps": choice(
                "If it is missing", "", {"": "As all missing values", "drop": "Leave the row out"}
            ),
            "pool": forms.FloatField(
                label="Pool states with cases under", required=False, min_value=1
            ),
            "merge": exact_text("Merge states", "Such as: ever = former | current; …"),
            "range": checkbox(
                "Merge by the range test",
                "States that the outcome doesn't separate.",
                name in recipe.range_groups,
            ),
        }
        own["bins"].initial = column["bins"]
        own["gaps"].initial = "drop" if name in recipe.drop_missing else ""
        own["pool"].initial = recipe.pool.get(name)
        own["merge"].initial = merges_text(recipe.merge.get(name, {}))
        for key in ("role", "bins"):
            own[key].widget.attrs["aria-label"] = f"{own[key].label} of {name}"
        return own

    def _recipe(self) -> Recipe:
        old, reading = self.recipe, self._options(Reading.fields())
        for name, field in Reading.fields().items():
            # A list that is untouched stays as it was, since a column's name may have a semicolon.
            if field.shape == "list" and self[name].data == self[name].initial:
                reading[name] = getattr(old, name)
        reread = replace(old, **reading)
        shown = {column["name"] for column in self.all_columns} if self.report else set()
        # The columns on this page may be a misreading, which must not cost the recipe its own.
        if not self.report or (reread.reading != old.reading and not shown >= set(old.variables)):
            return reread
        plain = self._options(_PLAIN)
        sparse = self.report.by_key.get("mostly_missing")
        if self.data.get("exclude_rows") and isinstance(sparse, Note):
            plain["leave_out"] = ", ".join(filter(None, [plain["leave_out"], *sparse.lines]))
        return Recipe(**reading, **plain, **self._of_columns(plain["derive"]))

    def _options(self, names: Iterable[str]) -> dict[str, Any]:
        """The recipe's options that these fields give, with the default for a blank."""
        values = {name: option_value(_OPTIONS[name], self.cleaned_data) for name in names}
        return {
            name: getattr(NO_RECIPE, name) if value is None else Recipe.checked(name, value)
            for name, value in values.items()
        }

    def _of_columns(self, derive: dict[str, str]) -> dict[str, Any]:
        """The recipe's options about columns: their roles, bins, merges and the like."""
        old, excluded = self.recipe, self.data.getlist("exclude")  # type: ignore[attr-defined]
        roles = {column["name"]: column["role"] for column in self.all_columns}
        earlier = dict(roles)
        settings: dict[str, dict[str, Any]] = {
            "bins": {column["name"]: column["bins"] for column in self.all_columns},
            "merge": dict(old.merge),
            "pool": dict(old.pool),
            "gaps": dict.fromkeys(old.drop_missing, "drop"),
            "range": dict.fromkeys(old.range_groups, True),
        }
        for at, column in enumerate(self.page):
            name = column["name"]
            roles[name] = self.cleaned_data[f"role_{at}"]
            for key, own in settings.items():
                own[name] = self._setting(f"{key}_{at}")
        roles |= {name: "left out" for name in excluded if roles.get(name) == "predictor"}
        roles |= {name: "predictor" for name in derive if name not in roles}
        gone = {*(set(old.derive) - set(derive)), *(n for n in roles if roles[n] == "removed")}
        if needed := [name for name in sorted(gone) if roles.get(name) in SINGLE_ROLES]:
            role = _ROLES[roles[needed[0]]]
            raise OptionError(
                f"{needed[0]} has the role {role}. Change that first.", option="derive"
            )
        roles = {name: role for name, role in roles.items() if name not in gone}

        found: dict[str, Any] = {}
        for role, option in SINGLE_ROLES.items():
            holders = [name for name in roles if roles[name] == role]
            newcomers = [name for name in holders if earlier.get(name) != role]
            if len(newcomers) > 1:
                raise OptionError(f"Only one column can have the role {_ROLES[role]}.")
            found[option] = next(iter(newcomers or holders), None)
            roles |= {name: "predictor" for name in holders if name != found[option]}
        several = [name for name in roles if roles[name] in ("outcome", "one of several outcomes")]
        found |= (
            {"dv": None, "outcomes": several} if several[1:] else {"dv": next(iter(several), None)}
        )
        if (found["dv"], derive) != (old.dv, old.derive):
            fresh = [x for x in roles if roles[x] == "predictor" and earlier.get(x) != "left out"]
            roles |= dict.fromkeys(made_into(found["dv"], fresh, derive), "left out")
        # A role that is in question stays open, unless it was changed here.
        undecided = {name for name in self.in_question if roles.get(name) == earlier.get(name)}
        unused = [name for name in roles if roles[name] == "left out" and name not in undecided]
        kept = {
            key: {n: v for n, v in own.items() if v and n in roles} for key, own in settings.items()
        }
        used = [
            x for x in roles if roles[x] in ("predictor", "adjusted for") and x not in undecided
        ]
        lags = (
            {name for name in roles if is_lag(name) and name not in derive} if old.lags else set()
        )
        # A lag follows its variable's bins, unless it was given others.
        kept["bins"] = {
            x: own
            for x, own in kept["bins"].items()
            if x not in lags or x in old.bins or own != str(DEFAULT_BINS)
        }
        return found | {
            "iv": [name for name in used if name not in lags],
            "adjust": [name for name in used if roles[name] == "adjusted for"],
            "open_roles": bool(undecided),
            # Or one would get a role by default, as a file in OCCAM's format would its own DV.
            "ignore": [x for x in unused if undecided or not found["dv"] or x in lags],
            "drop_missing": [name for name in kept.pop("gaps") if roles[name] != "left out"],
            "range_groups": [name for name in kept.pop("range") if roles[name] != "left out"],
            "keep": [name for name in old.keep if roles.get(name, "left out") != "left out"],
            "screened_out": old.screened_out,
            "screened_by": old.screened_by,
            "predicted": {name: base for name, base in old.predicted.items() if name in roles},
            **{key: {x: own[x] for x in own if x not in undecided} for key, own in kept.items()},
        }

    def _setting(self, field: str) -> Any:
        value = self.cleaned_data[field]
        try:
            if value and field.startswith("bins"):
                Bins.parse(value)
            return parse_merges(value) if field.startswith("merge") else value
        except OptionError as error:
            raise replace(error, option=field) from None
