"""`innsight.describe`: a drafted description that prints, displays and saves what was assumed."""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from textwrap import wrap
from typing import Any, Self

import pandas as pd
import yaml
from pydantic import PrivateAttr

from innsight.base.progress import working
from innsight.base.sections import Section, Table
from innsight.drafting.draft import Draft, drafted
from innsight.drafting.hints import checked_options
from innsight.errors import UserError, in_python, printable, quoted
from innsight.table import schema
from innsight.table.description import Description, Roles
from innsight.table.source import Paths, files_named
from innsight.table.statuses import spelled_out

PREFACE = """\
# What this table means, as drafted by `innsight init`. Check it, above all each column's `timing`:
#   `booking`    known when the booking is made; only these columns feed the model
#   `lifetime`   changes while the booking lives
#   `check_in`   written on arrival
#   `outcome`    written when the booking ends
# A doubtful column starts out withheld. If you know that it is final at booking, give it
# `timing: booking`. The audit can miss a late column: only the hotel knows when each is written.
# `mask: true` shows a column's values as opaque codes. If none is personal, delete it.
"""
PUT_BACK = "{kind: category, timing: booking}"
HEADINGS = {
    "booking": "Known at booking",
    "lifetime": "Withheld: may change while the booking lives",
    "check_in": "Withheld: may be written at check-in",
    "outcome": "Withheld: written with the outcome",
}


def _inline(value: Any) -> str:
    """Return a value as one line of YAML, in which any text stays that text."""
    line = yaml.safe_dump(
        [value], default_flow_style=True, allow_unicode=True, sort_keys=False, width=10**9
    )
    return " ".join(part.strip() for part in line.splitlines())[1:-1]


def _comment(text: str, indent: str = "") -> Iterator[str]:
    return (f"{indent}# {line}" for line in wrap(printable(text), 96))


class DraftedDescription(Description):
    """A description for `dataset=`, with all that was assumed in drafting it. It holds no rows."""

    _counts: str = PrivateAttr("")
    _notices: list[str] = PrivateAttr([])
    _left_out: dict[str, str] = PrivateAttr({})

    @classmethod
    def of(cls, draft: Draft) -> Self:
        described = cls(**draft.description.model_dump(exclude_unset=True))
        ingested, outcome = draft.ingested, draft.ingested.bookings[schema.OUTCOME]
        described._notices = described.wording().lines(draft.notices)
        described._left_out = draft.left_out
        described._counts = (
            f"{ingested.rows_read:,} rows: {(outcome == 1).sum():,} bookings cancelled, "
            f"{(outcome == 0).sum():,} stayed, {outcome.isna().sum():,} undecided, "
            f"{len(ingested.set_aside):,} rows set aside."
        )
        return described

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write it as commented YAML to a new file, which `dataset=` takes too."""
        path = Path(path).expanduser()
        if path.suffix.lower() not in (".yaml", ".yml") or path.exists():
            raise UserError(f"{path}: name a file that does not exist yet, and ends in .yaml.")
        path.parent.mkdir(parents=True, exist_ok=True)
        file = self.file and Path(os.path.relpath(self.file, path.parent.resolve())).as_posix()
        path.write_text(self.as_yaml(file), "utf-8")
        return path

    def as_yaml(self, file: str | None = None) -> str:
        """Return the description's file. `file` is where it says the table is."""
        values = self.model_dump(mode="json", exclude_defaults=True)
        say = self.wording().phrase
        lines = [say(PREFACE.rstrip())]
        for notice in self._notices:
            lines += ["#", *_comment(notice)]
        head: dict[str, Any] = {"format": self.format, "name": self.name}
        head |= {"file": file} if file else {}
        head |= {k: v for k, v in values.items() if k not in (*head, "file", "roles", "columns")}
        lines += [f"{key}: {_inline(value)}" for key, value in head.items()]
        if self.database:  # JSON's quoting keeps a query's line ends
            query = json.dumps(self.database.query, ensure_ascii=False)
            lines += ["database:", f"  connection: {_inline(self.database.connection)}"]
            lines.append(f"  query: {query}")
        if price := self.roles.price:
            values["roles"]["price"] = price.model_dump()
        lines += ["", "roles:", *(f"  {role}: {_inline(v)}" for role, v in values["roles"].items())]
        lines += ["", "columns:"]
        for timing, heading in HEADINGS.items():
            timed = {name: c for name, c in values["columns"].items() if c["timing"] == timing}
            if timed:
                lines += [
                    f"  # {say(heading)}",
                    *(f"  {_inline(n)}: {_inline(c)}" for n, c in timed.items()),
                    "",
                ]
        if self._left_out:
            lines.append(
                "  # Left out. No value of a column that is not described reaches any output."
            )
            lines.append(f"  # To put one back, describe it here, as in `NAME: {PUT_BACK}`.")
            for name, why in self._left_out.items():
                lines += _comment(f"{name}: {why}", "  ")
        return "\n".join(lines).rstrip() + "\n"

    def _overview(self) -> list[str]:
        played = {role: self.roles.inputs(role) for role in Roles.model_fields if role != "outcome"}
        roles = "; ".join(f"{role} {quoted(names)}" for role, names in played.items() if names)
        outcome = map(self.wording().phrase, [self._counts, spelled_out(self.roles.outcome)])
        return [*outcome, f"Roles: {roles or 'none'}."]

    def _notes(self) -> list[str]:
        notes = [f"Note: {notice}" for notice in self._notices]
        if masked := [name for name, column in self.columns.items() if column.mask]:
            notes.append(
                f"Note: {quoted(masked)} might hold personal details, so outputs show opaque codes "
                "for the values. The model learns as much. To see a column in clear, delete its "
                "`mask: true` in the description."
            )
        return notes

    def __str__(self) -> str:
        """Return what was inferred, withheld, left out and assumed."""
        candidates = self.candidates()
        early = [name for name, column in candidates.items() if column.timing == "booking"]
        lines = [
            *self._overview(),
            f"Features: {', '.join(early)}.",
            f"Withheld: {', '.join(n for n in candidates if n not in early) or 'nothing'}.",
            f"Left out: {', '.join(self._left_out) or 'nothing'}.",
            *self._notes(),
        ]
        return "\n".join(map(printable, lines))

    def __repr__(self) -> str:
        return in_python(str(self))

    def _repr_html_(self) -> str:
        from innsight.base.page import fragment

        rows = [[name, c.kind, c.timing, c.reason] for name, c in self.columns.items()]
        rows += [[name, "", "left out", why] for name, why in self._left_out.items()]
        caption = "Check each timing: only a column that is known at booking feeds the model"
        columns = Table(self.wording().phrase(caption), ("column", "kind", "timing", "why"), rows)
        notes = map(in_python, self._notes())
        return fragment([Section(self.name, self._overview(), [*notes, columns])])


def describe(
    data: pd.DataFrame | Paths, *, name: str | None = None, **options: Any
) -> DraftedDescription:
    """Draft a description of a DataFrame or an export, for `dataset=`. Nothing is written.

    The options are those of `innsight init`, such as `target="Status"`, `cancelled=["X", "NS"]` or
    `dates="day-first"`. The description of one path names it, so a study needs no `data=`.
    """
    reading, hints = checked_options(options)
    table = data if isinstance(data, pd.DataFrame) else files_named(data)
    with working("drafting"):
        described = DraftedDescription.of(drafted(table, name, reading, hints))
    if isinstance(data, str | os.PathLike):
        return described.model_copy(update={"file": str(Path(data).expanduser().resolve())})
    return described
