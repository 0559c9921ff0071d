from jobs.models.job import Job
from jobs.models.owner import Owner
from jobs.models.upload import Upload

__all__ = ["Job", "Owner", "Upload"]
