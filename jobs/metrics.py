"""The service's state for Prometheus. All comes from the database, so any web process can tell."""

from collections.abc import Iterator
from datetime import timedelta
from typing import Any

import numpy as np
from django.db.models import Count, Min, QuerySet
from django.utils import timezone
from prometheus_client import CollectorRegistry
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.exposition import choose_encoder
from prometheus_client.registry import Collector

from jobs.models import Job, Mail, Part
from jobs.models.job import ACTIVE, State
from jobs.models.mail import Fate
from jobs.supervisor import CRASHED, KILLED, NOT_STORED
from jobs.sweeper import GAVE_UP

_RECENT = timedelta(hours=1)
_OF_THE_SERVER = {"crash": CRASHED, "killed": KILLED, "storage": NOT_STORED, "workers": GAVE_UP}
_LENGTHS = {"quick": False, "long": True}


def exposition() -> tuple[bytes, str]:
    """The text, and its content type."""
    (registry := CollectorRegistry()).register(_Service())
    encode, content_type = choose_encoder("")
    return encode(registry), content_type


class _Service(Collector):
    def collect(self) -> Iterator[GaugeMetricFamily]:
        now, jobs = timezone.now(), Job.objects.order_by()
        for state in ACTIVE:
            counts = {
                x: jobs.filter(state=state, long=long).count() for x, long in _LENGTHS.items()
            }
            yield _gauge(f"jobs_{state}", f"Jobs that are {state}.", "length", counts)
        waiting = {x: jobs.filter(state=State.QUEUED, long=long) for x, long in _LENGTHS.items()}
        oldest = {length: _age(own, "created") for length, own in waiting.items()}
        yield _gauge("oldest_queued_seconds", "The age of the oldest queued job.", "length", oldest)
        started = jobs.filter(started__gt=now - _RECENT, long=False, attempts=1).values_list(
            "created", "started"
        )
        waits = [(began - created).total_seconds() for created, began in started if began] or [0]
        quantiles = {str(x): float(np.quantile(waits, x)) for x in (0.5, 0.95, 1)}
        yield _gauge(
            "wait_seconds", "How long the last hour's quick jobs waited.", "quantile", quantiles
        )

        ended = jobs.filter(ended__gt=now - _RECENT, attempts__gt=0)
        states = [state for state in State.values if state not in ACTIVE]
        yield _gauge(
            "jobs_ended",
            "Jobs that ended in the last hour.",
            "state",
            _counts(ended, "state", states),
        )
        failures = {
            x: ended.filter(error__cause=cause).count() for x, cause in _OF_THE_SERVER.items()
        }
        yield _gauge(
            "job_faults", "Those that failed through no fault of their input.", "cause", failures
        )

        parts = {"queued": Part.open_to_help().count(), "helped": Part.with_helpers().count()}
        yield _gauge("parts", "Parts of split jobs.", "state", parts)
        yield _gauge(
            "mail",
            "Messages that are stored.",
            "fate",
            _counts(Mail.objects.all(), "fate", Fate.values),
        )
        unsent = Mail.objects.filter(fate=Fate.WAITING)
        yield GaugeMetricFamily(
            "occam_oldest_unsent_mail_seconds", "Since its first try.", _age(unsent, "first_try")
        )


def _gauge(name: str, meaning: str, label: str, values: dict[str, Any]) -> GaugeMetricFamily:
    family = GaugeMetricFamily(f"occam_{name}", meaning, labels=[label])
    for key, value in values.items():
        family.add_metric([key], value)
    return family


def _counts(rows: QuerySet[Any], field: str, every: list[str]) -> dict[str, int]:
    return dict.fromkeys(every, 0) | dict(rows.values_list(field).annotate(Count("id")))


def _age(rows: QuerySet[Any], field: str) -> float:
    first = rows.aggregate(first=Min(field))["first"]
    return (timezone.now() - first).total_seconds() if first else 0.0
