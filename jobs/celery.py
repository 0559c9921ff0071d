"""The Celery application."""

from celery import Celery

app = Celery("occamweb", include=["jobs.tasks"])
app.config_from_object("django.conf:settings", namespace="CELERY")
