"""Give the jobs of release 0.1.0 their purposes, and their reports' next steps.

Those were worked out from a report's text each time that it was shown. This does so a last time,
with no code of the application's, which will go on changing.
"""

import json
import re
from typing import Any

from django.db import migrations, models

Json = dict[str, Any]

_EXAMINERS = {"search": "fit", "sb-search": "sb-fit", "fit": "fit", "sb-fit": "sb-fit"}
_UNBINNED = ("logistic", "cta")
_MANY_PREDICTORS, _MOST_STATES, _MOST_ENUMERATED = 10, 30, 200_000
_STEERING = ("direction", "start", "width", "levels")
# How each is started, its label, its reason, its analysis, and any key.
_STEPS = {
    "validate": "run|Cross-validate|See how it predicts cases that it never saw.|validate|validate",
    "survivors": "fill in|Search all models of the survivors|Keep the {} predictors in these models, and allow loops.|search|survivors",
    "average": "run|Average the models|See how sure each variable is.|average|average/search",
    "complete": "run|Complete the window|Try the neighbours of the models kept.|average|average/complete",
    "enumerate": "run|Enumerate every model|Then none can be missed.|average|average/exhaustive",
    "loops": "change|Allow loops|Tell separate effects from joint ones.|{}|",
    "chance": "change|Test against chance|Shuffle the outcome, for a p-value.|validate|",
    "holdout": "change|Test on a holdout|Find out which could be chance.|rules|",
    "other rules": "fill in|Find {}|Rules have a direction, and itemsets have none.|rules|",
    "states": "fill in|Look for particular states|An effect may lie in one combination.|sb-search|",
    "itemsets": "fill in|Find itemsets|The particular values that occur together.|rules|",
    "sample": "fill in|Search {}|That sample by itself.|search|",
    "interactions": "fill in|Look for interactions|Average the models of RA.|average|",
    "tree": "fill in|Grow a tree|Combine the best thresholds.|cta|",
    "attributes": "fill in|Test each attribute|One at a time, with exact p-values.|oda|",
    "search": "fill in|Search for a model|Take all the variables together.|search|",
    "save": "file|Save the model|To predict with it from a script.|save-model|make/save-model",
    "export": "file|Export to R|A script that repeats these numbers.|export|make/export",
    "convert": "file|Data in OCCAM's format|As it was prepared here.|convert|make/convert",
}


class _Report:
    def __init__(self, job: Any, stored: Json) -> None:
        self.job, self.blocks, self.complete = job, stored["blocks"], stored["complete"]
        self.analysis, self.options = job.analysis, job.request["options"]
        self.recipe = job.request["reading"].get("recipe") or {}
        self.variables = self.rows("variables")
        self.outcome = next((x for x in self.variables if x["role"] == "dependent"), None)
        self.predictors = [row for row in self.variables if row is not self.outcome]
        self.steps: list[Json] = []

    def rows(self, key: str) -> list[Json]:
        return list(self.blocks.get(key, {}).get("rows", ()))

    def facts(self, key: str) -> Json:
        return {x["label"]: x["value"] for x in self.blocks.get(key, {}).get("facts", ())}

    def offer(self, name: str, options: Json | None = None, word: object = "", **more: Any) -> None:
        parts = (part.replace("{}", str(word)) for part in _STEPS[name].split("|"))
        step = dict(zip(("how", "label", "reason", "analysis", "key"), parts, strict=True))
        if step["how"] == "file" and self.outcome and "." in self.outcome["labels"]:
            more["recipe"] = {"missing_outcome": "state"}  # which was the default
        self.steps.append(step | {"options": options or {}} | more)

    def follow_ups(self) -> Json:
        validated, options = self.analysis == "validate", self.options
        procedure: Json = {"analysis": self.analysis, "options": options}
        if validated:
            procedure = {"analysis": "search", "options": {}}
            procedure |= {x: options[x] for x in ("analysis", "options", "group") if options.get(x)}
        learner = procedure["analysis"]
        fixed, named = learner in ("fit", "sb-fit"), learner in _EXAMINERS
        models = (
            [self.blocks["answer"]["model"]] if self.blocks.get("answer", {}).get("model") else []
        )
        if fixed and not validated:
            models = [row["name"] for row in self.rows("models")]
        if learner == "logistic":  # few whole values were a line, by default
            lines = [row["name"] for row in self.variables if row["cardinality"] is None]
            procedure["options"] = procedure["options"] | {"numeric": lines}
        if fixed:
            procedure["options"] = procedure["options"] | {"models": models}
        counted = validated or "Sample Size" in self.facts("data")
        learns = counted and (named or learner in ("average", *_UNBINNED))
        whole = validated or self.complete
        predicts = learns and self.outcome and (len(models) == 1 if named else whole)

        if predicts and not validated:
            self.offer("validate", procedure)
        if learns:
            self._offer_wider_searches()
        self._offer_other_analyses()
        saves = predicts and (validated or fixed or not named)
        if saves:
            self.offer("save", procedure)
        if learns and validated and named:
            self.offer("export", {"analysis": "validate", "options": options | {"permutations": 0}})
        elif learns and named and models:
            self.offer("export", {"analysis": _EXAMINERS[learner], "options": {"models": models}})
        elif learns and learner in ("average", "logistic") and self.complete and not validated:
            self.offer("export", procedure)
        if learns and learner not in _UNBINNED and (self.job.upload.is_table or self.recipe):
            self.offer("convert")

        examiner = "" if fixed and not validated else _EXAMINERS.get(learner, "")
        if self.analysis == "average":
            examiner = "sb-fit" if options.get("state_based") else "fit"
        model = self._model(procedure, _abbreviations(models) if fixed else None) if saves else None
        return {
            "steps": self.steps,
            "examiner": examiner,
            "model": model,
            "problem": self._problem(),
            "searched_from": None if fixed else "bottom",
        }

    def _model(self, procedure: Json, used: set[str] | None) -> Json:
        assert self.outcome
        short = {row["name"]: row["abbreviation"] for row in self.variables}
        return {
            "procedure": procedure,
            "outcome": self.outcome["name"],
            "states": self.outcome["labels"][:_MOST_STATES],
            "abbreviations": {x: short[x] for x in short if used is None or short[x] in used},
            "has_stages": procedure["analysis"] == "cta",
        }

    def _problem(self) -> Json | None:
        if not (facts := self.facts("problem")):
            return None
        questions = json.loads(facts.get("Questions", "[]"))
        return {"cause": facts["Cause"], "option": facts["Option"] or None, "questions": questions}

    def _offer_wider_searches(self) -> None:
        options, settings, coverage = self.options, self.facts("settings"), self.facts("coverage")
        if self.analysis in ("search", "sb-search"):
            how = (self.analysis, settings["Models to Consider"], settings["Search Direction"])
            screens = how == ("search", "loopless", "up")
            used = _abbreviations([row["name"] for row in self.rows("models")])
            kept = [row["name"] for row in self.predictors if row["abbreviation"] in used]
            many = len(self.predictors) > max(_MANY_PREDICTORS, len(kept))
            if screens and many and kept and self.outcome and not options.get("inverse_notation"):
                dropped = [row["name"] for row in self.predictors if row["name"] not in kept]
                screened = [*self.recipe.get("screened_out", ()), *dropped]
                recipe = {"dv": self.outcome["name"], "iv": kept, "screened_out": screened}
                self.offer("survivors", {"models": "all"}, len(kept), recipe=recipe)
            kind = {"models": "all" if screens else how[1], "state_based": how[0] == "sb-search"}
            self.offer("average", options | kind)
        if coverage.get("Kept With Unevaluated Neighbours") and not options.get("complete_window"):
            self.offer("complete", options | {"complete_window": True})
        size = coverage.get("Models in the Class")
        if (
            coverage.get("Exhaustive") == "no"
            and isinstance(size, int)
            and size <= _MOST_ENUMERATED
        ):
            unsteered = {name: options[name] for name in options if name not in _STEERING}
            self.offer("enumerate", unsteered | {"exhaustive": True})

    def _offer_other_analyses(self) -> None:
        analysis, options = self.analysis, self.options
        few = len(self.predictors) <= _MANY_PREDICTORS
        if (
            analysis in ("search", "compare")
            and few
            and options.get("models", "loopless") == "loopless"
        ):
            self.offer("loops", {"models": "all"}, analysis)
        if analysis == "validate" and not options.get("permutations"):
            self.offer("chance", {"permutations": 199})
        if analysis == "rules":
            if not options.get("holdout") and not self.rows("holdout"):
                self.offer("holdout", {"holdout": True})
            itemsets = not options.get("itemsets")
            self.offer("other rules", {"itemsets": itemsets}, "itemsets" if itemsets else "rules")
        if analysis in ("search", "fit") and self.outcome:
            self.offer("states", {"models": "all", "max_order": 2})
        elif analysis in ("search", "fit"):
            self.offer("itemsets", {"itemsets": True})
        elif analysis == "compare" and self.job.upload.kind == "pair":
            for place, part in enumerate([self.job.upload.first, self.job.upload.second]):
                self.offer("sample", word=part.name[:40], sample=place)
        elif analysis in _UNBINNED:
            self.offer("interactions" if analysis == "logistic" else "attributes")
        elif analysis == "oda" and self.outcome and self.outcome["cardinality"] == 2:
            self.offer("tree")
        if analysis in ("rules", "oda", "cta", "sb-fit"):
            self.offer("search")


def _abbreviations(models: list[str]) -> set[str]:
    bare = "".join(re.sub(r"^IV:|\{[^{}]*\}", "", name) for name in models)
    found = set(re.findall(r"[A-Z][^A-Z:]*", bare))
    return found | {name.rstrip("0123456789.") for name in found}  # a state may follow


def _purpose(job: Any) -> str:
    marks = {"page": "preparation", "goal": "advice"} if job.analysis == "check" else {}
    purposes = (purpose for key, purpose in (marks | {"from": "file"}).items() if key in job.typed)
    return next(purposes, "form" if job.typed else "script")


def _describe_jobs(apps: Any, schema_editor: Any) -> None:
    for job in apps.get_model("jobs", "Job").objects.select_related("upload").iterator():
        job.purpose, job.follows = _purpose(job), job.typed.pop("from", None)
        try:
            with job.report_file.open("rb") as file:
                job.next_steps = _Report(job, json.load(file)).follow_ups()
        except (OSError, ValueError, LookupError):  # it has no report, or that is damaged
            job.next_steps = None
        job.save(update_fields=["purpose", "follows", "typed", "next_steps"])


class Migration(migrations.Migration):
    dependencies = [("jobs", "0003_recipe_versions_and_public_reports")]

    operations = [
        migrations.AddField(
            model_name="job",
            name="follows",
            field=models.UUIDField(help_text="the job whose next step it is", null=True),
        ),
        migrations.AddField(
            model_name="job",
            name="model_file",
            field=models.FileField(
                blank=True, help_text="if it can predict", max_length=200, upload_to=""
            ),
        ),
        migrations.AddField(
            model_name="job",
            name="next_steps",
            field=models.JSONField(help_text="the FollowUps of its report", null=True),
        ),
        migrations.AddField(
            model_name="job",
            name="purpose",
            field=models.CharField(
                choices=[
                    ("form", "Form"),
                    ("script", "Script"),
                    ("file", "File"),
                    ("preparation", "Preparation"),
                    ("advice", "Advice"),
                ],
                default="script",
                max_length=20,
            ),
        ),
        migrations.RunPython(_describe_jobs),
    ]
