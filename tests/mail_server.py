"""An SMTP server on loopback, which keeps what it is sent."""

import asyncio
import email
import email.policy
import re
import socket
import ssl
import subprocess

from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from tests.service import eventually


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def self_signed(folder):
    """A file with a key and a certificate for loopback."""
    file = folder / "server.pem"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=127.0.0.1"
    names = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", file, "-out", file]
    subprocess.run([*request.split(), *names], check=True, capture_output=True)
    return file


class MailServer:
    """With a `certificate` it offers STARTTLS. It takes a login over any connection."""

    def __init__(self, certificate=None):
        self.port, self.received = free_port(), []
        self.certificate, self.logins, self.encrypted = certificate, [], []
        self.largest, self.too_large, self.seconds_to_answer = None, "552 Too large", 0
        self._running = None

    def start(self):
        context = self.certificate and ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        if context:
            context.load_cert_chain(self.certificate)
        self._running = Controller(
            self,
            hostname="127.0.0.1",
            port=self.port,
            tls_context=context,
            auth_require_tls=False,
            authenticator=self._log_in,
        )
        self._running.start()

    def stop(self):
        if self._running:
            self._running.stop()
        self._running = None

    def _log_in(self, server, session, envelope, mechanism, login):
        self.logins.append((login.password.decode(), bool(session.ssl)))
        return AuthResult(success=True)

    async def handle_RCPT(self, server, session, envelope, address, options):  # noqa: N802
        if address.startswith("nobody@"):
            return "550 No such user"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):  # noqa: N802
        if self.largest and len(envelope.content) > self.largest:
            return self.too_large
        message = email.message_from_bytes(envelope.content, policy=email.policy.default)
        self.encrypted.append(bool(session.ssl))
        self.received += [(address, message) for address in envelope.rcpt_tos]
        await asyncio.sleep(self.seconds_to_answer)
        return "250 OK"

    def to(self, address, subject=""):
        return [m for to, m in self.received if to == address and subject in m["Subject"]]

    def awaited(self, address, subject=""):
        return eventually(lambda: self.to(address, subject))[-1]


def body(message):
    return message.get_body().get_content()


def link(message):
    """Its path."""
    return re.search(r"https?://[^/\s]+(/(?:prove|shared)/\S+)", body(message))[1]


def attachments(message):
    return {
        part.get_filename(): part.get_payload(decode=True) for part in message.iter_attachments()
    }
