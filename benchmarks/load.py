"""Time a running site from upload to report, idle and under load: python -m benchmarks.load URL."""

import argparse
import re
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import chain

import numpy as np
import requests

from engine.runtime.assets import ASSETS

SMALL = (ASSETS / "examples" / "heart.txt").read_bytes()


class User(requests.Session):
    """Does what the page does in a browser, less its images and styles."""

    def __init__(self, url: str) -> None:
        super().__init__()
        self.url, self.trust_env = url.rstrip("/"), False
        self.get(f"{self.url}/search/").raise_for_status()

    def send_form(self, path: str, content: bytes = b"", **fields: str) -> requests.Response:
        fields["csrfmiddlewaretoken"] = self.cookies["csrftoken"]
        files = {"data": ("data.txt", content)}
        reply = self.post(self.url + path, fields, files=files, headers={"Origin": self.url})
        reply.raise_for_status()
        return reply

    def seconds_to_report(self) -> float:
        began = time.perf_counter()
        # No two files are alike, so none is found already parsed.
        page = self.send_form("/search/", SMALL + f"# {time.time_ns()}\n".encode())
        job = page.url
        while pause := re.search(r"load delay:(\d+)ms", page.text):
            time.sleep(int(pause[1]) / 1000)
            page = self.get(job + "progress/")
            page = self.get(job) if "HX-Refresh" in page.headers else page
        if "Best models" not in page.text:
            raise RuntimeError(f"{job} ended with no report: status {page.status_code}")
        return time.perf_counter() - began


def run_load(url: str, users: int, jobs: int, long_jobs: int) -> list[float]:
    """Each user submits the next job as soon as it has the last one's report."""
    hog = User(url)
    long = [hog.send_form("/search/", _endless(), searchtype="all").url for _ in range(long_jobs)]
    crowd = [User(url) for _ in range(users)]
    try:
        with ThreadPoolExecutor(users) as pool:
            times = pool.map(lambda u: [u.seconds_to_report() for _ in range(jobs // users)], crowd)
            found = list(chain.from_iterable(times))
        if any("HX-Refresh" in hog.get(job + "progress/").headers for job in long):
            raise RuntimeError("A long job ended before the load did.")
        return found
    finally:
        for job in long:
            hog.send_form(job.removeprefix(hog.url) + "stop/")


def _endless() -> bytes:
    rows = np.random.default_rng(0).integers(3, size=(5000, 60))
    declared = [f"v{place},3,1,v{place}" for place in range(rows.shape[1])]
    lines = [
        ":search-levels 5000",
        ":nominal",
        *declared,
        ":data",
        *(" ".join(map(str, r)) for r in rows),
    ]
    return "\n".join(lines).encode()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("url", help="a site of your own, whose limits on rates are 0")
    url = parser.parse_args().url
    print(
        "| Users | Jobs | Long jobs running | Median | 95th percentile | Jobs a second |\n"
        + "|---" * 6
        + "|"
    )
    for users, jobs, long_jobs in ((1, 100, 0), (1, 100, 2), (50, 1000, 2)):
        began = time.perf_counter()
        times = run_load(url, users, jobs, long_jobs)
        rate, late = (
            len(times) / (time.perf_counter() - began),
            statistics.quantiles(times, n=20)[-1],
        )
        cells = (
            users,
            f"{len(times):,}",
            long_jobs,
            f"{statistics.median(times):.2f} s",
            f"{late:.2f} s",
            f"{rate:.1f}",
        )
        print(f"| {' | '.join(map(str, cells))} |", flush=True)


if __name__ == "__main__":
    main()
