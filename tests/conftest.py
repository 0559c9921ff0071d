import os
from dataclasses import replace

import pytest
from hypothesis import settings

from tests.service import INSTALLED, Service

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=150
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _compiled_kernels():
    """Once, so that the processes which tests start find them in the cache."""
    from engine.analyses.warm_up import warm_up

    if not INSTALLED:
        warm_up()


@pytest.fixture(scope="session")
def service(_compiled_kernels, tmp_path_factory):
    """One `occam serve` for all the tests that don't stop it, since a start takes seconds."""
    with Service(tmp_path_factory.mktemp("site")) as started:
        yield started
    assert "Traceback" not in started.log.read_text()


@pytest.fixture
def site(service):
    return service.url


@pytest.fixture
def limit(settings):
    def change(**limits):
        settings.LIMITS = replace(settings.LIMITS, **limits)

    return change


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """CI installs all that the tests need but the reference cases, so other skips are failures."""
    report = yield
    must_run = report.skipped and "reference cases" not in report.longrepr[2]
    if must_run and os.environ.get("OCCAM_TESTS_MUST_RUN"):
        report.outcome = "failed"
        report.longrepr = f"Not allowed to skip: {report.longrepr[2]}"
    return report
