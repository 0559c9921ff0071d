"""Write out all that users' programs can see, to compare two commits around a refactoring.

    OCCAM_TEST_SNAPSHOT=/some/folder pytest tests/snapshot.py

It uses only the public faces, so the same file runs on both commits. Compare with `diff -r`.
"""

import inspect
import io
import json
import os
import re
import shlex
import shutil
import typing
import zipfile
from pathlib import Path

import pytest
import typer
from bs4 import BeautifulSoup
from django.urls import get_resolver
from typer.testing import CliRunner

import occam
from occam.cli.app import app
from occamweb.examples import EXAMPLES
from tests.occamweb.conftest import smtp as smtp
from tests.occamweb.pages import file_named, filled_in, sign_in, token_of, work

FILES = Path(__file__).parents[1] / "examples"
COHORT = "cohort.csv --dv diabetes"
FEW = f"{COHORT} --leave-out 400-1200"
SAVED = "--save model.json"
EXPORTED = f"{SAVED} --export-r R"
COMMANDS = [
    "search heart.txt",
    "search heart.txt --models all --width 5 --sort-by aic --inverse-notation",
    "search heart.txt --models disjoint --direction down --reference top",
    "search heart.txt --models chain",
    "search commute.txt --models all --levels 10",
    "search commute.txt --direction down --levels 4",
    "search commute.txt --function-values --levels 2",
    "search heart.txt --where 'Z != 9' --test-rows 1-9",
    f"search {COHORT} --models all --bins age=oda --range-groups smoking --test-share 0.2",
    "search cohort.csv --iv age --iv sex --iv smoking --iv bmi --models all",
    "sb-search heart.txt --levels 3",
    "sb-search commute.txt --models all --levels 2 --max-order 2",
    f"fit heart.txt IV:AZ:SHZ:EZ --threshold 0.3 {EXPORTED}",
    f"fit {COHORT} IV:AgeZ:LogbmiZ --derive 'log_bmi = log(bmi)' --where 'age > 30' {EXPORTED}",
    "fit commute.txt HD:HV:HC:DV:DS:VC:P --export-r R",
    f"sb-fit heart.txt IV:AZ:S{{yes}}H{{yes}}Z:EZ:Z {EXPORTED}",
    "compare clinicA.txt clinicB.txt --models all",
    "compare cohort.csv cohort.csv --dv diabetes",
    f"average heart.txt --complete-window {EXPORTED}",
    f"average {FEW} --state-based --levels 2 {SAVED}",
    "average commute.txt",
    f"logistic {FEW} {EXPORTED}",
    f"logistic {FEW} --categorical age --force sex --prior 0.3 --strict {SAVED}",
    f"logistic heart.txt {SAVED}",
    f"smooth {COHORT} {EXPORTED}",
    "rules baskets.itl --top 10",
    "rules baskets.itl --itemsets --top 10",
    "rules heart.txt --contrast 'Heart disease' --top 20",
    f"rules {COHORT} --top 10 --test-share 0.5",
    f"oda {COHORT}",
    "oda heart.txt --attribute Age --range-test",
    f"cta {COHORT} --min-leaf 60 {SAVED}",
    f"cta heart.txt --growth greedy {SAVED}",
    f"validate heart.txt --models all {EXPORTED}",
    f"validate {FEW} --folds 3 --permutations 3 --bins glucose=oda {SAVED}",
    f"validate {FEW} --folds 3 --model IV:AgeZ:GlucoseZ {EXPORTED}",
    f"validate {FEW} --folds 2 --state-based --levels 2 {SAVED}",
    *(f"validate {FEW} --folds 2 --analysis {x} {SAVED}" for x in ("average", "logistic", "cta")),
    f"fit {COHORT} IV:RiskZ:SexZ --predicted risk=base.json:yes {EXPORTED}",
    f"cta {FEW} --predicted risk=base.json:yes --growth greedy {SAVED}",
    f"check {COHORT}",
    "check heart.txt",
    "predict base.json newcomers.csv",
    "predict base.json cohort.csv",
]


@pytest.fixture
def keep(request):
    name = re.sub(r"\W+", "-", request.node.name.removeprefix("test_"))[:120]

    def write(suffix, text):
        text = re.sub(r"[0-9a-f]{8}-[0-9a-f-]{27}", "UUID", text)
        text = re.sub(r"(?im)^.*(seconds|run time|elapsed|\b\d\d:\d\d\b).*$", "TIME", text)
        folder = Path(os.environ["OCCAM_TEST_SNAPSHOT"])
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"{name}{suffix}").write_text(text, "utf-8")

    return write


def indented(text):
    return json.dumps(json.loads(text), indent=1)


def test_flags(keep):
    lines = []
    for name, command in typer.main.get_command(app).commands.items():
        for own in command.params:
            names = "/".join([*own.opts, *own.secondary_opts])
            lines.append(f"{name} {names} {own.multiple} {own.nargs} {own.required}")
        keep(f"-{name}.txt", CliRunner().invoke(app, [name, "--help"]).stdout)
    keep(".txt", "\n".join(sorted(lines)))


def test_keywords(keep):
    def keywords(function):
        for own in inspect.signature(function).parameters.values():
            if own.kind is own.VAR_KEYWORD and typing.get_args(own.annotation):
                yield from typing.get_args(own.annotation)[0].__annotations__
            else:
                default = own.default.__name__ if callable(own.default) else own.default
                yield f"{own.name} {own.kind.name} {default}"

    lines = []
    for name in [*occam.__all__, "RAClassifier"]:
        if inspect.isfunction(value := getattr(occam, name)):
            lines += [f"{name}({each})" for each in keywords(value)]
        elif inspect.isclass(value):
            for member in {*dir(value), *getattr(value, "__dataclass_fields__", ())}:
                if not member.startswith("_"):
                    lines.append(f"{name}.{member}")
                    if inspect.isfunction(method := getattr(value, member, None)):
                        lines += [f"{name}.{member}({each})" for each in keywords(method)]
    keep(".txt", "\n".join(sorted(lines)))


def test_addresses(keep):
    def addresses(patterns, before=""):
        for own in patterns:
            here = before + str(own.pattern)
            yield from addresses(own.url_patterns, here) if hasattr(own, "url_patterns") else [here]

    keep(".txt", "\n".join(sorted(addresses(get_resolver().url_patterns))))


def controls(response):
    """What a page shows, and all that can be sent or followed from it."""
    page, lines = BeautifulSoup(response.content, "html.parser").main, []
    for figure in page.select("svg, time"):
        figure.decompose()
    for own in page.select("form, a, button, input, select, option, textarea"):
        wanted = ("name", "type", "value", "action", "formaction", "href", "checked", "selected")
        if own.get("name") != "csrfmiddlewaretoken":
            lines.append(f"{own.name} { ({x: own[x] for x in wanted if own.has_attr(x)}) }")
    return "\n".join([*lines, *page.stripped_strings])


@pytest.mark.django_db
def test_forms(client, keep):
    for name in dict.fromkeys(example.analysis for example in EXAMPLES.values()):
        keep(f"-{name}.txt", controls(client.get(f"/{name}/")))
    keep("-cached.txt", controls(client.get("/search/?cached=true")))


@pytest.mark.django_db
def test_api(client, smtp, keep):
    token = token_of(sign_in(client, smtp))
    for name in ("openapi.json", "analyses"):
        keep(f"-{name}", indented(client.get(f"/api/v1/{name}", headers=token).content))


@pytest.mark.parametrize("command", COMMANDS)
def test_command(command, keep, tmp_path, monkeypatch):
    def run(line):
        done = CliRunner().invoke(app, shlex.split(line), catch_exceptions=False)
        return done.stdout + done.stderr

    monkeypatch.chdir(shutil.copytree(FILES, tmp_path / "files"))
    if "base.json" in command:
        run(f"logistic {FEW} --save base.json")
    if command.startswith("predict"):
        keep(".csv", run(f"{command} --report report.csv") + Path("report.csv").read_text("utf-8"))
        return
    keep(".csv", run(f"{command} --format csv"))
    keep(".json", run(f"{command} --format json").replace('], ["', '],\n["').replace(', "', ',\n"'))
    if Path("model.json").exists():
        keep("-model.json", indented(Path("model.json").read_text()))
    for path in Path().glob("R/*"):
        keep(f"-{path.name}", path.read_text("utf-8"))


@pytest.mark.django_db
@pytest.mark.parametrize("example", EXAMPLES)
def test_page(client, example, keep):
    def shown(response):
        work()
        return client.get(response.url, follow=True) if response.status_code == 302 else response

    page = shown(client.post(f"/examples/{example}/"))
    if b"/prepare/" in page.content and b"report.csv" not in page.content:
        keep("-preparation.txt", controls(page))
        action, values = filled_in(page, "/prepare/")
        page = shown(client.post(action, values | {"go": "on"}))
    keep(".txt", controls(page))
    main = BeautifulSoup(page.content, "html.parser").main
    steps = r"/(suggested|fit/1|average/\w+|validate|make/[\w-]+|variable|survivors)/$"
    actions = (x.get("formaction") or x["action"] for x in main.select("[action], [formaction]"))
    for action in sorted({x for x in actions if re.search(steps, x)}):
        cases = file_named("new.csv", (FILES / "newcomers.csv").read_bytes())
        answer = client.post(action, {"name": "risk", "cases": cases})
        name = "-".join(action.split("/")[3:-1])
        keep(f"-{name}.txt", controls(shown(answer)))
        if "make" in action:
            content = client.get(answer.url.partition("?")[0] + "file").getvalue()
            if content.startswith(b"PK"):
                content = zipfile.ZipFile(io.BytesIO(content)).read("analysis.R")
            keep(f"-{name}.file", content.decode())
