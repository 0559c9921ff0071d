"""Handing mail to the mail server, and noting its fate."""

import logging
import smtplib
import ssl

from django.core.mail.message import sanitize_address
from django.utils.encoding import force_bytes

from jobs.emails import letter
from jobs.mail_backends import erase_unclaimed_mail
from jobs.models import Mail
from jobs.models.mail import LEASE
from jobs.patience import patiently, pulsing

logger = logging.getLogger(__name__)

_TOO_LARGE, _FOR_ITS_SIZE = 552, (b"5.3.4", b"5.2.3")  # of RFC 5321, and of RFC 3463
_UNREACHABLE = "The mail server can't be reached, or takes no mail."
_INSECURE = "The mail server offers no TLS or no login, or its certificate can't be trusted."


def send_next() -> bool:
    """Send the next mail that is due. Returns False if there is none, or the server is down."""
    if not (mail := Mail.claim()):
        return False
    try:
        sanitize_address(mail.address, "utf-8")
    except ValueError:  # Django's validator passes domains that have no form in ASCII
        mail.mark_unsent("The address is not valid.", for_good=True)
        return True
    try:
        with pulsing(mail.renew_lease, LEASE.total_seconds() / 4):
            _send(mail)
    except smtplib.SMTPRecipientsRefused as error:
        _note_refusal(mail, max(code for code, _ in error.recipients.values()))
    except smtplib.SMTPDataError as error:
        _note_refusal(mail, error.smtp_code)
    except OSError as error:
        logger.warning(
            "Mail %s was not sent, and will be tried again: %s", mail.id, type(error).__name__
        )
        insecure = isinstance(error, smtplib.SMTPNotSupportedError | ssl.SSLError)
        mail.mark_unsent(_INSECURE if insecure else _UNREACHABLE, for_good=False)
        return False
    except Exception:
        logger.exception("Mail %s could not be written.", mail.id)
        mail.mark_unsent("It failed through a fault in occamweb.", for_good=False)
    else:
        if not patiently(mail.mark_sent):  # it was deleted while it was being written
            erase_unclaimed_mail()
    return True


def _note_refusal(mail: Mail, code: int) -> None:
    mail.mark_unsent(f"The mail server refused it, with code {code}.", for_good=code >= 500)


def _send(mail: Mail) -> None:
    """Send a mail, without its attachments if they can't be made or are too large."""
    try:
        message = letter(mail)
    except Exception:
        logger.exception("Mail %s goes without its attachments.", mail.id)
        message = letter(mail, attach=False)
    try:
        message.send()
    except (smtplib.SMTPResponseException, smtplib.SMTPRecipientsRefused) as error:
        if not message.attachments or not _is_for_size(error):
            raise
        letter(mail, attach=False).send()


def _is_for_size(error: smtplib.SMTPResponseException | smtplib.SMTPRecipientsRefused) -> bool:
    if isinstance(error, smtplib.SMTPRecipientsRefused):
        code, text = max(error.recipients.values())
    else:
        code, text = error.smtp_code, force_bytes(error.smtp_error)
    return code == _TOO_LARGE or text.startswith(_FOR_ITS_SIZE)
