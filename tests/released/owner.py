"""The user whose data a release's folder holds."""

import re
from email import message_from_bytes, policy

from tests.mail_server import link
from tests.service import eventually
from tests.visitor import Visitor

ADDRESS = "researcher@example.org"


def signed_in(service):
    """By the link in the mail, which `occam serve` leaves in its data folder."""
    visitor, folder = Visitor(service), service.folder / "data" / "mail"
    visitor.submit("/account/sign-in/", email=ADDRESS)

    def mail():
        written = (path.read_bytes() for path in folder.glob("*"))
        return next((each for each in written if re.search(rb"/prove/\S+\s", each)), None)

    message = message_from_bytes(eventually(mail), policy=policy.default)
    assert visitor.submit(link(message)).status_code == 302
    return visitor
