"""Have a release store one of everything, for later releases to open.

    OCCAM_TEST_COMMAND=/its/venv/bin/occam python -m tests.released.make

`site.zip` has the site's data folder, and what its owner downloaded. `models/` has a saved model
of each kind, with its predictions for `examples/newcomers.csv`.
"""

import json
import re
import shutil
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

from tests.released.owner import ADDRESS, signed_in
from tests.samples import SLEEP, zipped
from tests.service import OCCAM, Service

EXAMPLES = Path(__file__).parents[2] / "examples"
COHORT, NEWCOMERS = EXAMPLES / "cohort.csv", EXAMPLES / "newcomers.csv"
PREPARATION = {
    "bins_1": "cuts:40,60",
    "bins_3": "width:4",
    "gaps_4": "drop",
    "merge_5": "ever = former | current",
    "pool_6": "5",
    "derive": "heavy = bmi > 30",
    "where": "age >= 25",
    "leave_out": "3, 7-9",
    "test_share": "0.2",
    "seed": "7",
    "missing": "-99",
}
MODELS = {
    "search": ["validate", "--models", "all", "--merge", "smoking: ever = former | current"],
    "fit": ["fit", "IV:AgeZ:LogbmiZ", "--derive", "log_bmi = log(bmi)", "--threshold", "0.3"],
    "sb-search": ["validate", "--state-based", "--levels", "2", "--iv", "glucose", "--iv", "sex"],
    "sb-fit": ["sb-fit", "IV:Smoking{never}Z:SexZ:Z"],
    "average": ["average", "--bins", "glucose=oda", "--leave-out", "300-1200"],
    "logistic": ["logistic", "--leave-out", "300-1200"],
    "cta": ["cta", "--min-leaf", "60"],
    "stacked": ["fit", "IV:RiskZ:SexZ", "--predicted", "risk=logistic.json:yes"],
}


def head(path, lines):
    return "".join(path.read_text().splitlines(keepends=True)[:lines])


class Site:
    def __init__(self, visitor):
        self.visitor, self.recipes = visitor, {}

    def upload_of(self, job):
        return self.api(f"jobs/{job.split('/')[2]}").json()["upload_id"]

    def api(self, path, **body):
        headers = {"Authorization": f"Bearer {self.token}"}
        method = "POST" if body else "GET"
        return self.visitor.request(method, f"/api/v1/{path}", headers=headers, json=body or None)

    def use_a_table(self):
        run, prepare = self.visitor.run, self.visitor.prepare
        page = run("/search/", {"data": ("cohort.csv", head(COHORT, 301))}, searchtype="all")
        search = prepare(prepare(page, "update", **PREPARATION), "on")
        table = self.upload_of(search)
        run("/advice/", upload=table)
        run(search + "validate/")
        run(search + "average/search/")
        fit = run("/fit/", upload=table, model="IV:AgeZ:GlucoseZ", gfx="on")
        for made in ("save-model", "export", "convert"):
            run(f"{fit}make/{made}/")
        run(fit + "make/predict/", {"cases": ("newcomers.csv", NEWCOMERS.read_bytes())})
        for form in ("logistic", "oda", "cta"):
            run(f"/{form}/", upload=table)
        run("/rules/", upload=table, top="10")
        page = run(fit + "variable/", name="risk", state="yes")
        self.recipes[table] = prepare(page, "convert")
        run("/search/", upload=table, searchlevels="2")

    def use_other_files(self):
        run, prepare = self.visitor.run, self.visitor.prepare
        search = run("/search/", {"data": ("sleep.txt", SLEEP)}, batchOutput=ADDRESS)
        self.visitor.submit(search + "share/")
        sleep = self.upload_of(search)
        run("/sb-search/", upload=sleep, searchlevels="2")
        run("/sb-fit/", upload=sleep, model="top")
        run("/fit/", upload=sleep, model="IV:NoZ")  # which fails
        declarations, rows = SLEEP.split(":data\n")
        parts = {"decls": ("declarations.txt", declarations), "data": ("rows.txt", rows)}
        run("/search/", parts | {"test": ("test.txt", "no day 0 3\n")}, cached="true")
        clinics = {x: (EXAMPLES / x).read_bytes() for x in ("clinicA.txt", "clinicB.txt")}
        run("/compare/", dict(zip(("data", "second"), clinics.items(), strict=True)))
        run("/compare/", {"data": ("clinics.zip", zipped(clinics))})
        baskets = ("baskets.itl", head(EXAMPLES / "baskets.itl", 200))
        run("/rules/", {"data": baskets}, itemsets="itemsets", top="10", holdout="on")
        named = {
            "data": ("shops.data", "north,yes\n" * 20 + "south,no\n" * 20),
            "names": ("shops.nam", "Shop: north, south\nBought: categorical\n"),
        }
        run("/rules/", named)
        doubtful = "cigarettes,ill\n" + "".join(f"{n % 15 or 'none'},{n % 2}\n" for n in range(40))
        prepare(run("/search/", {"data": ("doubtful.csv", doubtful)}), "on")
        job = self.api("jobs", analysis="check", upload=sleep, recipe={"where": "Z != 2"}).json()
        self.visitor.ended(f"/jobs/{job['id']}/")

    def fill(self):
        page = self.visitor.submit("/account/", name="a script").text
        self.token = re.search(r'id="secret">(.*?)<', page)[1]
        self.use_a_table()
        self.use_other_files()

    def downloads(self):
        jobs = self.api("jobs").json()["items"]
        files = {}
        for job in jobs:
            for name, offered in (("report.csv", job["has_report"]), ("file", job["has_file"])):
                if offered:
                    path = f"jobs/{job['id']}/{name}"
                    files[f"downloads/{path}"] = self.api(path).content
        kept = ("id", "analysis", "state", "headline", "upload_id")
        outline = {
            "token": self.token,
            "jobs": [{key: job[key] for key in kept} for job in jobs],
            "converted": self.recipes,
        }
        return files | {"downloads/outline.json": json.dumps(outline, indent=1)}


def make_site(target):
    with tempfile.TemporaryDirectory() as scratch:
        with Service(scratch) as service:
            site = Site(signed_in(service))
            site.fill()
            files = site.downloads()
        data = Path(scratch, "data")
        with closing(sqlite3.connect(next(data.glob("*.sqlite3")))) as database:
            database.execute("VACUUM")
        shutil.rmtree(data / "mail")
        stored = (path for path in data.rglob("*") if path.is_file())
        files |= {str(path.relative_to(scratch)): path.read_bytes() for path in stored}
    target.write_bytes(zipped(dict(sorted(files.items()))))


def make_models(folder):
    folder.mkdir()
    for name, (analysis, *options) in MODELS.items():
        for command in (
            [analysis, COHORT, *options, "--dv", "diabetes", "--save", f"{name}.json"],
            ["predict", f"{name}.json", NEWCOMERS, "-o", f"{name}.csv"],
        ):
            subprocess.run([*OCCAM, *command], cwd=folder, check=True, stdout=subprocess.DEVNULL)


if __name__ == "__main__":
    version = subprocess.check_output([*OCCAM, "--version"], text=True).split()[-1]
    (release := Path(__file__).parent / version).mkdir()
    make_site(release / "site.zip")
    make_models(release / "models")
