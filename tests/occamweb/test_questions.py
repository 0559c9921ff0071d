"""A file that can be read in several ways gets a question, with a button for each answer."""

import re

import pytest
from django.test import Client

from jobs.models import Job, Upload
from tests.engine.data.reading import csv_of
from tests.engine.data.test_baskets import BASKETS, LINES
from tests.engine.data.test_tables import workbook
from tests.occamweb.pages import file_named, filled_in, finished, send, text_of
from tests.occamweb.test_preparation import CSV, followed, newest, prepared, press, step

pytestmark = pytest.mark.django_db(transaction=True)

AGES = csv_of(age=[*range(20, 80), 999, 999, 999], cups=["none", 1, 2], ill="yyn")


def click(client, page, label):
    address = re.search(rf'formaction="(\S+)">{label}<', page)[1]
    assert Client().post(address).status_code == 404
    return followed(client, client.post(address))


def test_answers_on_the_preparation_page_are_kept_with_the_data(client):
    page = followed(client, send(client, AGES, "ages.csv"))
    assert ("Line 62: age has 999" in page, "Continue to" in page) == (True, False)
    page = click(client, click(client, page, "Yes, it is missing"), "It means 0")
    assert Upload.objects.get().recipe == {"missing": ["age=999"], "zero": ["cups=none"]}
    assert 'value="age=999"' in page
    assert '"999" in 3 cells' in followed(client, press(client, "on", {"ill": "outcome"}))


def test_leaving_a_column_out_answers_for_it(client):
    followed(client, send(client, AGES, "ages.csv"))
    page = followed(client, press(client, "update", {"age": "left out"}))
    assert ("has 999" in page, 'has "none"' in page) == (False, True)
    assert "Continue to" in click(client, page, "The values are categories, and not to be binned")


def test_the_advisor_asks_first_and_keeps_the_answer(client):
    text = csv_of(x="aabb", y="pqpq", **{"Number of cases": [5, 6, 7, 8]})
    page = followed(client, send(client, text, "counts.csv", "advice"))
    assert "How is counts.csv meant?" in page
    click(client, page, "Yes, weight the rows by it")
    values = filled_in(client.get(f"/jobs/{newest('check').id}/"), "questions")[1]
    assert (values["weight"], values["predictors"]) == (["Number of cases"], ["x", "y"])


def test_a_column_that_is_no_weight_stays_so(client):
    text = csv_of(x="aabb", y="pqpq", **{"Number of cases": [5, 6, 7, 8]})
    click(client, followed(client, send(client, text, "counts.csv")), "No, it is a variable")
    assert "4 cases" in followed(client, press(client, "update", {"y": "outcome"}))
    assert "4 cases" in followed(client, press(client, "update", {"Number of cases": "left out"}))


def test_a_file_with_no_headings(client):
    page = followed(client, send(client, "a,x\nb,y\nb,x\n" * 9, "rows.data"))
    assert "27 cases" in click(client, page, "It is a case, and the file has no headings")
    assert "We analysed 27 cases" in followed(client, press(client, "on", header_row="0"))


def test_new_cases_are_asked_about_too(client):
    prepared(client, form="fit", model="IV:DoseZ")
    cases = file_named("new.csv", 'dose,x\n"1,250",a\n7,b\n')
    page = followed(client, step(client, "fit", "make/predict", cases=cases))
    assert "ill was predicted for 2 rows" in click(client, page, "Decimals")
    assert "decimal" not in Upload.objects.get(name="cohort.csv").recipe


def test_the_sources_of_a_derived_outcome_are_left_out(client):
    followed(client, send(client, CSV, "cohort.csv"))
    followed(client, press(client, "update", derive="old = age > 60"))
    followed(client, press(client, "update", {"old": "outcome"}))
    assert Upload.objects.get().recipe["iv"] == ["dose", "smoking", "ill"]
    followed(client, press(client, "update", {"age": "predictor"}))
    assert "age" in Upload.objects.get().recipe["iv"]


def test_the_encoding_can_be_named(client):
    text = csv_of(курит=["да", "нет"] * 5, y="aab").encode("cp1251")
    assert "read as Windows-1252" in followed(client, send(client, text, "a.csv"))
    assert "not an encoding" in text_of(press(client, "update", encoding="klingon"))
    assert "Role of курит" in followed(client, press(client, "update", encoding="cp1251"))


def test_rules_takes_orders_and_a_workbook_of_baskets(client):
    lines = LINES.to_csv(index=False)
    finished(client, send(client, lines, "a.csv", "rules", basket="order"))
    finished(client, send(client, workbook(BASKETS), "a.xlsx", "rules", item_list="on"))
    followed(client, send(client, lines, "b.csv", "rules"))
    click(client, followed(client, press(client, "on")), "Yes, each order is a case")
    (headline,) = {job.headline for job in Job.objects.filter(analysis="rules", state="finished")}
    assert Job.objects.filter(headline=headline).count() == 3
    assert "yeast" in headline


def test_update_leaves_a_question_about_a_role_open(client):
    text = csv_of(x="aabb", y="pqpq", **{"Number of cases": [5, 6, 7, 8]})
    followed(client, send(client, text, "counts.csv"))
    for _ in range(2):
        page = followed(client, press(client, "update", {"y": "outcome"}))
    assert "26 cases, with 1 predictor of y" in click(client, page, "Yes, weight the rows by it")


def test_the_advisor_keeps_an_answer_about_a_blank_count(client):
    text = csv_of(x="aabb", y="pqpq", Freq=[5, 6, 7, ""])
    page = followed(client, send(client, text, "counts.csv", "advice"))
    click(client, page, "Yes, weight the rows by it")
    advice = client.post(
        f"/jobs/{newest('check').id}/questions/",
        {"goal": "structure", "predictors": ["x", "y"], "weight": "Freq"},
    )
    assert "18 cases" in followed(client, advice)


def test_the_lines_of_orders_can_be_cases(client):
    lines = LINES.rename(columns={"order": "order_id"}).assign(shop=LINES.order % 2)
    followed(client, send(client, lines.to_csv(index=False), "a.csv", "rules"))
    page = click(client, followed(client, press(client, "on")), "No, each row is a case")
    assert f"{len(LINES)} cases" in page
