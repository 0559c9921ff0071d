"""Running analyses as jobs: the rows, the Celery task and the supervised child process."""
