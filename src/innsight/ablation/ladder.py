"""The studies that lead from a hurried score to an honest one, each mending one thing."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal

import pandas as pd

from innsight.errors import UserError, suggestion
from innsight.study.boundary import admitted, late_among
from innsight.study.dedupe import booking_time_columns, deduped
from innsight.study.keys import row_keys
from innsight.study.settings import Boundary, Dedupe, Split
from innsight.table import schema
from innsight.table.description import Description

# As under conf/split/, so that `innsight run` repeats any rung.
RANDOM = Split(name="random", test_share=0.3, validation_share=0.2, folds=1, refit=False)
GROUPED = RANDOM.model_copy(update={"name": "grouped"})
CHRONOLOGICAL = Split(name="chronological", test_share=0.25, validation_share=0.2, folds=1)
AS_OF = Split(name="as_of", test_share=0.25, validation_share=0.3, folds=1)
CHECK_IN = Boundary(name="check_in", timings=("booking", "lifetime", "check_in"))
OUTCOME = Boundary(name="outcome", timings=(*CHECK_IN.timings, "outcome"))

Kind = Literal["rung", "reference", "reseeded", "put back", "taken out"]


@dataclass(frozen=True)
class Variant:
    """One study. Its `subject` is the trap that a rung leaves behind, or a column."""

    kind: Kind
    subject: str
    dedupe: Dedupe
    boundary: Boundary
    split: Split
    seed: int

    @property
    def name(self) -> str:
        if self.kind == "rung":
            return f"no {self.subject}" if self.subject else "hurried"
        others = {"reference": "reference for the columns", "reseeded": "reference, next seed"}
        return others.get(self.kind, f"{self.subject} {self.kind}")

    def settings(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in ("dedupe", "boundary", "split", "seed")}


@dataclass
class Ladder:
    rungs: list[Variant]
    not_applicable: dict[str, str] = field(default_factory=dict)  # why, by trap

    def mend(self, trap: str, lacking: str | None, **settings: Any) -> None:
        """Add a rung with these settings changed, unless the table is `lacking` something."""
        rung = replace(self.rungs[-1], subject=trap, **settings)
        if lacking:
            self.not_applicable[trap] = lacking
            self.rungs[-1] = replace(rung, subject=self.rungs[-1].subject)
        else:
            self.rungs.append(rung)


def ladder(
    bookings: pd.DataFrame, description: Description, boundary: Boundary, split: Split, seed: int
) -> Ladder:
    """Return the rungs. They keep the user's cutoff, and the columns that `boundary` drops."""
    early = tuple(name for name in boundary.add if not late_among(description, [name]))
    outcome, check_in, booking = (
        each.model_copy(update={"add": early, "drop": boundary.drop})
        for each in (OUTCOME, CHECK_IN, Boundary())
    )
    steps = Ladder([Variant("rung", "", Dedupe(name="keep"), outcome, RANDOM, seed)])
    for trap, inside, when in (
        ("outcome columns", check_in, "with the outcome"),
        ("late columns", booking, "between booking and check-in"),
    ):
        same = admitted(description, inside) == admitted(description, steps.rungs[-1].boundary)
        steps.mend(trap, f"no column is written {when}" if same else None, boundary=inside)
    same = len(deduped(bookings, description, Dedupe())) == bookings[schema.OUTCOME].count()
    steps.mend("copies", "no row repeats another" if same else None, dedupe=Dedupe())

    def like_the_users(usual: Split) -> Split:
        period = {"cutoff": split.cutoff, "test_share": split.test_share} if split.in_time else {}
        return split if split.name == usual.name else usual.model_copy(update=period)

    if schema.ARRIVAL not in bookings:
        steps.mend("twins split apart", None, split=like_the_users(GROUPED))
        steps.not_applicable["shuffling"] = (
            "the description has no roles.arrival, so even the last rung is shuffled and tends "
            "to flatter the model"
        )
    else:
        steps.mend("shuffling", None, split=like_the_users(CHRONOLOGICAL))
    if schema.ARRIVAL in bookings and schema.BOOKED in bookings:
        steps.mend("early bookings", None, split=like_the_users(AS_OF))
    else:
        steps.not_applicable["early bookings"] = (
            "the as_of split needs roles.arrival, and roles.booked or roles.lead_time"
        )
    return steps


def column_variants(
    steps: Ladder, description: Description, without: tuple[str, ...]
) -> list[Variant]:
    """Return the honest study with each late column put back, and each of `without` taken out.

    They skip the refit on the validation rows, which halves their cost. So does their reference.
    """
    honest = next(rung for rung in reversed(steps.rungs) if rung.split.name != "as_of")
    inside, once = honest.boundary, honest.split.model_copy(update={"refit": False})
    reference = replace(honest, kind="reference", subject="", split=once)
    used = admitted(description, inside)
    for name in without:
        if name not in used:
            raise UserError(
                f'ablation.without: "{name}" is not a column of the honest model.'
                f"{suggestion(name, used)} Choose among {', '.join(used)}."
            )

    def changed(kind: Kind, name: str, key: str) -> Variant:
        boundary = inside.model_copy(update={key: (*getattr(inside, key), name)})
        return replace(reference, kind=kind, subject=name, boundary=boundary)

    late = admitted(description, inside.model_copy(update={"timings": CHECK_IN.timings}))
    variants = [changed("put back", name, "add") for name in late if name not in used]
    variants += [changed("taken out", name, "drop") for name in dict.fromkeys(without)]
    reseeded = replace(reference, kind="reseeded", seed=reference.seed + 1)
    return [reference, reseeded, *variants] if variants else []


def whole_blocks(bookings: pd.DataFrame, description: Description, rows: int) -> pd.DataFrame:
    """Return about `rows` of the bookings, each with all its twins. No outcome is read."""
    if len(bookings) <= rows:
        return bookings
    lots = pd.util.hash_array(row_keys(bookings, booking_time_columns(description))) / 2.0**64
    return bookings[lots < rows / len(bookings)].reset_index(drop=True)
