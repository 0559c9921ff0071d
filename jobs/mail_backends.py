"""The two ways for mail to leave: through a mail server, or into a folder."""

import re
import ssl
from contextlib import suppress
from email.parser import BytesHeaderParser
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.mail import EmailMessage
from django.core.mail.backends import filebased, smtp

from jobs.models import Mail


class SmtpBackend(smtp.EmailBackend):
    """Uses STARTTLS wherever the server offers it. The settings require it for a login."""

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


class FolderBackend(filebased.EmailBackend):
    """For the embedded service with no mail server: write each message, and print its link."""

    def write_message(self, message: EmailMessage) -> Any:
        super().write_message(message)
        link = re.search(r"^http\S+/(prove|shared)/\S+$", str(message.body), re.M)
        print(
            f"Mail to {message.to[0]} is in {self.file_path}. {link[0] if link else ''}", flush=True
        )


def erase_unclaimed_mail() -> None:
    """Delete the folder's messages whose rows are gone. A Message-ID starts with its row's id."""
    if not (paths := list(Path(settings.EMAIL_FILE_PATH).glob("*.log"))):
        return
    claimed = set(map(str, Mail.objects.values_list("id", flat=True)))
    for path in paths:
        with suppress(FileNotFoundError):  # another thread was sooner
            with path.open("rb") as file:
                headers = BytesHeaderParser().parsebytes(file.read(2**14))
            found = re.search("<(.*)@", headers.get("Message-ID", ""))
            if found and found[1] not in claimed:
                path.unlink()
