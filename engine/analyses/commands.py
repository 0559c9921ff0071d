"""The command, and the Python, that repeat a run of an analysis."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from engine.analyses.registry import ANALYSES
from engine.analyses.validate.options import ValidateChoices, flattened
from engine.data.recipe import SINGLE_ROLES, Recipe
from engine.errors import OptionError
from engine.options import OptionField

RECIPE_FILE, _MODEL_FILE = "recipe.json", "model.json"
_MOST_FLAGS = 40  # of a recipe, past which a file is easier to read
_WIDTH = 90


@dataclass(frozen=True)
class Run:
    """An analysis of some `files`, as a job has it. `columns` are all the first file's, if known.

    Rules may have a file of `names`.
    """

    analysis: str
    files: Sequence[str]
    recipe: Recipe
    options: Mapping[str, Any]
    columns: Sequence[str] | None = None
    function_values: bool = False
    item_list: bool = False
    names: str = ""

    @property
    def needs_recipe_file(self) -> bool:
        return "recipe" in self._recipe_keywords

    @property
    def command(self) -> str:
        if self.analysis == "convert":
            return self._command("--output", "converted.txt")
        if self.analysis == "export":
            return self._learning._command("--export-r", "export")
        if self.analysis not in ("save-model", "predict"):
            return self._command()
        saving = self._learning._command("--save", _MODEL_FILE)
        shares = ["--shares"] if self.options.get("shares") else []
        predicting = shlex.join(["occam", "predict", _MODEL_FILE, _path(self.files[-1]), *shares])
        return saving if self.analysis == "save-model" else f"{saving}\n{predicting}"

    @property
    def python(self) -> str:
        shares = ", shares=True" if self.options.get("shares") else ""
        last = {
            "export": 'result.export_r("export")',
            "save-model": f"result.save({_MODEL_FILE!r})",
            "predict": f"result = occam.predict(result.predictor, {self.files[-1]!r}{shares})",
        }
        run = self._learning if self.analysis in last else self
        lines = ["import occam", "", *run._calls(), last.get(self.analysis, "print(result)")]
        return "\n".join(lines)

    @property
    def _learning(self) -> "Run":
        """The run that learns the model which this one saves, exports or predicts with."""
        analysis, options = self.options.get("analysis", "search"), self.options.get("options", {})
        if group := self.options.get("group"):  # which only a validation takes apart
            analysis, options = (
                "validate",
                {"analysis": analysis, "options": options, "group": group},
            )
        return replace(self, analysis=analysis, options=options, files=self.files[:1])

    @property
    def _keywords(self) -> dict[str, Any]:
        return changed_options(self.analysis, self.options)

    @property
    def _recipe_keywords(self) -> dict[str, Any]:
        keywords = _as_keywords(self.recipe, self.columns)
        return {"recipe": RECIPE_FILE} if keywords is None else keywords

    @property
    def _of_files(self) -> dict[str, Any]:
        """The keywords that say what the files are."""
        holdout = self.files[1] if self.analysis == "rules" and self.files[1:] else ""
        given = {"function_values": self.function_values, "item_list": self.item_list}
        return {
            k: x for k, x in (given | {"names": self.names, "holdout_file": holdout}).items() if x
        }

    def _command(self, *more: str) -> str:
        options, fields = self._keywords, declared_for(self.analysis)
        models = options.pop("models", ()) if self.analysis.endswith("fit") else ()
        files = self.files if self.analysis == "compare" else self.files[:1]
        words = [shlex.join(["occam", self.analysis, *map(_path, files), *models])]
        for name, value in self._of_files.items():
            flag = "--" + name.replace("_", "-")
            words.append(flag if value is True else _flag(flag, value))
        for name, value in self._recipe_keywords.items():
            words += (
                [_flag("--recipe", value)]
                if name == "recipe"
                else _flags(Recipe.fields()[name], value)
            )
        words += [flag for name, value in options.items() for flag in _flags(fields[name], value)]
        return " \\\n  ".join(_lines([*words, *[shlex.join(more)] * bool(more)], " "))

    def _calls(self) -> Iterator[str]:
        function = f"occam.{self.analysis.replace('-', '_')}"
        reading = self._of_files | self._recipe_keywords
        if self.analysis in ("compare", "rules", "check"):
            files = self.files if self.analysis == "compare" else self.files[:1]
            yield _call(f"result = {function}", list(map(repr, files)), reading | self._keywords)
        else:
            yield _call("data = occam.read", [repr(self.files[0])], reading)
            yield _call(f"result = {function}", ["data"], self._keywords)


def declared_for(analysis: str) -> dict[str, OptionField]:
    """The options that an analysis's command, function and form have."""
    return (ValidateChoices if analysis == "validate" else ANALYSES[analysis].options).shown()


def changed_options(analysis: str, options: Mapping[str, Any]) -> dict[str, Any]:
    """Those of the options that are not at their defaults, as its function takes them."""
    fields = declared_for(analysis)
    given = flattened(options) if analysis == "validate" else options
    defaults = {
        x: list(own.default) if own.shape == "list" else own.default for x, own in fields.items()
    }
    return {x: given[x] for x in given if x in fields and given[x] not in (None, defaults[x])}


def _as_keywords(recipe: Recipe, columns: Sequence[str] | None) -> dict[str, Any] | None:
    """The recipe as keywords that flags can spell too, or None if it has none such."""
    keywords, fields = recipe.as_dict(), Recipe.shown()
    if outcomes := keywords.pop("outcomes", None):
        keywords = {"dv": outcomes, **keywords}
    # Where only predictors are listed, other columns could become the weight or the group.
    if not keywords.pop("open_roles", False) and recipe.iv is not None:
        if columns is None:
            return None
        used = {*recipe.variables, *(getattr(recipe, role) for role in SINGLE_ROLES.values())}
        others = [name for name in (*columns, *recipe.derive) if name not in used]
        keywords["ignore"] = list(dict.fromkeys([*recipe.ignore, *others]))
        keywords["bins"] = {name: x for name, x in recipe.bins.items() if name not in others}
    if recipe.iv == [] or recipe.predicted or keywords.keys() - fields.keys():
        return None
    keywords = {name: value for name, value in keywords.items() if value not in ([], {})}
    flags = sum(len(list(_flags(fields[name], value))) for name, value in keywords.items())
    is_spelled = all(_is_spelled(fields[name], value) for name, value in keywords.items())
    return keywords if is_spelled and flags <= _MOST_FLAGS else None


def _is_spelled(field: OptionField, value: Any) -> bool:
    """Whether a mapping's entries read back as they are. A name may hold a sign of the syntax."""
    entries = value.items() if field.shape == "mapping" else ()
    try:
        read = [field.option.parse(field.option.spell(*entry)) for entry in entries]
    except OptionError:
        return False
    return read == [(name, str(x) if field.kind is float else x) for name, x in entries]


def _flags(field: OptionField, value: Any) -> Iterator[str]:
    if isinstance(value, bool):
        yield field.flag if value else f"--no-{field.flag[2:]}"
    elif field.shape == "list" and field.choices:
        yield _flag(field.flag, ",".join(value))
    elif field.shape == "mapping":
        yield from (_flag(field.flag, field.option.spell(*entry)) for entry in value.items())
    else:
        yield from (_flag(field.flag, x) for x in (value if isinstance(value, list) else [value]))


def _flag(flag: str, value: object) -> str:
    return f"{flag} {shlex.quote(str(value))}"


def _path(name: str) -> str:
    """A file's name that can't be taken for a flag, or for a home folder."""
    return f"./{name}" if name.startswith(("-", "~")) else name


def _call(function: str, arguments: list[str], keywords: Mapping[str, Any]) -> str:
    every = [*arguments, *(f"{name}={value!r}" for name, value in keywords.items())]
    if len(line := f"{function}({', '.join(every)})") <= _WIDTH:
        return line
    return f"{function}(\n    " + ",\n    ".join(_lines(every, ", ")) + ",\n)"


def _lines(words: Sequence[str], between: str) -> list[str]:
    """Fill lines with the words. Unlike textwrap, this keeps the spaces within each."""
    lines = [words[0]]
    for word in words[1:]:
        if len(lines[-1]) + len(word) < _WIDTH:
            lines[-1] += between + word
        else:
            lines.append(word)
    return lines
