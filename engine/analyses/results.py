"""What every analysis's result can be asked for. The registry pairs it with its report."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from engine.analyses.follow_ups import FollowUps, Procedure
from engine.data.study import Study
from engine.errors import OptionError
from engine.options import Options

if TYPE_CHECKING:
    from engine.prediction.pipeline import Pipeline
    from engine.prediction.predictor import Predictor


class Attachment(NamedTuple):
    """A file that comes with a result. It may hold cases, so it is never shared."""

    name: str
    content: bytes


class Result:
    def follow_ups(self) -> FollowUps:
        return FollowUps()

    def attachment(self) -> Attachment | None:
        return None

    def pipeline(self) -> "Pipeline":
        """Its model, ready for new cases. Nothing is run again."""
        raise OptionError("This analysis has no model to predict with.", option="save")

    def r_files(self) -> dict[str, bytes]:
        """The data, and a script that repeats this in R."""
        raise OptionError("This analysis can't be exported to R.", option="export_r")


@dataclass(frozen=True, eq=False)
class LearnedResult(Result):
    """A result that has a Predictor.

    Its methods import kernels only when they are called, since `import occam` loads some results.
    """

    study: Study

    def learned_by(self) -> tuple[str, Options]:
        """The analysis and the options that would learn its predictor again."""
        raise NotImplementedError

    def predictor(self) -> "Predictor":
        raise NotImplementedError

    def procedure(self) -> Procedure:
        analysis, options = self.learned_by()
        return {"analysis": analysis, "options": options.as_dict()}

    def pipeline(self) -> "Pipeline":
        from engine.prediction.assembly import pipeline_of

        return pipeline_of(self.study, self.predictor(), *self.learned_by())
