"""Answering the calls of a job's own child, which keeps, offers and takes parts."""

from collections import defaultdict
from typing import Any

from django.db import Error, IntegrityError, connection, transaction
from django.db.models import Count, Sum

from jobs.crews import Call, Reply
from jobs.models import Job, Part
from jobs.models.job import State


def kept_parts(job: Job) -> dict[str, list[bytes]]:
    """The outcomes of its finished parts, for each split."""
    kept = defaultdict(list)
    for split, outcomes in job.parts.filter(state=State.FINISHED).values_list("split", "outcomes"):
        kept[split].append(bytes(outcomes or b""))
    return dict(kept)


class Desk:
    """While the database is down the child works on alone, and its calls wait here."""

    def __init__(self, job: Job) -> None:
        self._job, self._waiting = job, list[Call]()
        self.has_offered = False

    def answer(self, call: Call) -> Reply:
        self._waiting.append(call)
        try:
            while self._waiting:
                self._store(self._waiting[0])
                del self._waiting[0]
            return self._reply(call.split) if call.takes else Reply()
        except IntegrityError:  # the job was deleted, and its supervisor is about to see that
            self._waiting.clear()
        except Error:
            connection.close()
        return Reply()

    def usage(self) -> dict[str, Any]:
        """The number of its helpers, with their CPU and memory in all."""
        if not self.has_offered:
            return {"helpers": 0, "cpu": 0, "memory": 0}
        helped = Part.with_helpers().filter(job=self._job)
        return helped.aggregate(
            helpers=Count("id"), cpu=Sum("cpu", default=0), memory=Sum("memory", default=0)
        )

    def _store(self, call: Call) -> None:
        job = self._job
        if call.finished:
            job.parts.create(split=call.split, state=State.FINISHED, outcomes=call.finished)
            job.note_headway()
        if call.offered:
            with transaction.atomic():
                # Those of an earlier attempt, or of an earlier split, are wanted no longer.
                job.parts.exclude(state=State.FINISHED).delete()
                Part.objects.bulk_create(
                    Part(job=job, split=call.split, numbers=x) for x in call.offered
                )
            self.has_offered = True

    def _reply(self, split: str) -> Reply:
        own = self._job.parts.filter(split=split)
        with transaction.atomic():
            own.filter(state=State.RUNNING, helper=None).delete()  # its last, which is kept by now
            news = dict(own.filter(is_news=True).values_list("id", "outcomes"))
            own.filter(id__in=news).update(is_news=False)
            part = Part.claim(own, None)
        return Reply(part.numbers if part else (), [bytes(each or b"") for each in news.values()])
