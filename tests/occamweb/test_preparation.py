"""From a table's upload, through its preparation, to what follows a report."""

import io
import json
import re
import zipfile

import pandas
import pytest
from bed_reader import to_bed
from django.test import Client

from jobs.models import Job, Upload
from occamweb.forms.preparation import PreparationForm
from occamweb.tags import preparation
from tests.occamweb.pages import file_named, finished, send, stored_files, text_of, work
from tests.samples import SLEEP, cohort, planted, zipped

pytestmark = pytest.mark.django_db(transaction=True)

FRAME = cohort()
CSV = FRAME.to_csv(index=False)
ILL = {"ill": "outcome"}


def followed(client, response):
    assert response.status_code == 302, text_of(response)
    return text_of(finished(client, response))


def newest(analysis):
    return Job.objects.filter(analysis=analysis).latest("created")


def press(client, go, roles=None, **changes):
    """Send the preparation page as it stands, with these changes."""
    if (page := client.get(f"/jobs/{newest('check').id}/")).status_code == 302:
        finished(client, page)  # it was out of date
    job = newest("check")
    form = PreparationForm(job.recipe, job.report(), job.typed["page"])
    values = {field.name: field.value() or "" for field in form}
    for at, column in enumerate(form.page):
        values[f"role_{at}"] = (roles or {}).get(column["name"], column["role"])
    return client.post(f"/jobs/{job.id}/prepare/", values | changes | {"go": go})


def prepared(client, text=CSV, form="search", roles=None, **fields):
    followed(client, send(client, text, "cohort.csv", form, **fields))
    return followed(client, press(client, "on", {"site": "predictor"} | (roles or ILL)))


def step(client, analysis, address, **values):
    return client.post(f"/jobs/{newest(analysis).id}/{address}/", values)


def download(client, analysis):
    return b"".join(client.get(f"/jobs/{newest(analysis).id}/file").streaming_content)


def test_an_upload_leads_to_proposals_and_then_to_the_analysis_asked_for(client):
    page = followed(client, send(client, CSV, "cohort.csv", searchtype="all"))
    for part in (
        "4 variables and no outcome",
        "looks like an identifier",
        "suggests groups",
        "3.7% missing",
    ):
        assert part in page
    assert "dose and smoking each predict ill" in followed(client, press(client, "on", ILL))
    assert Upload.objects.get().recipe == {
        "dv": "ill",
        "iv": ["dose", "age", "smoking"],
        "group": "site",
        "bins": {"dose": "3", "age": "3"},
    }
    again = client.post("/fit/", {"upload": Upload.objects.get().id, "model": "IV:DoseZ"})
    assert "dose predicts ill" in followed(client, again)
    assert "Prepare cohort.csv" in followed(client, send(client, CSV, "cohort.csv"))
    assert "Preparation of" not in text_of(client.get("/jobs/"))


def test_everything_can_be_changed(client):
    followed(client, send(client, CSV, "cohort.csv"))
    changes = {"bins_1": "cuts:4,6", "gaps_1": "drop", "merge_4": "inland = east | west"}
    changes |= {"derive": "old = age > 60", "where": "age > 25", "test_share": "0.2"}
    page = followed(
        client, press(client, "update", {"site": "predictor", "smoking": "outcome"}, **changes)
    )
    for part in (
        "5 predictors of smoking",
        "(4,6]",
        "inland: ",
        "with dose missing",
        "kept for testing",
    ):
        assert part in page
    page = followed(client, press(client, "update", derive="", exclude=["ill"]))
    assert "3 predictors of smoking" in page


def test_a_fault_is_shown_and_what_was_typed_is_kept(client):
    followed(client, send(client, CSV, "cohort.csv"))
    refused = press(client, "on", bins_1="lots", where="age > 30")
    assert refused.status_code == 400
    assert re.search('value="lots".*not a number of bins.*value="age > 30"', text_of(refused), re.S)
    page = followed(client, press(client, "update", where="agee > 30"))
    assert re.search('Role of dose.*Did you mean "age".*value="agee > 30"', page, re.S)
    assert "4 variables" in followed(client, press(client, "update", where=""))


def test_a_file_that_is_ambiguous_asks_how_to_read_it(client):
    page = followed(client, send(client, "a;b\n" + "1.234;x\n987;y\n" * 9, "a.csv"))
    assert "Line 2: In a, the dot of 1.234" in page
    assert "987, 1234" in followed(client, press(client, "update", decimal=","))


def test_the_live_count(client):
    followed(client, send(client, CSV, "cohort.csv"))
    counted = text_of(step(client, "check", "count", where='age > 50 & site != "<b>"'))
    assert f"{(FRAME.age > 50).sum()} of 300 rows" in counted
    assert b"<b>" not in step(client, "check", "count", where='site == "<b>"').content
    assert "At character 5" in text_of(step(client, "check", "count", where="age = 1"))


def test_rows_ticked_by_hand_outlast_the_condition(client):
    followed(client, send(client, CSV, "cohort.csv"))
    assert "P00099" in followed(client, press(client, "rows", where="age > 0"))
    followed(client, step(client, "check", "rows", use=list(range(4, 101)), test=[50, 51]))
    assert "295 cases" in followed(client, press(client, "update", where=""))
    assert (Upload.objects.get().recipe["leave_out"], Upload.objects.get().recipe["test_rows"]) == (
        "1-3",
        "50-51",
    )


def test_columns_past_the_first_page_keep_their_roles(client):
    wide = FRAME.join(FRAME[["age"] * 150].set_axis(range(150), axis=1).add_prefix("x"))
    followed(client, send(client, wide.to_csv(index=False), "wide.csv"))
    assert "Columns 101 to 156 of 156" in followed(
        client, press(client, "2", {"age": "left out"} | ILL)
    )
    assert "151 predictors of ill" in followed(client, press(client, "1", {"x149": "left out"}))


def test_a_column_is_found_and_pages_are_turned_with_no_new_check(client):
    wide = FRAME.join(FRAME[["age"] * 250].set_axis(range(250), axis=1).add_prefix("x"))
    followed(client, send(client, wide.to_csv(index=False), "wide.csv"))
    turned = press(client, "update", find="X21")
    assert turned.url == f"/jobs/{newest('check').id}/?page=1#column-27"
    assert "Columns 201 to 256 of 256" in client.get(press(client, "3").url).text
    assert "Role of x210" in client.get(press(client, "update", find="210").url).text
    assert Job.objects.count() == 1
    assert "name has that" in press(client, "update", find="nothing").text
    assert "Role of x210" in followed(
        client, press(client, "update", ILL | {"age": "left out"}, find="x210")
    )


def test_a_zipped_plink_set_is_proposed_with_its_phenotype(client, tmp_path):
    frame, causes = planted(12, 2, effect=0.3)
    names = {"sid": list(frame.columns[:12]), "pheno": frame.y.to_numpy() + 1}
    to_bed(
        tmp_path / "set.bed",
        frame.iloc[:, :12].to_numpy("int8").copy(),
        names | {"allele_1": ["A"] * 12},
    )
    content = zipped({path.name: path.read_bytes() for path in tmp_path.glob("set.*")})
    page = followed(client, send(client, content, "set.zip", "interactions"))
    assert "2,000 cases, with 12 predictors of PHENOTYPE" in page
    assert f"{' and '.join(causes)} interact on PHENOTYPE" in followed(client, press(client, "on"))


def test_a_report_s_next_steps_use_its_own_recipe(client):
    prepared(client, searchtype="all")
    followed(client, client.get(f"/data/{Upload.objects.get().id}/prepare/"))
    followed(client, press(client, "update", where="age > 50"))
    assert "preparation has changed" in text_of(client.get(f"/jobs/{newest('search').id}/"))
    assert "We analysed 300 cases" in followed(client, step(client, "search", "validate"))
    assert newest("validate").request["options"]["options"]["models"] == "all"
    assert "300 cases" in followed(client, client.get(f"/jobs/{newest('validate').id}/fit/1/"))
    assert "optimistic: validate the search" in followed(client, step(client, "fit", "validate"))


def test_files_are_for_the_owner_alone_and_go_with_the_data(client):
    before = stored_files()
    prepared(client, form="fit", model="IV:DoseZ:SmokingZ")
    new = file_named("new.csv", "id,DOSE,smoking\nN1,9,never\n")
    assert "ill was predicted for 1 row." in followed(
        client, step(client, "fit", "make/predict", cases=new)
    )
    assert (
        download(client, "predict")
        .decode("utf-8-sig")
        .splitlines()[1]
        .startswith("N1,9,never,yes,")
    )
    for analysis in ("save-model", "export", "convert"):
        assert "url=" in followed(client, step(client, "fit", f"make/{analysis}"))
    assert json.loads(download(client, "save-model"))["rule"]["name"] == "IV:DoseZ:SmokingZ"
    assert zipfile.ZipFile(io.BytesIO(download(client, "export"))).namelist() == [
        "analysis.R",
        "data.csv",
        "imputed.csv",
        "known1.csv",
        "imputations1.csv",
    ]
    assert download(client, "convert").startswith(b":nominal\ndose,4,1,dose")

    for analysis in ("predict", "fit"):
        shared = f"/shared/{newest(analysis).shared()}/"
        assert not re.search("N1|Export to R|/file", text_of(Client().get(shared)))
        assert Client().get(shared + "file").status_code == 404
    for upload in Upload.objects.filter(kind="file"):
        client.post(f"/data/{upload.id}/delete/")
    assert stored_files() == before


def test_new_cases_that_lack_a_column_say_so(client):
    prepared(client, form="fit", model="IV:DoseZ")
    sent = step(client, "fit", "make/predict", cases=file_named("new.csv", "age,site\n3,a\n"))
    assert "The model needs dose" in followed(client, sent)
    assert "Every row was used for training" in followed(
        client, step(client, "fit", "make/predict")
    )


def test_a_prediction_as_a_variable_goes_stale_and_makes_no_cycle(client):
    prepared(client, form="fit", model="IV:DoseZ")
    upload, first = Upload.objects.get().id, newest("fit")
    page = followed(client, step(client, "fit", "variable", name="risk", state="yes"))
    assert "5 predictors of ill" in page
    assert 'id="stale"' not in text_of(client.get(f"/jobs/{first.id}/"))
    followed(client, client.post("/fit/", {"upload": upload, "model": "IV:RiskZ:SmokingZ"}))
    dependant = newest("fit")
    assert "depend on itself" in followed(client, step(client, "fit", "variable", name="risk"))
    followed(client, client.post("/fit/", {"upload": upload, "model": "IV:AgeZ"}))
    followed(client, step(client, "fit", "variable", name="risk"))
    assert 'stale: the model behind "risk"' in text_of(client.get(f"/jobs/{dependant.id}/"))
    assert "4 predictors of ill" in followed(client, press(client, "update", {"risk": "removed"}))


def test_a_file_in_occam_s_format_is_prepared_only_on_request(client):
    assert "each predict" in followed(client, send(client, searchtype="all"))
    assert "468 cases" in followed(client, step(client, "search", "validate"))
    assert "3 predictors" in followed(client, step(client, "validate", "variable", name="guess"))
    page = followed(client, send(client, SLEEP, "other.txt", prepare=""))
    assert "468 cases, with 2 predictors of Poor sleep" in page
    assert "We analysed 304 cases" in followed(client, press(client, "on", where='Shift != "day"'))


def test_compare_takes_two_tables(client):
    second = file_named("b.csv", cohort(seed=1).to_csv(index=False))
    followed(client, send(client, CSV, "a.csv", "compare", second=second))
    assert "Compare of a.csv and b.csv" in followed(client, press(client, "on"))
    work()
    assert newest("compare").state == "finished"


def test_going_back_shows_the_recipe_as_it_now_is(client):
    followed(client, send(client, CSV, "cohort.csv"))
    first = newest("check")
    followed(client, press(client, "on", where="age > 50"))
    assert 'value="age > 50"' in followed(client, client.get(f"/jobs/{first.id}/"))


def test_a_wrong_line_of_headings_loses_nothing(client):
    followed(client, send(client, CSV, "cohort.csv"))
    assert "no headings" in followed(client, press(client, "on", where="age > 50", header_row=999))
    assert 'value="age > 50"' in followed(client, press(client, "update", header_row=""))


def test_another_sheet_gets_proposals_of_its_own_and_compare_reads_it_in_both(client):
    def book(seed):
        with pandas.ExcelWriter(content := io.BytesIO()) as writer:
            FRAME.to_excel(writer, sheet_name="large", index=False)
            small = cohort(100, seed).rename(columns={"ill": "outcome"})
            small.to_excel(writer, sheet_name="small", index=False)
        return content.getvalue()

    followed(
        client, send(client, book(1), "a.xlsx", "compare", second=file_named("b.xlsx", book(2)))
    )
    assert "100 cases, with 3 predictors of outcome" in followed(
        client, press(client, "on", sheet="small")
    )
    assert followed(client, press(client, "on")).count("We analysed 100 cases") == 2


def test_a_table_whose_roles_were_never_confirmed_is_not_analysed(client):
    followed(client, send(client, "a;b\n" + "1.234;x\n987;y\n" * 9, "a.csv"))
    followed(client, step(client, "check", "answer/0/0"))
    assert "Prepare a.csv" in followed(
        client, client.post("/search/", {"upload": Upload.objects.get().id})
    )


def test_the_outcome_goes_only_when_asked(client):
    followed(client, send(client, prepare=""))
    assert "and no outcome" in followed(client, press(client, "update", {"Poor sleep": "left out"}))
    followed(client, press(client, "update", derive='day = Shift == "day"'))
    followed(client, press(client, "update", {"day": "outcome"}))
    assert "has the role Outcome" in text_of(press(client, "on", derive='d = Shift == "day"'))


def test_a_prediction_is_not_saved_under_a_column_s_name_or_with_changed_formulas(client):
    prepared(client, form="fit", model="IV:DoseZ")
    assert "already" in followed(client, step(client, "fit", "variable", name="ILL"))
    followed(client, press(client, "update", ILL, derive="old = age > 60"))
    followed(client, client.post("/fit/", {"upload": Upload.objects.get().id, "model": "IV:OldZ"}))
    followed(client, press(client, "update", derive="old = age > 25"))
    assert "have changed since" in followed(client, step(client, "fit", "variable", name="p"))
    assert "and not the present one" in text_of(client.get(f"/jobs/{newest('fit').id}/again/"))
    assert "predicted" not in Upload.objects.get().recipe


def test_a_pool_too_large_to_read_back_is_not_stored(client):
    followed(client, send(client, CSV, "cohort.csv"))
    assert press(client, "update", ILL, pool_1="1e30").status_code == 400
    assert Upload.objects.get().recipe is None
    assert client.get("/data/").status_code == 200


@pytest.mark.parametrize(
    ("recipe", "said"),
    [
        ({"dv": "ill", "iv": []}, "0 predictors of ill"),
        ({"dv": "ill", "iv": ["age"]}, "1 predictor of ill"),
        ({"iv": ["age"]}, "1 variable, with no outcome"),
        ({"iv": ["age", "sex"]}, "2 variables, with no outcome"),
    ],
)
def test_a_recipe_in_brief_counts_its_variables(recipe, said):
    assert preparation(Upload(recipe=recipe)) == said
