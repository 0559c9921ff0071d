"""Files in an S3 bucket. Its faults are OSErrors, as a folder's are."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from boto3.exceptions import Boto3Error
from botocore.exceptions import BotoCoreError, ClientError
from storages.backends.s3 import S3Storage


def _with_os_errors(method: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(method)
    def translated(*arguments: Any, **keywords: Any) -> Any:
        try:
            return method(*arguments, **keywords)
        except (Boto3Error, BotoCoreError, ClientError) as error:
            raise ConnectionError(f"S3 failed with {type(error).__name__}.") from error

    return translated


class BucketStorage(S3Storage):  # type: ignore[misc]  # django-storages has no types
    _open = _with_os_errors(S3Storage._open)
    _save = _with_os_errors(S3Storage._save)
    delete = _with_os_errors(S3Storage.delete)
    exists = _with_os_errors(S3Storage.exists)
    size = _with_os_errors(S3Storage.size)
    listdir = _with_os_errors(S3Storage.listdir)
    get_modified_time = _with_os_errors(S3Storage.get_modified_time)
