"""Keep missing values as a state in the recipes stored so far, since tables now impute them."""

from typing import Any

from django.db import migrations

_AS_IT_WAS = {"gaps": "state"}


def _state_gaps(apps: Any, schema_editor: Any) -> None:
    for name in ("Upload", "EarlierRecipe"):
        for holder in apps.get_model("jobs", name).objects.filter(recipe__isnull=False).iterator():
            holder.recipe = _AS_IT_WAS | (holder.recipe or {})
            holder.save(update_fields=["recipe"])
    for job in apps.get_model("jobs", "Job").objects.select_related("upload").iterator():
        reading = job.request["reading"]
        # A file in OCCAM's format still has that default. A pair may be of either kind.
        if job.upload.is_table or job.upload.kind == "pair" or reading.get("recipe"):
            reading["recipe"] = _AS_IT_WAS | (reading.get("recipe") or {})
            job.save(update_fields=["request"])


class Migration(migrations.Migration):
    dependencies = [("jobs", "0004_purposes_and_next_steps")]

    operations = [migrations.RunPython(_state_gaps)]
