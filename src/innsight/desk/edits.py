"""The edits since a study was made. Importing this module does not import pandas."""

from dataclasses import dataclass, field

from innsight.base.artifacts import Results
from innsight.study.settings import Costs
from innsight.study.stages import FIT, KNOWN, PREDICTIONS
from innsight.table.description import Description

UNFINISHED = "`dvc repro` began on new settings and did not finish"
NOT_REFITTED = "its model has not been refitted on the latest outcomes"
NAMED = 5  # edits in a note


@dataclass(frozen=True)
class Edits:
    """What has been edited since a study was made."""

    changes: list[str] = field(default_factory=list)  # in words; new costs are not among them
    costs: Costs | None = None  # those that apply today, where the study's origin is known
    description: Description | None = None  # likewise
    digest: str | None = None  # of the study's table, unless that has changed
    remedy: str = "dvc repro"
    certain: bool = True  # else the changes may be words that were typed for the study

    def allow_repricing(self, study: Results) -> bool:
        """Return whether the study's predictions are at hand, to choose anew for other costs."""
        saved = (FIT, PREDICTIONS, KNOWN)
        return UNFINISHED not in self.changes and all(artifact in study for artifact in saved)

    def notes(self) -> list[str]:
        """Return what a command that goes on with the study must say first."""
        if not self.changes:
            return []
        more = len(self.changes) - NAMED
        listed = "; ".join([*self.changes[:NAMED], *([f"and {more} more"] if more > 0 else [])])
        if self.certain:
            return [f"STALE: since the study was made, {listed}. Renew it with `{self.remedy}`."]
        return [
            f"The study may be stale, and its own settings apply: {listed}. It does not record "
            "whether they were typed or have been edited since. Run it again to settle that."
        ]
