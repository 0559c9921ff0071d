"""A browser without JavaScript, over real HTTP."""

import re

import requests
from bs4 import BeautifulSoup

from tests.mail_server import link
from tests.samples import SLEEP
from tests.service import PATIENCE, eventually


class Visitor(requests.Session):
    def __init__(self, site):
        super().__init__()
        self.site, self.trust_env, self.token = site, False, ""

    def request(self, method, url, **options):
        return super().request(method, self.site.url + url, **{"timeout": PATIENCE} | options)

    def submit(self, path, files=None, **fields):
        if "csrftoken" not in self.cookies:
            self.get("/account/")
        fields["csrfmiddlewaretoken"] = self.cookies["csrftoken"]
        return self.post(path, data=fields, files=files, allow_redirects=False)

    def search(self, text=SLEEP, **fields):
        """The job's path."""
        reply = self.submit("/search/", {"data": ("data.txt", text)}, searchtype="all", **fields)
        assert reply.status_code == 302, reply.text
        return reply.headers["Location"]

    def run(self, path, files=None, **fields):
        """The path of the job that this starts, once it has ended."""
        reply = self.submit(path, files, **fields)
        assert reply.status_code == 302, reply.text
        job = reply.headers["Location"].partition("?")[0]
        self.ended(job)
        return job

    def prepare(self, page, go, **changes):
        """Send the preparation page as it is filled in, but for these changes."""
        form = BeautifulSoup(self.ended(page), "html.parser").select_one(".preparation")
        values = {
            each["name"]: each.get("value", "")
            for each in form.select("input[name]:not([name$=-ticked])")
        }
        values = {k: v for k, v in values.items() if not k.startswith(("exclude", "range"))}
        values |= {each["name"]: each.text.strip() for each in form.select("textarea")}
        for each in form.select("select"):
            values[each["name"]] = (each.find(selected=True) or each.option)["value"]
        return self.run(form["action"], **values | changes, go=go)

    def sign_in(self, address):
        self.submit("/account/sign-in/", email=address)
        assert self.submit(link(self.site.mail.awaited(address, "Sign in"))).status_code == 302
        return self

    def api(self, method, path, **options):
        if not self.token:
            self.token = re.search(
                'id="secret">(.*?)<', self.submit("/account/", name="tests").text
            )[1]
        headers = {"Authorization": f"Bearer {self.token}"}
        return self.request(method, f"/api/v1/{path}", headers=headers, **options)

    def page_with(self, path, pattern):
        return eventually(lambda: re.search(pattern, text := self.get(path).text) and text)

    def ended(self, job):
        eventually(lambda: "HX-Refresh" in self.get(job + "progress/").headers)
        return self.get(job).text
