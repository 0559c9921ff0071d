"""Imported once by the fork server, so that each child starts with every kernel loaded."""

import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # a process with threads is not safe to fork

import jobs.child  # noqa: F401
from engine.analyses.warm_up import warm_up

warm_up()
