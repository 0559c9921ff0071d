from argparse import ArgumentParser
from typing import Any

from django.core.exceptions import ValidationError
from django.core.management import BaseCommand, CommandError
from django.core.validators import validate_email

from jobs.models import Owner


class Command(BaseCommand):
    help = "Let whoever signs in with this address see and kill all jobs, and use the admin."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("address")
        parser.add_argument("--remove", action="store_true", help="take that right away")

    def handle(self, *_: Any, **options: Any) -> None:
        try:
            validate_email(options["address"])
        except ValidationError:
            raise CommandError("That is not an email address.") from None
        address = options["address"].lower()
        if options["remove"] and not Owner.objects.filter(email=address, is_staff=True).exists():
            raise CommandError(f"{address} is not staff.")
        account = Owner.account(address)
        account.is_staff = not options["remove"]
        account.save()
        self.stdout.write(f"{account} is {'now' if account.is_staff else 'no longer'} staff.")
