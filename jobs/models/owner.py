import uuid

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.db import models


class Owner(AbstractBaseUser):
    """Whom jobs and uploads belong to: a browser, the scripts at one address, or an account.

    An account is an owner whose email address has been proved. Nobody has a password.
    """

    USERNAME_FIELD = "email"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    email = models.EmailField(unique=True, null=True)  # noqa: DJ001  # many owners have none
    party = models.CharField(
        max_length=64,
        db_index=True,
        help_text="whose quotas apply: the account's, or those of a client address, hashed",
    )
    is_shared = models.BooleanField(default=False, help_text="by all scripts at one address")
    is_staff = models.BooleanField(default=False)
    created = models.DateTimeField(auto_now_add=True)

    objects = BaseUserManager["Owner"]()

    def __str__(self) -> str:
        return self.email or f"anonymous {str(self.id)[:8]}"

    def get_username(self) -> str:
        return str(self)

    @classmethod
    def account(cls, email: str) -> "Owner":
        fresh = uuid.uuid4()
        return cls.objects.get_or_create(email=email, defaults={"id": fresh, "party": fresh.hex})[0]

    def has_usable_password(self) -> bool:
        return False

    def has_perm(self, *_: object) -> bool:
        return self.is_staff

    has_module_perms = has_perm
