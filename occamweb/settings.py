"""Django's settings, all from the environment. docs/deployment.md lists the variables."""

import os
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from engine.runtime.assets import ASSETS
from jobs.limits import Limits
from occamweb import deployment
from occamweb.deployment import env

PRODUCTION: bool = env.bool("OCCAM_PRODUCTION", False)
if PRODUCTION:
    deployment.check_production()

DATA_DIR: Path = deployment.data_folder()
DATA_DIR.mkdir(mode=0o700, parents=True, exist_ok=True)

_particular = deployment.production() if PRODUCTION else deployment.embedded(DATA_DIR)
globals().update(_particular)
SITE_URL: str = _particular["SITE_URL"]
DATABASES: dict[str, Any] = _particular["DATABASES"]

LIMITS: Limits = Limits.from_environment(PRODUCTION)
_cores = os.cpu_count() or 1
LONG_JOBS: int = max(1, env.int("OCCAM_LONG_JOBS", max(3, _cores // 2) if PRODUCTION else 6))
LONG_JOBS_EACH: int = max(1, env.int("OCCAM_LONG_JOBS_EACH", 2 if PRODUCTION else 4))
QUICK_JOBS: int = max(3, env.int("OCCAM_QUICK_JOBS", 12))
WEB_THREADS: int = max(4, env.int("OCCAM_WEB_THREADS", 24))

DEBUG = False
ROOT_URLCONF = "occamweb.urls"
TIME_ZONE = "UTC"
USE_I18N = False

INSTALLED_APPS = [
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django_htmx",
    "ninja",
    "jobs",
]
MIDDLEWARE = [
    "occamweb.middleware.health",
    "occamweb.middleware.metrics",
    "occamweb.middleware.api_errors",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    # All but the static files may show someone's data, or who is signed in.
    "django.views.decorators.cache.never_cache",
    "occamweb.middleware.request_rate",
    "csp.middleware.CSPMiddleware",
    "occamweb.spooling.lost_bodies",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "occamweb.owners.OwnerMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
            "builtins": ["occamweb.tags"],
        },
    }
]
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": ["'self'"],
        "img-src": ["'self'", "data:"],
        "object-src": ["'none'"],
        "base-uri": ["'none'"],
        "form-action": ["'self'"],
        "frame-ancestors": ["'none'"],
    }
}

# A sign-in or share link must not reach a proxy's log as the Referer of the next request.
SECURE_REFERRER_POLICY = "strict-origin"

AUTH_USER_MODEL = "jobs.Owner"
# The session is a browser's only claim to its jobs, so it lasts as long as browsers allow.
SESSION_COOKIE_AGE = 400 * 24 * 3600

METRICS_TOKEN: str = os.environ.get("OCCAM_METRICS_TOKEN", "")
CONTACT: str = env.str("OCCAM_CONTACT", "")
DEFAULT_FROM_EMAIL = env.str("OCCAM_MAIL_FROM", "") or f"occamweb@{urlsplit(SITE_URL).hostname}"
EMAIL_FILE_PATH = DATA_DIR / "mail"
EMAIL_TIMEOUT = 60  # for all but the message itself

MEDIA_ROOT = DATA_DIR / "files"
STORAGES = {
    "default": deployment.storage(),
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
FILE_UPLOAD_PERMISSIONS = 0o600
FILE_UPLOAD_DIRECTORY_PERMISSIONS = 0o700

STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSETS / "static"]
WHITENOISE_USE_FINDERS = True

CELERY_TASK_DEFAULT_QUEUE = "occamweb"
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_WORKER_ENABLE_PREFETCH_COUNT_REDUCTION = False
CELERY_TASK_IGNORE_RESULT = True
# With early acknowledgement, a short job can wait out a long one beside an idle thread.
CELERY_TASK_ACKS_LATE = True
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_HIJACK_ROOT_LOGGER = False
CELERY_WORKER_REDIRECT_STDOUTS = False

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "plain": {
            "class": "occamweb.logs.Discreet",
            "format": "%(asctime)s %(levelname)s %(name)s: %(message)s",
        }
    },
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {"django": {"level": "ERROR", "handlers": []}, "waitress.queue": {"level": "ERROR"}},
}
