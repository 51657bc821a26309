"""The model that the front desk uses, under which settings, and whether it may be used."""

from dataclasses import dataclass
from functools import cached_property
from typing import Generic, TypeVar

import pandas as pd
from sklearn.pipeline import Pipeline

from innsight.base.artifacts import Results
from innsight.base.results import Provenance
from innsight.desk.edits import Edits
from innsight.errors import UserError, quoted
from innsight.study.added.kit import Kit
from innsight.study.answers import open_findings
from innsight.study.boundary import source_columns
from innsight.study.dedupe import booking_time_columns
from innsight.study.model_file import SavedModel
from innsight.study.novelty import Profile
from innsight.study.settings import StudyConfig
from innsight.study.stages import AUDIT, MODEL
from innsight.table import schema
from innsight.table.description import Description

S = TypeVar("S", bound=StudyConfig, covariant=True)

STUDY_KEYS = {"dataset", "digest", "boundary", "leaks"}
NOT_PROMOTED = (
    "The workspace has a newer study, whose model has not been promoted. `innsight update` says "
    "whether it should be."
)


def label_of(evaluated: str) -> str:
    """Return what sheets call a study's model, evaluated or refitted, by the former's digest."""
    return f"m{evaluated[:11]}"  # with a letter first, no spreadsheet takes it for a number


@dataclass(frozen=True)
class Desk(Generic[S]):
    """All that advice on new bookings rests on. `Study.desk` makes one."""

    model: SavedModel
    source: str  # the model's path or address
    study: Results  # what was saved beside it, or else in the workspace; see `comes_from`
    settings: S  # those in force. The table's description comes with the model
    edits: Edits  # since `study` was made
    described_today: Description  # what the workspace now says of the model's table
    newer: Results | None = None  # the workspace's study, while that has not been promoted

    @property
    def pipeline(self) -> Pipeline:
        return self.model.pipeline

    @property
    def provenance(self) -> Provenance:
        return self.model.provenance

    @property
    def profile(self) -> Profile | None:
        return self.model.profile

    @property
    def description(self) -> Description:
        """Return the description for other files, to which its day of export does not apply."""
        description: Description = self.pipeline["rows"].described()
        return description.model_copy(update={"exported": None})

    @property
    def columns(self) -> list[str]:
        """Return the admitted columns and groupings."""
        return list(self.pipeline["rows"].columns)

    @property
    def inputs(self) -> list[str]:
        """Return the columns that a file must have to be scored."""
        return source_columns(self.description, self.columns)

    @cached_property
    def kit(self) -> Kit:
        return Kit(self.pipeline["rows"].kit)

    @property
    def added(self) -> list[str]:
        """Return the columns of its own and declared features."""
        return list(self.pipeline["rows"].added)

    @property
    def dropped(self) -> tuple[str, ...]:
        """Return the booking-time columns that its study took out."""
        early = booking_time_columns(self.description)
        return tuple(name for name in early if name not in self.columns)

    @property
    def label(self) -> str:
        return label_of(self.provenance.refitted_from or self.model.digest)

    def named(self) -> str:
        """Return the line that says which model this is."""
        family, refitted = self.pipeline["model"].family, self.provenance.refitted_from
        kind = "refitted on every matured outcome" if refitted else "as evaluated"
        return f"Model: {self.source} ({family}, {kind}; {self.provenance.caption()})."

    def comes_from(self, provenance: Provenance) -> bool:
        """Return whether a result with this provenance is of the study that made the model."""
        stated = STUDY_KEYS & provenance.model_fields_set
        return all(getattr(self.provenance, key) == getattr(provenance, key) for key in stated)

    def is_of_its_study(self) -> bool:
        """Return whether the scores and threshold in `study` are those of this very recipe."""
        evaluated = self.provenance.refitted_from or self.model.digest
        return MODEL in self.study and self.study[MODEL].digest == evaluated

    def stale_notes(self) -> list[str]:
        """Return what has been edited since the model was trained, where that is known."""
        if self.newer:
            return [NOT_PROMOTED]
        is_another = MODEL in self.study and not self.is_of_its_study()
        return [] if is_another else self.edits.notes()

    def late_columns(self) -> str:
        """Return, in words, what it took for known at booking and is now said to come later."""
        trained, inputs = self.description.columns, [*self.inputs, *self.kit.needs(self.added)]
        return ", ".join(
            f'"{name}" ({column.timing})'
            for name, column in self.described_today.columns.items()
            if name in inputs
            and name in trained
            and trained[name].timing == "booking" != column.timing
        )

    def require_no_late_column(self) -> None:
        if late := self.late_columns():
            how = "`innsight update --promote`" if self.newer else "`dvc repro` or `innsight run`"
            raise UserError(
                f"{self.source} uses {late}, which the description "
                f"{self.described_today.name} now says is written after booking. It would mislead "
                f"on new bookings. Train again with {how}, and use that model."
            )

    def require_fit_for(self, bookings: pd.DataFrame, file: str) -> None:
        """Refuse a model with a column that has since been declared late.

        Refuse a simulated or leaky one too, unless the simulator made these bookings.
        """
        self.require_no_late_column()
        places = bookings[schema.PROPERTY].cat.categories
        if len(places) and places.str.startswith("Simulated ").all():
            return
        if self.provenance.simulated:
            raise UserError(
                f"{self.source} was trained on simulated bookings, and says nothing of those in "
                f"{file}. Train on your own history first: `innsight init DIR --from HISTORY`, or "
                "`innsight run dataset=... data=...`."
            )
        if self.provenance.leaky:
            raise UserError(
                f"{self.source} is leaky: {', and '.join(self.provenance.leaks)}. It would "
                f"mislead on {file}. Train again with boundary=booking and a split by time "
                "(without dates, split=grouped)."
            )
        if (audit := self.study.get(AUDIT)) and self.comes_from(audit.provenance):
            kept = [name for name, column in self.described_today.columns.items() if column.keep]
            unanswered = [name for name in self.inputs if name not in kept]
            if leaking := open_findings(self.study, "leak", unanswered):
                raise UserError(
                    f"{self.source} is leaky: the audit finds the outcome in {quoted(leaking)}. It "
                    f"would mislead on {file}. Give each a later `timing` and train again, or add "
                    "`keep: YOUR REASON`."
                )


AnyDesk = Desk[StudyConfig]
