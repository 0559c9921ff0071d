"""After a deletion, a search of the data folder finds nothing. The service is the real one."""

import re
from contextlib import suppress

import pytest

from tests.samples import cohort
from tests.service import eventually
from tests.visitor import Visitor


class User(Visitor):
    """Who has had a table searched and mailed, with a word of their own in all that they sent."""

    def __init__(self, service, word):
        super().__init__(service)
        self.address, self.subject = f"{word}@example.org", f"About {word}"
        self.heading, self.name = f"{word} score", f"{word}.csv"
        table = cohort().rename(columns={"age": self.heading}).to_csv(index=False)
        mail = {"batchOutput": self.address, "emailSubject": self.subject}
        page = self.run("/search/", {"data": (self.name, table)}, **mail)
        self.job = self.prepare(page, "on")
        self.submit(self.mailed("prove"))
        self.mailed("shared")

    def mailed(self, kind):
        line = rf"Mail to {self.address} .*(/{kind}/\S+)"
        return eventually(lambda: re.search(line, self.site.log.read_text()))[1]

    def traces(self, *texts):
        found = []
        for path in (self.site.folder / "data").rglob("*"):
            with suppress(FileNotFoundError, IsADirectoryError):  # others use the service too
                content = path.read_bytes()
                found += [(text, path.name) for text in texts if text.encode() in content]
        return found


def test_a_job_goes_with_its_mail(service):
    user = User(service, "quillon")
    assert any(name.endswith(".log") for _, name in user.traces(user.subject))
    user.get(user.job + "preparation/")  # whose page holds the job's form
    user.submit(user.job + "delete/")
    assert user.traces(user.subject, user.job.split("/")[2]) == []
    assert not [name for _, name in user.traces(user.address) if name.endswith(".log")]


def test_data_goes_with_all_that_was_made_from_it(service):
    user = User(service, "marrowby")
    user.submit(re.search(r"/data/[^/]+/delete-all/", user.get("/data/").text)[0])
    assert user.traces(user.subject, user.heading, user.name) == []


@pytest.mark.parametrize("asked_elsewhere", [False, True])
def test_everything_goes(service, asked_elsewhere):
    user = User(service, word := f"tessaly{asked_elsewhere:d}")
    (Visitor(service) if asked_elsewhere else user).submit("/account/sign-in/", email=user.address)
    user.submit("/account/delete/")
    assert eventually(lambda: not user.traces(word), patience=5)
