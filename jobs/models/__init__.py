from jobs.models.counter import Counter
from jobs.models.earlier_recipe import EarlierRecipe
from jobs.models.job import Job
from jobs.models.mail import Mail
from jobs.models.owner import Owner
from jobs.models.part import Part
from jobs.models.proof import Proof
from jobs.models.token import Token
from jobs.models.upload import Upload

__all__ = ["Counter", "EarlierRecipe", "Job", "Mail", "Owner", "Part", "Proof", "Token", "Upload"]
