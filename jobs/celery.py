"""The Celery application."""

import sys

from celery import Celery

_path = sys.path[:]
app = Celery("occamweb", include=["jobs.tasks"])
sys.path[:] = _path  # Celery puts the current folder first, where any file could hide a module
app.config_from_object("django.conf:settings", namespace="CELERY")
