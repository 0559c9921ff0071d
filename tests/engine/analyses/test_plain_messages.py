"""Messages and headlines that say what the user meant to ask."""

import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy.stats import chi2

import occam
from engine.analyses.profile.advice import Situation, advise
from tests.effect_cases import cases
from tests.samples import SLEEP, read


@pytest.mark.parametrize(
    ("typed", "meant"), [(":nominl", ":nominal"), (":dat", ":data"), (":variables", ":nominal")]
)
def test_a_misspelt_directive_is_blamed_on_its_own_line(typed, meant):
    with pytest.raises(occam.DataError, match=meant) as caught:
        read(SLEEP.replace(meant, typed) + ":test\nno day 1 3\n")
    assert caught.value.line == SLEEP.splitlines().index(meant) + 1


def test_a_model_s_mistyped_keyword_gets_a_suggestion():
    with pytest.raises(occam.OptionError, match="Did you mean IV"):
        occam.fit(read(SLEEP), "Iv:DZ")


@pytest.mark.parametrize(
    "options", [{"start": "ill ~ A + B", "reference": "start"}, {"direction": "down", "levels": 1}]
)
@pytest.mark.parametrize(("a", "b", "interact"), [("sex", "smoker", True), ("dose", "sex", False)])
def test_the_headline_of_an_interaction_s_test_is_its_verdict(a, b, interact, options):
    frame = cases()
    options = options | ({"start": f"ill ~ {a} + {b}"} if "start" in options else {})
    headline = occam.search(
        occam.read(frame, dv="ill", iv=[a, b]), models="all", **options
    ).summary[0]
    without, full = (
        smf.glm(f"ill ~ C({a}) {sign} C({b})", frame, family=sm.families.Binomial()).fit()
        for sign in "+*"
    )
    p = chi2.sf(without.deviance - full.deviance, full.df_model - without.df_model)
    told = "p < 0.001" if p < 0.001 else f"p = {p:.2g}"
    verdict = f"{a} and {b} interact in their effect on ill ({told})."
    assert headline == (verdict if interact else f"There is no evidence that {verdict}")


def test_data_that_is_coded_in_numbers_gets_the_range_test_that_it_is_promised():
    frame = cases()[["dose", "ill"]]
    suggestion = advise("differ", Situation.of(occam.check(frame, dv="ill")._report))[0]
    assert "range test" in suggestion.title
    result = occam.oda(occam.read(frame, dv="ill"), **suggestion.options)._result
    assert result.analysed[0].ranking
