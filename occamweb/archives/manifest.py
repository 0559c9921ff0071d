"""The list of what an archive holds. Another site's is checked against these types."""

from typing import Annotated, Any, Literal

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field

from engine.analyses.follow_ups import Standing
from jobs.models.earlier_recipe import MOST_KEPT
from jobs.models.job import LONGEST_NAME

MANIFEST = "occamweb.json"
MOST_FILES, MOST_JOBS = 200, 5_000

Text = Annotated[str, Field(max_length=100_000)]
Place = Annotated[int, Field(ge=0, lt=MOST_FILES)]


class _Entry(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)


class FileEntry(_Entry):
    """An upload. Its `parts` are the places of earlier ones, and its `recipes` end with its own."""

    kind: Literal["file", "rows", "joined", "pair"]
    name: str = Field(min_length=1, max_length=255)
    path: Text = ""
    parts: list[Place] = Field([], max_length=2)
    recipes: list[dict[str, Any]] = Field([], max_length=MOST_KEPT + 1)


class Reading(_Entry):
    recipe: dict[str, Any] = {}
    function_values: bool = False
    item_list: bool = False


class NextSteps(_Entry):
    """The part of a job's FollowUps that can start nothing but a Fit."""

    examiner: Literal["", "fit", "sb-fit"] = ""
    searched_from: Text | None = None
    carried: dict[Literal["impossible"], Text] = {}
    best: Standing | None = None


class JobEntry(_Entry):
    analysis: Text
    file: Place
    reading: Reading
    options: dict[str, Any]
    report: Text
    name: str = Field("", max_length=LONGEST_NAME)
    starred: bool = False
    started: AwareDatetime
    ended: AwareDatetime
    next_steps: NextSteps = NextSteps()


class Manifest(_Entry):
    """`latest` is the place of the data set's newest version."""

    version: Literal[1]
    program: Text
    latest: Place
    files: list[FileEntry] = Field(max_length=MOST_FILES)
    jobs: list[JobEntry] = Field(max_length=MOST_JOBS)
