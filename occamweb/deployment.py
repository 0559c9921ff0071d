"""The settings that differ between the embedded service and production."""

import hashlib
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

import environ
from django.core.exceptions import ImproperlyConfigured
from platformdirs import user_data_path

from occamweb.secret import stored_secret

env = environ.Env()

SQLITE_FILE = "occamweb.sqlite3"
_LOOPBACK = ["127.0.0.1", "localhost"]
# Not smtps://, which django-environ takes for STARTTLS, and most other programs for SSL.
_MAIL_PORTS = {"smtp": 25, "smtp+tls": 587, "smtp+ssl": 465}
_NEEDED = {
    "OCCAM_SECRET_KEY": "50 or more random characters, as from: openssl rand -hex 32",
    "OCCAM_URL": "the site's address, such as https://occam.example.edu",
    "OCCAM_CONTACT": "the email address that every page gives for help",
    "OCCAM_DATABASE_URL": "such as postgres://occam:password@localhost/occam",
    "OCCAM_REDIS_URL": "such as redis://localhost:6379/0",
    "OCCAM_EMAIL_URL": "such as smtp+tls://user:password@smtp.example.edu:587",
    "OCCAM_DATA_DIR": "a folder that all the processes share, unless OCCAM_STORAGE_URL is set",
}


def data_folder() -> Path:
    return Path(env.str("OCCAM_DATA_DIR", "") or user_data_path("occamweb")).expanduser().resolve()


def embedded(folder: Path) -> dict[str, Any]:
    secret = stored_secret(folder)
    database = {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": folder / SQLITE_FILE,
        "OPTIONS": {
            # Without IMMEDIATE, writers in several threads fail at once instead of waiting.
            "transaction_mode": "IMMEDIATE",
            "timeout": 20,
            "init_command": "PRAGMA journal_mode=WAL;PRAGMA synchronous=NORMAL;"
            "PRAGMA secure_delete=ON",
        },
    }
    return {
        "SECRET_KEY": secret,
        "SITE_URL": env.str("OCCAM_EMBEDDED_URL", "http://127.0.0.1:8000"),
        "ALLOWED_HOSTS": _LOOPBACK,
        "DATABASES": {"default": database},
        # Browsers share cookies between ports, and two sites would overwrite each other's.
        "SESSION_COOKIE_NAME": "occamweb-" + hashlib.sha256(secret.encode()).hexdigest()[:8],
        "CELERY_BROKER_URL": "memory://localhost/",
        "CELERY_BROKER_TRANSPORT_OPTIONS": {"polling_interval": 0.02},
        "EMAIL_BACKEND": "jobs.mail_backends.FolderBackend",
        **(_mail_server() if env.str("OCCAM_EMAIL_URL", "") else {}),
    }


def check_production() -> None:
    # Not env.str, which would take a key that starts with $ for the name of another variable.
    missing = [name for name in _NEEDED if not os.environ.get(name)]
    if len(set(secret := os.environ.get("OCCAM_SECRET_KEY", ""))) < 8 or len(secret) < 50:
        missing.append("OCCAM_SECRET_KEY")
    if missing:
        lines = (f"  {name}: {_NEEDED[name]}" for name in dict.fromkeys(missing))
        raise ImproperlyConfigured("\n".join(["Set these environment variables:", *lines]))
    if not re.fullmatch(r"[^@\s:]+@[^@\s]+", os.environ["OCCAM_CONTACT"]):
        raise ImproperlyConfigured("OCCAM_CONTACT must be one email address, and nothing else.")
    url = urlsplit(env.str("OCCAM_URL"))
    local = url.scheme == "http" and url.hostname in _LOOPBACK
    if not (local or (url.scheme == "https" and url.hostname)) or url.path.strip("/"):
        raise ImproperlyConfigured(
            "OCCAM_URL must be https:// and a host name, with no path. For a trial on this "
            "machine, it may be http://localhost:8000."
        )


def production() -> dict[str, Any]:
    url = env.str("OCCAM_URL").rstrip("/")
    secure = url.startswith("https:")
    database = env.db_url("OCCAM_DATABASE_URL") | {"CONN_MAX_AGE": 60, "CONN_HEALTH_CHECKS": True}
    database["OPTIONS"] = {"connect_timeout": 5} | database.get("OPTIONS", {})
    return {
        "SECRET_KEY": os.environ["OCCAM_SECRET_KEY"],
        "SITE_URL": url,
        "ALLOWED_HOSTS": [urlsplit(url).hostname],
        "CSRF_TRUSTED_ORIGINS": [url],
        "DATABASES": {"default": database},
        "CELERY_BROKER_URL": env.str("OCCAM_REDIS_URL"),
        # An upload mustn't wait for a broker that is down or hangs: the job's row is enough.
        # A worker goes on trying, since its consumer has a setting of its own for retries.
        "CELERY_BROKER_TRANSPORT_OPTIONS": {
            "socket_connect_timeout": 2,
            "socket_timeout": 2,
            "max_retries": 0,
            # Other programs, and other sites of ours, may share the Redis.
            "global_keyprefix": f"occamweb:{urlsplit(url).netloc}:",
        },
        # Or an error in a reply, as from a Redis that is full or read-only, would end the worker.
        "CELERY_BROKER_CHANNEL_ERROR_RETRY": True,
        "SESSION_COOKIE_SECURE": secure,
        "CSRF_COOKIE_SECURE": secure,
        "SECURE_SSL_REDIRECT": secure,
        "SECURE_HSTS_SECONDS": 365 * 24 * 3600 if secure else 0,
        # They would have HSTS bind every subdomain, which is not this site's to decide.
        "SILENCED_SYSTEM_CHECKS": ["security.W005", "security.W021"],
        **_mail_server(),
    }


def storage() -> dict[str, Any]:
    """The data folder, unless OCCAM_STORAGE_URL names a bucket."""
    if not (text := os.environ.get("OCCAM_STORAGE_URL")):
        return {"BACKEND": "jobs.storage.DurableStorage"}
    with suppress(ValueError):  # whose message could quote the secret
        url = urlsplit(text)
        bucket, _, prefix = url.path.strip("/").partition("/")
        if (
            url.scheme in ("http", "https")
            and url.hostname
            and bucket
            and "@" not in url.path
            and url.port != 0
        ):
            from botocore.config import Config

            options = {
                "endpoint_url": f"{url.scheme}://{url.netloc.rpartition('@')[2]}",
                "access_key": url.username and unquote(url.username),
                "secret_key": url.password and unquote(url.password),
                "bucket_name": bucket,
                "location": prefix,
                "region_name": dict(parse_qsl(url.query)).get("region", "us-east-1"),
                "querystring_expire": 24 * 3600,
                "max_memory_size": 10**7,
                "client_config": Config(
                    signature_version="s3v4",
                    s3={"addressing_style": "path"},
                    connect_timeout=5,
                    retries={"mode": "standard"},
                ),
            }
            return {"BACKEND": "jobs.s3.BucketStorage", "OPTIONS": options}
    raise ImproperlyConfigured(
        "OCCAM_STORAGE_URL must be like https://KEY:SECRET@s3.example.edu/bucket, with any of "
        "/ ? # [ ] % in the key or the secret percent-encoded."
    )


def _mail_server() -> dict[str, Any]:
    with suppress(ValueError):  # whose message could quote the password
        url = urlsplit(env.str("OCCAM_EMAIL_URL"))
        cut_short = "@" in url.path + url.query + url.fragment
        if url.scheme in _MAIL_PORTS and url.hostname and not cut_short:
            config: dict[str, Any] = env.email_url("OCCAM_EMAIL_URL")
            login = f"{config['EMAIL_HOST_USER']}{config['EMAIL_HOST_PASSWORD']}"
            if login.isascii():  # smtplib can send no other
                del config["EMAIL_FILE_PATH"]  # the address's path, which is not the mail folder
                return config | {
                    "EMAIL_BACKEND": "jobs.mail_backends.SmtpBackend",
                    "EMAIL_PORT": url.port or _MAIL_PORTS[url.scheme],
                    "EMAIL_USE_TLS": url.scheme == "smtp+tls"
                    or (url.scheme == "smtp" and bool(url.username or url.password)),
                }
    raise ImproperlyConfigured(
        "OCCAM_EMAIL_URL must be smtp://, smtp+tls:// or smtp+ssl:// and a host. A user and "
        "password must be ASCII, with any of / ? # [ ] % percent-encoded."
    )
