"""An owner's uploads as data sets. Files of one name are the versions of one."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from django.db.models import Q, QuerySet

from engine.analyses.follow_ups import Standing
from jobs.deletion import jobs_using
from jobs.models import Job, Upload
from jobs.models.job import Purpose, State
from jobs.models.upload import Kind

_MOST_BEST = 3


@dataclass(frozen=True)
class DataSet:
    """Its `uploads`, from the newest down. Among them may be cached rows, or mere declarations."""

    uploads: Sequence[Upload]

    @property
    def versions(self) -> list[Upload]:
        """Those that can be analysed."""
        return [each for each in self.uploads if each.kind in (Kind.FILE, Kind.JOINED)]

    @property
    def latest(self) -> Upload:
        return (self.versions or self.uploads)[0]

    @property
    def used(self) -> datetime:
        return max(each.used for each in self.uploads)

    @property
    def jobs(self) -> QuerySet[Job]:
        return listed_jobs(jobs_using(self.uploads))


def data_sets(uploads: Iterable[Upload]) -> list[DataSet]:
    """From the last used down. A pair only stands for two files, so it is no data set."""
    by_title: dict[str, list[Upload]] = {}
    for upload in uploads:
        if upload.kind != Kind.PAIR:
            by_title.setdefault(upload.title, []).append(upload)
    return sorted(map(DataSet, by_title.values()), key=lambda each: each.used, reverse=True)


def data_set_of(upload: Upload) -> DataSet:
    title, own = (
        upload.prepared.title,
        Upload.objects.filter(owner=upload.owner_id).exclude(kind=Kind.PAIR),
    )
    namesakes = own.filter(Q(name=title) | Q(first__name=title)).select_related("first", "owner")
    return DataSet([each for each in namesakes if each.title == title])


def best_models(upload: Upload) -> list[tuple[Standing, Job]]:
    """The best by dBIC for each of the outcomes, or sets of cases, that were studied last."""
    best: dict[str, tuple[Standing, Job]] = {}
    for job in upload.jobs.filter(state=State.FINISHED).defer("lines", "typed", "request"):
        found = job.follow_ups.best
        if found and (found.basis not in best or found.bic > best[found.basis][0].bic + 1e-6):
            best[found.basis] = found, job
    return list(best.values())[:_MOST_BEST]


def listed_jobs(jobs: QuerySet[Job]) -> QuerySet[Job]:
    """Less those that only lie behind the preparation page and the advisor's."""
    return jobs.exclude(purpose__in=(Purpose.PREPARATION, Purpose.ADVICE))


def version_labels(uploads: Iterable[Upload]) -> dict[UUID, str]:
    """Each upload's name, with its version if there are several."""
    return {
        upload.id: f"{upload} (version {number})" if each.versions[1:] else str(upload)
        for each in data_sets(uploads)
        for number, upload in list(enumerate(reversed(each.versions), 1))[::-1]
    }
