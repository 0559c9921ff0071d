"""Time one job on one worker and on two, and a part's overhead: python -m benchmarks.parts.

It starts the site that the tests use, with PostgreSQL, Redis, S3 and workers of one thread.
"""

import os
import statistics
import time
from typing import Any

import django

from tests.production import Production
from tests.samples import cohort
from tests.visitor import Visitor

PERMUTATIONS = 600
_TRIAL_PARTS = 500


def seconds_of_job(user: Any, upload: str, permutations: int) -> tuple[float, str]:
    """From sending a validation to its end; and its report."""
    asked = {"analysis": "validate", "upload": upload, "recipe": {"dv": "ill"}}
    began = time.perf_counter()
    job = user.api("POST", "jobs", json=asked | {"options": {"permutations": permutations}}).json()
    while not user.api("GET", f"jobs/{job['id']}").json()["ended"]:
        time.sleep(0.25)
    return time.perf_counter() - began, user.api("GET", f"jobs/{job['id']}/report.json").text


def seconds_of_a_part(site: Any) -> float:
    """To claim one, store its outcomes and read them back, with no work in it."""
    os.environ |= site.environment | {
        "DJANGO_SETTINGS_MODULE": "occamweb.settings",
        "OCCAM_PRODUCTION": "1",
    }
    django.setup()
    from jobs.crews import Call
    from jobs.desk import Desk
    from jobs.models import Job

    desk = Desk(Job.objects.latest("created"))
    desk.answer(Call("trial", offered=[[number] for number in range(_TRIAL_PARTS)]))
    began = time.perf_counter()
    while desk.answer(Call("trial", os.urandom(200), takes=True)).numbers:
        pass
    return (time.perf_counter() - began) / _TRIAL_PARTS


def expected_gain(work: float, unsplit: float, overhead: float, workers: int) -> float:
    """By Amdahl's law. Each helper repeats the unsplit start, and the last part is waited for."""
    from jobs.crews import Lead

    parts = work / Lead.part_seconds
    shared = unsplit + (work + parts * overhead) / workers + Lead.part_seconds
    return (unsplit + work) / (unsplit + max(shared, parts * overhead))


def main() -> None:
    with Production(bucket=True, OCCAM_THREADS="1") as site:
        user = Visitor(site)
        file = ("cohort.csv", cohort(3000).to_csv(index=False))
        upload = user.api("POST", "uploads", files={"file": file}).json()["id"]
        unsplit = statistics.median(seconds_of_job(user, upload, 1)[0] for _ in range(5))
        two, shared = seconds_of_job(user, upload, PERMUTATIONS)
        site.end("worker2")
        one, alone = seconds_of_job(user, upload, PERMUTATIONS)
        site.end("worker1")
        overhead = seconds_of_a_part(site)
    print(f"One worker: {one:.1f} s. Two: {two:.1f} s, {one / two:.2f} times as fast.")
    print(f"The reports are {'the same' if alone == shared else 'DIFFERENT'}.")
    print(f"Not split: {unsplit:.2f} s. A part's overhead: {1000 * overhead:.1f} ms.")
    print("| Work | Expected gain on 2 workers | On 16 | On 64 |\n|---|---|---|---|")
    for work in (one - unsplit, 600, 3600):
        gains = (f"{expected_gain(work, unsplit, overhead, n):.1f}" for n in (2, 16, 64))
        print(f"| {work:,.0f} s | {' | '.join(gains)} |")


if __name__ == "__main__":
    main()
