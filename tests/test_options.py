"""Each option is declared once, and every way in agrees with its declaration."""

import doctest
import inspect
import typing
from pathlib import Path

import numpy as np
import pytest

import occam
from engine.analyses.registry import ANALYSES
from engine.analyses.validate.options import FoldOptions
from engine.data.recipe import Reading, Recipe
from occam.reading import RecipeKeywords
from occamweb.forms.catalogue import FORMS
from tests import option_tables
from tests.samples import SLEEP

FUNCTIONS = {
    **{name.replace("-", "_"): ANALYSES[name].options for name in FORMS},
    "validate": FoldOptions,
    "read": Recipe,
    "check": Recipe,
    "predict": Reading,
}
INPUTS = {
    *("data", "source", "a", "b", "cases", "on_progress", "function_values"),
    *("item_list", "names", "holdout_file", "model", "analysis", "state_based", "shares"),
}


def keywords(function):
    for own in inspect.signature(function).parameters.values():
        if own.kind is not own.VAR_KEYWORD:
            yield own.name
        elif typed := typing.get_args(own.annotation):
            yield from typed[0].__annotations__


@pytest.fixture
def data(tmp_path):
    (tmp_path / "sleep.txt").write_text(SLEEP, "utf-8")
    return occam.read(tmp_path / "sleep.txt")


@pytest.mark.parametrize(("name", "declared"), FUNCTIONS.items())
def test_a_function_s_keywords_are_the_declared_options(name, declared):
    found, options = set(keywords(getattr(occam, name))), set(declared.shown())
    recipe = RecipeKeywords.__annotations__.keys() if name in ("compare", "rules") else ()
    assert options <= found
    assert found - options <= {*INPUTS, *recipe, "recipe"}


@pytest.mark.parametrize("form", FORMS.values())
def test_every_option_with_a_label_is_on_its_form(form):
    labelled = {name for name, own in form.declared_options().shown().items() if own.option.label}
    assert form.option_fields.keys() == labelled


@pytest.mark.parametrize("page", option_tables.TABLES)
def test_the_manual_s_tables_are_current(page):
    written = (option_tables.DOCS / f"{page}.md").read_text("utf-8")
    assert written == option_tables.rewritten(page), "Run: python -m tests.option_tables"


@pytest.mark.parametrize(
    "name", [x for x in occam.__all__ if inspect.isfunction(getattr(occam, x))]
)
def test_a_public_function_has_parameters_and_an_example_that_runs(name, monkeypatch):
    monkeypatch.chdir(Path(__file__).parents[1])
    text = inspect.getdoc(getattr(occam, name))
    example = doctest.DocTestParser().get_doctest(text, {"occam": occam}, name, None, 0)
    failed, tried = doctest.DocTestRunner().run(example)
    assert ("\nParameters\n" in text, failed, bool(tried)) == (True, 0, True)


@pytest.mark.parametrize("analysis", ANALYSES.values())
def test_no_truth_is_taken_from_a_word_or_a_number(analysis):
    for name, field in analysis.options.fields().items():
        for wrong in ("false", 0, 1) if field.kind is bool else ([True], object()):
            with pytest.raises(occam.OptionError) as refused:
                analysis.options.of({name: wrong})
            assert refused.value.option == name


@pytest.mark.parametrize(
    ("keyword", "said"),
    [
        ({"inverse_notation": "false"}, "inverse_notation: Must be True or False, not 'false'."),
        ({"width": "3"}, "width: Must be a whole number, 1 or more, not '3'."),
        ({"width": True}, "width: Must be a whole number, 1 or more, not True."),
        ({"alpha_threshold": float("nan")}, "alpha_threshold: Must be between 0 and 1, not nan."),
        ({"models": None}, "models: Must be one of loopless, all, disjoint, chain, not None."),
    ],
)
def test_a_wrong_value_is_told_what_is_accepted(data, keyword, said):
    with pytest.raises(occam.OptionError) as refused:
        occam.search(data, **keyword)
    assert str(refused.value) == said


def test_numpy_s_scalars_are_python_s(data):
    given = occam.search(data, width=np.int64(1), inverse_notation=np.True_)
    assert given.to_csv() == occam.search(data, width=1, inverse_notation=True).to_csv()
