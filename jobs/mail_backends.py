"""The two ways for mail to leave: through a mail server, or into a folder."""

import re
import smtplib
import ssl
import uuid
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.mail import EmailMessage
from django.core.mail.backends import smtp
from django.core.mail.backends.base import BaseEmailBackend
from django.utils import timezone

from jobs.models import Mail


class _PatientWithData(smtplib.SMTP):
    def data(self, msg: Any) -> tuple[int, bytes]:
        """RFC 5321 (4.5.3.2.6) allows ten minutes. To give up sooner would send a second copy."""
        if self.sock:
            self.sock.settimeout(600)
        try:
            return super().data(msg)
        finally:
            if self.sock:
                self.sock.settimeout(self.timeout)


class _PatientOverSsl(_PatientWithData, smtplib.SMTP_SSL):
    pass


class SmtpBackend(smtp.EmailBackend):
    """SMTP with STARTTLS wherever the server offers it. The settings require that for a login."""

    @property
    def connection_class(self) -> type[smtplib.SMTP]:
        return _PatientOverSsl if self.use_ssl else _PatientWithData

    def close(self) -> None:
        """A server that took the message has it, however it takes its leave."""
        with suppress(OSError):
            super().close()

    def open(self) -> bool | None:
        opened = super().open()
        if opened and self.connection and not (self.use_tls or self.use_ssl):
            self.connection.ehlo_or_helo_if_needed()
            if self.connection.has_extn("starttls"):
                # A relay's certificate is often self-signed, and the alternative is clear text
                # (RFC 7435). Where TLS is required, the certificate is checked.
                context = ssl.create_default_context()
                context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
                self.connection.starttls(context=context)
        return opened


class FolderBackend(BaseEmailBackend):
    """For the embedded service with no mail server: write each message, and print its link.

    Django's own backend may put several messages in one file, and then none can be deleted alone.
    """

    def send_messages(self, email_messages: Sequence[EmailMessage]) -> int:
        (folder := Path(settings.EMAIL_FILE_PATH)).mkdir(exist_ok=True)
        for message in email_messages:
            name = f"{timezone.now():%Y%m%d-%H%M%S}-{uuid.uuid4().hex}.log"
            (folder / name).write_bytes(message.message().as_bytes())
            link = re.search(r"^http\S+/(prove|shared)/\S+$", str(message.body), re.M)
            print(f"Mail to {message.to[0]} is in {folder}. {link[0] if link else ''}", flush=True)
        return len(email_messages)


def erase_unclaimed_mail() -> None:
    """Delete the folder's messages whose rows are gone. A Message-ID starts with its row's id."""
    if not (paths := list(Path(settings.EMAIL_FILE_PATH).glob("*.log"))):
        return
    claimed = {str(key).encode() for key in Mail.objects.values_list("id", flat=True)}
    for path in paths:
        with suppress(FileNotFoundError):  # another thread was sooner
            if not claimed.issuperset(re.findall(rb"\nMessage-ID: <(.*?)@", path.read_bytes())):
                path.unlink()
