"""What the runner hands to the analysis."""

from dataclasses import dataclass, replace

from ..execution.collect import Gathered
from ..results import ClassifierResult, Cost
from ..suite.experiment import Candidate


@dataclass(frozen=True)
class ModelRun:
    """One classifier on one dataset."""

    known: ClassifierResult
    """Its record, with all that needs no statistics."""
    candidate: Candidate
    gathered: Gathered | None = None
    """None if it failed."""
    cost: Cost | None = None

    @property
    def name(self) -> str:
        return self.known.name

    def exported_to(self, place: str) -> "ModelRun":
        return replace(self, known=self.known.model_copy(update={"exported": place}))
