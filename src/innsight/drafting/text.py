"""A draft as commented YAML, and as the lines that `init` prints."""

from collections.abc import Iterator
from textwrap import wrap
from typing import Any

import yaml

from innsight.drafting.draft import Draft
from innsight.drafting.hints import printable, quoted
from innsight.drafting.privacy import NAMES
from innsight.table import schema
from innsight.table.statuses import spelled_out

PREFACE = """\
# What this table means, as drafted by `innsight init`. Check it, above all each column's `timing`:
#   booking    known when the booking is made; only these columns feed the model
#   lifetime   changes while the booking lives
#   check_in   written on arrival
#   outcome    written when the booking ends
# A doubtful column starts out withheld. If you know that it is final at booking, give it
# `timing: booking`. The audit can miss a late column: only the hotel knows when each is written.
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


def as_yaml(draft: Draft, file: str) -> str:
    """Return the description's file. `file` is where the workspace keeps the table."""
    values = draft.description.model_dump(mode="json", exclude_defaults=True)
    lines = [PREFACE.rstrip()]
    for notice in draft.notices:
        lines += ["#", *_comment(notice)]
    head = {"format": draft.description.format, "name": values["name"], "file": file}
    head |= {key: values[key] for key in ("read", "exported") if key in values}
    lines += [f"{key}: {_inline(value)}" for key, value in head.items()]
    if price := draft.description.roles.price:
        values["roles"]["price"] = price.model_dump()
    lines += ["", "roles:", *(f"  {role}: {_inline(v)}" for role, v in values["roles"].items())]
    lines += ["", "columns:"]
    for timing, heading in HEADINGS.items():
        timed = {name: c for name, c in values["columns"].items() if c["timing"] == timing}
        if timed:
            lines += [
                f"  # {heading}",
                *(f"  {_inline(n)}: {_inline(c)}" for n, c in timed.items()),
                "",
            ]
    if draft.left_out:
        lines.append("  # Left out. No value of a column that is not described reaches any output.")
        lines.append(f"  # To put one back, describe it here, as in `NAME: {PUT_BACK}`.")
        for name, why in draft.left_out.items():
            lines += _comment(f"{name}: {why}", "  ")
    return "\n".join(lines).rstrip() + "\n"


def summary(draft: Draft) -> str:
    """Return what was found, withheld, left out and assumed."""
    description, ingested = draft.description, draft.ingested
    roles, outcome = description.roles, ingested.bookings[schema.OUTCOME]
    parts = [role for role in type(roles).model_fields if role != "outcome" and roles.inputs(role)]
    candidates = description.candidates()
    early = [name for name, column in candidates.items() if column.timing == "booking"]
    lines = [
        f"{ingested.rows_read:,} rows: {(outcome == 1).sum():,} bookings cancelled, "
        f"{(outcome == 0).sum():,} stayed, {outcome.isna().sum():,} undecided, "
        f"{len(ingested.set_aside):,} rows set aside.",
        spelled_out(roles.outcome),
        "Roles: " + ("; ".join(f"{r} {quoted(roles.inputs(r))}" for r in parts) or "none") + ".",
        f"Features: {', '.join(early)}.",
        f"Withheld: {', '.join(name for name in candidates if name not in early) or 'nothing'}.",
        f"Left out: {', '.join(draft.left_out) or 'nothing'}.",
        *(f"Note: {notice}" for notice in draft.notices),
    ]
    if doubted := [name for name, why in draft.left_out.items() if why == NAMES]:
        lines.append(
            f"Note: {quoted(doubted)} {NAMES}. To put back one that holds none, add a line such "
            f"as `{_inline(doubted[0])}: {PUT_BACK}` under `columns:` in the description."
        )
    return "\n".join(map(printable, lines))
