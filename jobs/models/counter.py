from datetime import timedelta

from django.db import models
from django.utils import timezone
from django.utils.crypto import salted_hmac


class Counter(models.Model):
    """How often something was done in one window of time, counted across all web processes."""

    key = models.CharField(max_length=40, primary_key=True)
    count = models.PositiveIntegerField(default=0)
    expires = models.DateTimeField(db_index=True)

    def __str__(self) -> str:
        return self.key

    @classmethod
    def allows(cls, what: str, most: float, window: timedelta) -> bool:
        """Count one more, unless there were `most` already. 0 is no limit."""
        if not most:
            return True
        now = timezone.now()
        key = salted_hmac(
            "counter", f"{what} {now.timestamp() // window.total_seconds()}"
        ).hexdigest()
        Counter.objects.bulk_create([Counter(key=key, expires=now + window)], ignore_conflicts=True)
        return bool(cls.objects.filter(key=key, count__lt=most).update(count=models.F("count") + 1))
