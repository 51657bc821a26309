"""The studies that lead from a hurried score to an honest one, each mending one thing."""

from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from innsight.ablation.results import Choices, Kind
from innsight.ablation.stages import Rungs
from innsight.errors import UserError, suggestion
from innsight.study.added.kit import Kit
from innsight.study.boundary import admitted, late_among
from innsight.study.dedupe import booking_time_columns, deduped
from innsight.study.keys import row_keys
from innsight.study.settings import Boundary, Dedupe, Split, StudyConfig
from innsight.table import schema
from innsight.table.description import Description


@dataclass(frozen=True)
class Variant:
    """One study. Its `subject` is the trap that a rung leaves behind, or a column."""

    kind: Kind
    subject: str
    settings: Choices

    @property
    def name(self) -> str:
        if self.kind == "rung":
            return f"no {self.subject}" if self.subject else "hurried"
        others = {"reference": "reference for the columns", "reseeded": "reference, next seed"}
        return others.get(self.kind, f"{self.subject} {self.kind}")

    def changed(self, kind: Kind, subject: str, **settings: Any) -> "Variant":
        return Variant(kind, subject, self.settings.model_copy(update=settings))


class Ladder:
    """The rungs for a table. They keep the user's test period, and the columns that they drop."""

    def __init__(
        self, bookings: pd.DataFrame, config: StudyConfig, usual: Rungs, kit: Kit | None = None
    ) -> None:
        self.kit = kit or Kit(b"")
        self.config, self.usual, description = config, usual, config.dataset
        outcome, check_in = (self._boundary(usual.boundaries[n]) for n in ("outcome", "check_in"))
        keep, random = Dedupe(name="keep"), usual.splits["random"]
        hurried = Choices(dedupe=keep, boundary=outcome, split=random, seed=config.seed)
        self.rungs = [Variant("rung", "", hurried)]
        self.not_applicable: dict[str, str] = {}  # why, by trap
        for trap, inside, when in (
            ("outcome columns", check_in, "with the outcome"),
            ("late columns", self._boundary(Boundary()), "between booking and check-in"),
        ):
            above = self.rungs[-1].settings.boundary
            same = self._admitted(inside) == self._admitted(above)
            self._mend(trap, f"no column is written {when}" * same, boundary=inside)
        same = len(deduped(bookings, description, Dedupe())) == bookings[schema.OUTCOME].count()
        self._mend("copies", "no row repeats another" if same else "", dedupe=Dedupe())
        if schema.ARRIVAL in bookings:
            self._mend("shuffling", split=self._split("chronological"))
        else:
            self._mend("twins split apart", split=self._split("grouped"))
            self.not_applicable["shuffling"] = (
                "the description has no roles.arrival, so even the last rung is shuffled and tends "
                "to flatter the model"
            )
        if schema.ARRIVAL in bookings and schema.BOOKED in bookings:
            self._mend("early bookings", split=self._split("as_of"))
        else:
            self.not_applicable["early bookings"] = (
                "the as_of split needs roles.arrival, and roles.booked or roles.lead_time"
            )

    def _admitted(self, boundary: Boundary) -> list[str]:
        return admitted(self.config.dataset, boundary, self.kit.names)

    def _boundary(self, usual: Boundary) -> Boundary:
        own = self.config.boundary
        early = [name for name in own.add if not late_among(self.config.dataset, [name])]
        add, drop = dict.fromkeys([*usual.add, *early]), dict.fromkeys([*usual.drop, *own.drop])
        return usual.model_copy(update={"add": tuple(add), "drop": tuple(drop)})

    def _split(self, name: str) -> Split:
        own = self.config.split
        period = {"cutoff": own.cutoff, "test_share": own.test_share} if own.in_time else {}
        return own if own.name == name else self.usual.splits[name].model_copy(update=period)

    def _mend(self, trap: str, lacking: str = "", **settings: Any) -> None:
        """Add a rung with these settings changed, unless the table is `lacking` something."""
        rung = self.rungs[-1].changed("rung", trap, **settings)
        if lacking:
            self.not_applicable[trap] = lacking
            rung = replace(rung, subject=self.rungs.pop().subject)
        self.rungs.append(rung)

    def column_variants(self, without: tuple[str, ...]) -> list[Variant]:
        """Return the honest study with each late column put back, and each of `without`, and
        each own or declared feature, taken out.

        They and their reference skip the refit on the validation rows, which halves their cost.
        """
        honest = next(rung for rung in reversed(self.rungs) if rung.settings.split.name != "as_of")
        inside, split = honest.settings.boundary, honest.settings.split
        reference = honest.changed("reference", "", split=split.model_copy(update={"refit": False}))
        added, _ = self.kit.within(self.config.dataset, inside)
        features = self.kit.behind(added)
        used = [*self._admitted(inside), *added, *(feature.name for feature in features)]
        without += tuple(f.columns[0] if len(f.columns) == 1 else f.name for f in features)
        for name in without:
            if name not in used:
                raise UserError(
                    f'ablation.without: "{name}" is not a column of the honest model.'
                    f"{suggestion(name, used)} Choose among {', '.join(used)}."
                )

        def with_one(kind: Kind, name: str, key: str) -> Variant:
            boundary = inside.model_copy(update={key: (*getattr(inside, key), name)})
            return reference.changed(kind, name, boundary=boundary)

        late = self._admitted(self._boundary(self.usual.boundaries["check_in"]))
        variants = [with_one("put back", name, "add") for name in late if name not in used]
        variants += [with_one("taken out", name, "drop") for name in dict.fromkeys(without)]
        reseeded = reference.changed("reseeded", "", seed=self.config.seed + 1)
        return [reference, reseeded, *variants]


def whole_blocks(bookings: pd.DataFrame, description: Description, rows: int) -> pd.DataFrame:
    """Return about `rows` of the bookings, each with all its twins. No outcome is read."""
    if len(bookings) <= rows:
        return bookings
    lots = pd.util.hash_array(row_keys(bookings, booking_time_columns(description))) / 2.0**64
    return bookings[lots < rows / len(bookings)].reset_index(drop=True)
