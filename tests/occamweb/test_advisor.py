"""The advisor, from a file to the report of each analysis that it suggests."""

import re
from itertools import product

import numpy as np
import pandas
import pytest

from engine.analyses.profile.advice import GOALS
from jobs.models import Job, Upload
from tests.occamweb.pages import filled_in, finished, send, text_of
from tests.samples import SLEEP, cohort, wide_file

pytestmark = pytest.mark.django_db


def survey(rows=120):
    return cohort(rows).assign(visit=np.arange(rows) % 4 + 2001)


def ask(client, data, name="survey.csv"):
    text = data if isinstance(data, str) else data.to_csv(index=False)
    return finished(client, send(client, text, name, "advice"))


def answer(client, questions, **changes):
    """Unless they are filled in or changed, the goal is to predict, and the outcome is ill."""
    address, values = filled_in(questions, "questions")
    if "goal" not in values:
        values |= {
            "goal": "predict",
            "outcome": "ill" if 'value="ill"' in text_of(questions) else "",
        }
    response = client.post(address, values | changes)
    return finished(client, response) if response.status_code == 302 else response


def titles(advice):
    return re.findall(r"<h3>(.*?)</h3>", text_of(advice))


def open_form(client, advice, number):
    address = re.findall(r'action="(\S+/follow/\d/)"', text_of(advice))[number]
    return client.post(address, follow=True)


def run(client, form, **changes):
    address, values = filled_in(form, "Data File")
    finished(client, client.post(address, values | changes))
    return Job.objects.first()


def test_the_answers_are_proposed_with_reasons(client):
    page = ask(client, survey().rename(columns={"ill": "outcome", "visit": "year"}))
    values = filled_in(page, "questions")[1]
    assert [*values["goal"], *values["outcome"], *values["group"]] == ["predict", "outcome", "site"]
    assert values["predictors"] == ["dose", "age", "smoking", "outcome", "year"]
    for reason in ("suggests an outcome", "suggests groups", "an identifier", "a year", "numeric"):
        assert reason in text_of(page)


def test_with_no_evident_outcome_no_goal_is_chosen(client):
    values = filled_in(ask(client, survey()), "questions")[1]
    assert ("goal" in values, values["outcome"]) == (False, [""])


@pytest.mark.parametrize(
    ("columns", "outcome", "group", "unused"),
    [
        ({"x": "ppqq", "y": "uvvu", "Class": "abab"}, "Class", "", []),
        ({"Class": "abab", "x": "ppqq", "Survived": "uvvu"}, "Survived", "", []),
        ({"died": "abab", "tumour site": "ppqq", "y": "uvvu"}, "died", "", []),
        ({"died": "abab", "x": "ppqq", "outcome": "uvvu"}, "", "", []),
        ({"Left": "abab", "TrainingsLastYear": [1, 1, 2, 2], "Balance": "uvvu"}, "", "", []),
        ({"x": "ppqq", "response time": [1, 1, 2, 3], "target age": [5, 6, 5, 6]}, "", "", []),
        ({"year": [2001, 2001, 2002, 2002], "x": "ppqq", "y": "uvvu"}, "", "", []),
        ({"school": "aaabbb", "x": "ppqqpq", "y": "uvvuuu"}, "", "", []),
        ({"school": [12, 8, 12, 16, 12, 12, 12, 12], "x": "ppqq" * 2, "y": "uv" * 4}, "", "", []),
        (
            {"school": [11, 12, 13, 14] * 2, "x": "ppqq" * 2, "y": "uv" * 4},
            "",
            "school",
            ["school"],
        ),
        ({"subject": [1, 1, 2, 2, 3, 3], "x": "ppqqpq", "y": "uvvuuu"}, "", "subject", ["subject"]),
        ({"x": "ppqq", "y": "uvuv", "Freq": [5, 6, 7, 8]}, "", "", ["Freq"]),
    ],
)
def test_what_is_proposed(client, columns, outcome, group, unused):
    frame = pandas.DataFrame({name: list(values) for name, values in columns.items()})
    values = filled_in(ask(client, frame), "questions")[1]
    assert (values["outcome"], values["group"]) == ([outcome], [group])
    assert values["predictors"] == [name for name in columns if name not in unused]


EXPECTED = {
    "predict": ["search", "average"],
    "states": ["sb-search", "rules"],
    "structure": ["search", "rules"],
    "examine": ["fit", "validate"],
    "compare": ["compare", "rules"],
    "together": ["rules", "rules"],
    "differ": ["oda", "fit"],
    "forecast": ["smooth", "search"],
    "tree": ["cta", "search"],
    "sure": ["logistic", "average", "logistic"],
}


@pytest.mark.parametrize("goal", GOALS)
@pytest.mark.parametrize("kind", ["table", "occam"])
def test_each_suggestion_opens_a_form_that_runs_as_it_is(client, goal, kind):
    questions = ask(client, survey()) if kind == "table" else ask(client, SLEEP, "sleep.txt")
    advice = answer(client, questions, goal=goal)
    expected = ["average", "search"] if (kind, goal) == ("occam", "sure") else EXPECTED[goal]
    assert len(titles(advice)) == len(expected)
    for number, analysis in enumerate(expected):
        second = {}
        if analysis == "compare":
            second = {"second_upload": Upload.objects.get(kind="file").id}
        job = run(client, open_form(client, advice, number), **second)
        assert (job.analysis, job.state, job.error) == (analysis, "finished", None)
        if variables := job.report().tables.get("variables"):
            roles = [each["role"] for each in variables.records]
            assert ("dependent" in roles) == (GOALS[goal].outcome is not False)
        assert 'id="next"' in text_of(client.get(f"/jobs/{job.id}/"))


def test_the_form_has_the_roles_the_bins_and_folds_by_group(client):
    advice = answer(client, ask(client, survey()), goal="examine", predictors=["dose", "smoking"])
    assert not Upload.objects.get().recipe
    form = open_form(client, advice, 1)
    assert "2 predictors of ill; bins for dose; grouped by site." in text_of(form)
    job = run(client, form)
    assert job.request["options"]["options"]["models"] == ["IV:DoseZ:SmokingZ"]
    assert (job.recipe.iv, job.recipe.bins["dose"]) == (["dose", "smoking"], "3")
    assert "4 folds by site" in job.report().by_key["methods"].lines[0]


def test_going_back_keeps_the_answers(client):
    questions = ask(client, survey())
    changes = {"goal": ["structure"], "outcome": ["smoking"], "group": [""]}
    changes["predictors"] = ["dose", "site", "ill"]
    advice = answer(client, questions, **changes)
    link = re.search(r'href="(\S+)">Change the answers', text_of(advice))[1]
    for address in (questions.request["PATH_INFO"], link):
        assert changes.items() <= filled_in(client.get(address), "questions")[1].items()


def test_an_occam_file_is_left_as_it_is_unless_an_answer_changes(client):
    questions = ask(client, SLEEP, "sleep.txt")
    assert "The file has it as the outcome" in text_of(questions)
    assert run(client, open_form(client, answer(client, questions), 0)).recipe.is_blank
    advice = answer(client, questions, outcome="Shift")
    assert "Shift" in run(client, open_form(client, advice, 0)).headline.split("predict")[-1]


def test_a_neutral_occam_file_is_asked_how_it_hangs_together(client):
    questions = ask(client, SLEEP.replace("2,2,z", "2,1,z"), "sleep.txt")
    assert filled_in(questions, "questions")[1]["goal"] == ["structure"]
    assert titles(answer(client, questions)) == ["Neutral search", "Itemsets"]
    assert "of Poor sleep" in text_of(
        answer(client, questions, goal="predict", outcome="Poor sleep")
    )


def test_many_predictors_are_screened_and_the_second_search_says_so(client, monkeypatch):
    monkeypatch.setattr("engine.analyses.profile.advice._MOST_FOR_ALL_MODELS", 30)
    advice = answer(client, ask(client, wide_file(40, 300, dv=20), "wide.txt"))
    assert titles(advice) == [
        "Loopless search",
        "Then all models of the survivors",
        "Scan for interactions",
    ]
    first = run(client, open_form(client, advice, 0), searchlevels=2)
    second = run(client, client.post(f"/jobs/{first.id}/survivors/", follow=True))
    kept = set(re.findall("[A-Z][a-z]*", "".join(name[2:] for name in first.report().models)))
    assert {x["abbreviation"] for x in second.report().tables["variables"].records} == kept
    assert second.request["options"]["models"] == "all"
    page = text_of(finished(client, client.post(f"/jobs/{second.id}/validate/")))
    assert "picked by a search of these data" in page
    assert "An earlier search of the same data had ruled out" in page

    again = finished(client, client.get(f"/data/{first.upload_id}/advice/"))
    everything = [each["name"] for each in first.report().tables["variables"].records]
    third = run(client, open_form(client, answer(client, again, predictors=everything), 0))
    assert "picked by a search" not in text_of(client.get(f"/jobs/{third.id}/"))


def test_a_tree_is_not_recommended_for_four_classes(client):
    advice = answer(client, ask(client, survey()), goal="tree", outcome="site", group="")
    assert titles(advice) == ["Loopless search", "Classification tree"]
    assert "site has 4" in text_of(advice)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"outcome": ""}, "needs an outcome"),
        ({"group": "ill"}, "can't also be the group"),
        ({"predictors": ["ill"]}, "Tick two columns"),
        ({"goal": "other"}, "valid choice"),
    ],
)
def test_answers_that_clash_come_back(client, changes, cause):
    page = answer(client, ask(client, survey()), **changes)
    assert (page.status_code, cause in text_of(page)) == (400, True)


def test_files_that_are_no_table_lead_somewhere(client):
    page = text_of(ask(client, "a,b\n1,2\n1,2,3,4\n3,4\n"))
    assert "Line 3" in page
    assert "Read it as baskets" in page
    assert send(client, "a,b\nc\n", "shop.itl", "advice").url.startswith("/rules/?upload=")


def test_advice_is_private_and_stays_out_of_the_log(client):
    answer(client, ask(client, survey()))
    job = Job.objects.first()
    assert "no jobs yet" in text_of(client.get("/jobs/"))
    assert client.post(f"/jobs/{job.id}/follow/5/").status_code == 404
    client.cookies.clear()
    for address in (f"/jobs/{job.id}/questions/", f"/data/{job.upload_id}/advice/"):
        assert client.get(address).status_code == 404
    assert client.post(f"/jobs/{job.id}/follow/0/").status_code == 404


def test_a_link_fills_in_a_form_but_not_its_mail(client):
    page = client.get("/search/?searchdir=down&batchOutput=them@example.org")
    assert filled_in(page, "Data File")[1]["searchdir"] == ["down"]
    assert "them@example.org" not in text_of(page)
    assert "<details open><summary>More search settings" in text_of(page)


def test_counts_are_proposed_and_can_be_declined(client):
    table = "dept,sex,ill,count\n" + "".join(
        f"{dept},{sex},{ill},{count}\n"
        for count, (dept, sex, ill) in enumerate(product("ABC", "fm", "ny"), 100)
    )
    questions = ask(client, table.replace(",111", ",311"))
    assert filled_in(questions, "questions")[1]["weight"] == ["count"]
    assert "1,466 cases" in text_of(answer(client, questions))
    assert "12 cases" in text_of(answer(client, questions, weight=""))


def test_a_group_is_said_to_be_adjusted_for(client):
    advice = answer(client, ask(client, survey().rename(columns={"site": "Study site"})))
    assert "Every model adjusts for Study site" in text_of(advice)
    job = run(client, open_form(client, advice, 0))
    assert ", adjusted for Study site." in text_of(client.get(f"/jobs/{job.id}/"))


def test_rules_about_the_outcome_leave_out_the_rows_that_have_none(client):
    frame = survey()
    frame.loc[:19, "ill"] = None
    questions = ask(client, frame)
    job = run(client, open_form(client, answer(client, questions, goal="states"), 1))
    assert 100 in job.report().facts("data").values()
    again = finished(client, client.get(f"/data/{job.upload_id}/advice/"))
    assert "120 cases" in text_of(answer(client, again, outcome="smoking"))


def test_the_outcome_is_remembered_through_a_goal_that_has_none(client):
    advice = answer(client, ask(client, survey()), goal="structure", outcome="smoking")
    open_form(client, advice, 0)
    again = finished(client, client.get(f"/data/{Upload.objects.get().id}/advice/"))
    assert filled_in(again, "questions")[1]["outcome"] == ["smoking"]


def test_what_is_advised_for_many_predictors_can_finish(client):
    frame = survey().assign(**{f"m{at}": np.arange(120) % (at + 2) for at in range(60)})
    questions = ask(client, frame.rename(columns={"ill": "outcome"}))
    assert titles(answer(client, questions, goal="sure")) == ["Model averaging", "Stepwise AIC"]
    form = open_form(client, answer(client, questions, goal="tree"), 0)
    assert filled_in(form, "Data File")[1]["growth"] == ["greedy"]
    form = open_form(client, answer(client, questions, goal="examine", outcome=""), 0)
    assert run(client, form).state == "finished"
