"""Settings for the embedded service: SQLite, an in-memory broker, and files in one folder."""

import hashlib
from pathlib import Path

import environ
from platformdirs import user_data_path

from engine.assets import ASSETS
from occamweb.secret import stored_secret

env = environ.Env()

DATA_DIR = Path(env.str("OCCAM_DATA_DIR", "") or user_data_path("occamweb")).expanduser().resolve()
DATA_DIR.mkdir(mode=0o700, parents=True, exist_ok=True)

SECRET_KEY = stored_secret(DATA_DIR)
DEBUG = False
ALLOWED_HOSTS = ["127.0.0.1", "localhost"]
ROOT_URLCONF = "occamweb.urls"
TIME_ZONE = "UTC"
USE_I18N = False

INSTALLED_APPS = ["django.contrib.sessions", "django.contrib.staticfiles", "django_htmx", "jobs"]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]
TEMPLATES = [
    {"BACKEND": "django.template.backends.django.DjangoTemplates", "DIRS": [ASSETS / "templates"]}
]

DATABASES = {
    "default": {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": DATA_DIR / "occamweb.sqlite3",
        "OPTIONS": {
            # Without IMMEDIATE, writers in several threads fail at once instead of waiting.
            "transaction_mode": "IMMEDIATE",
            "timeout": 20,
            "init_command": "PRAGMA journal_mode=WAL;PRAGMA synchronous=NORMAL",
        },
    }
}

# The session is a browser's only claim to its jobs, so it lasts as long as browsers allow.
SESSION_COOKIE_AGE = 400 * 24 * 3600
# Browsers share cookies between ports, and two sites on one machine would overwrite each other's.
SESSION_COOKIE_NAME = "occamweb-" + hashlib.sha256(SECRET_KEY.encode()).hexdigest()[:8]

MEDIA_ROOT = DATA_DIR / "files"
FILE_UPLOAD_PERMISSIONS = 0o600
FILE_UPLOAD_DIRECTORY_PERMISSIONS = 0o700
MAX_UPLOAD_BYTES = 10**9

STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSETS / "static"]
WHITENOISE_USE_FINDERS = True

CELERY_BROKER_URL = "memory://localhost/"
CELERY_BROKER_TRANSPORT_OPTIONS = {"polling_interval": 0.02}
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
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {"django": {"level": "ERROR"}, "waitress.queue": {"level": "ERROR"}},
}
