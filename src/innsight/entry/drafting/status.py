"""Which column holds the outcome, and what each of its values means."""

from typing import Any

import pandas as pd

from innsight.entry.drafting.casting import Casting
from innsight.entry.drafting.fields import Field
from innsight.entry.drafting.hints import STATUSES, quoted
from innsight.entry.drafting.words import rank, says
from innsight.errors import UserError
from innsight.table.values import among, as_categories

MOST_STATUSES = 25


def _meaning(value: str, inverse: bool) -> str | None:
    if says(value, "affirmed", "denied"):
        return "cancelled" if says(value, "affirmed") != inverse else "stayed"
    if says(value, "unsettled") and not says(value, "settled"):
        return "open" if says(value, "open") and not says(value, "cancelled") else None
    if says(value, "not_cancelled"):
        return "stayed"
    possible = STATUSES[:1] if says(value, "negated") else STATUSES  # "not arrived" may be either
    return next((meaning for meaning in possible if says(value, meaning)), None)


def likely_target(fields: dict[str, Field]) -> Field:
    """Return the column that says "cancelled" in words, or else in a flag, or else by a date."""
    usable = [f for f in fields.values() if not f.private and not says(f.name, "earlier")]
    few = [f for f in usable if f.kind != "date" and 1 <= f.values.nunique() <= MOST_STATUSES]
    worded = [
        field
        for field in few
        if field.kind == "category"
        and field.filled > 0.95
        and any(says(value, "cancelled") for value in field.values.cat.categories)
        and not any(says(value, "earlier") for value in field.values.cat.categories)
    ]
    named = [f for f in usable if rank(f.name, "cancelled_on") == 0]
    dates = [field for field in named if field.kind == "date" and field.filled < 0.95]
    tiers = (
        [field for field in worded if says(field.name, "status")],
        [field for field in few if field.values.nunique() <= 2 and any(field is f for f in named)],
        dates,
        worded,
    )
    best = next((tier for tier in tiers if tier), [])
    if len(best) != 1:
        candidates = [field.name for field in best or few if best or field.values.nunique() <= 8]
        candidates += [f.name for f in usable if not best and f.kind == "date" and f.filled < 0.95]
        raise UserError(
            "cannot tell which column says that a booking was cancelled. Name it with --target "
            f"COLUMN. Candidates: {quoted(candidates or fields)}."
        )
    return best[0]


def _dated_values(values: pd.Series, fields: dict[str, Field]) -> tuple[list[str], str]:
    """Return the rarer statuses that alone have some date filled, and that column."""
    for field in fields.values():
        if field.kind == "date" and 0 < field.filled < 0.5:
            filled = field.values.notna().groupby(values).mean()
            if ((filled > 0.95) | (filled < 0.05)).all() and filled.max() > 0.95:
                return list(filled.index[filled > 0.95]), field.name
    return [], ""


def outcome_of(
    target: Field, cells: pd.Series, said: dict[str, list[str]], casting: Casting
) -> dict[str, Any]:
    """Return roles.outcome. A value that nothing explains is open, and so never a label."""
    values = as_categories(cells)
    counts, notices = values.value_counts(), casting.notices
    if target.kind == "date" or (len(counts) == 1 and values.isna().any()):
        return {"column": target.name, "filled": True}
    if not 2 <= len(counts) <= MOST_STATUSES:
        raise UserError(
            f'column "{target.name}" has {len(counts):,} different values, and an outcome needs '
            f"from 2 to {MOST_STATUSES}, or dates. Export cancelled bookings and the others, or "
            "name another column with --target."
        )
    meanings = {value: _meaning(value, says(target.name, "inverse")) for value in counts.index}
    if len(counts) > 2 and not said:  # among several codes, 1 need not mean yes
        meanings |= {value: None for value in meanings if says(value, "affirmed", "denied")}
    if said.get("cancelled"):
        flags = {value for value in meanings if says(value, "affirmed", "denied")}
        meanings |= {v: None for v in meanings if meanings[v] == "cancelled" or v in flags}
    for meaning, words in said.items():
        for word in words:
            if not (chosen := among(values, (word,))).any():
                raise UserError(
                    f'--{meaning}: column "{target.name}" has no "{word}", only {quoted(meanings)}.'
                )
            meanings[values.iloc[chosen.argmax()]] = meaning
    if sorted(map(str, meanings.values())) == ["None", "stayed"]:
        other = next(value for value in meanings if meanings[value] is None)
        meanings[other] = "cancelled"
        notices.append(f'"{other}" is taken to mean cancelled; --cancelled says otherwise.')
    if "cancelled" not in meanings.values():
        dated, column = _dated_values(values, casting.fields)
        meanings |= dict.fromkeys(dated, "cancelled")
        notices.append(
            f'{quoted(dated)} is taken to mean cancelled, as only then is "{column}" filled. '
            "--cancelled says otherwise."
        )
    if "cancelled" not in meanings.values():
        raise UserError(
            f'cannot tell which values of "{target.name}" mean cancelled: {quoted(meanings)}. '
            "Give each with --cancelled VALUE, and those of open bookings with --open VALUE."
        )
    rest = [v for v in meanings if meanings[v] != "cancelled" and v not in said.get("open", ())]
    if rest and "stayed" not in meanings.values():
        commonest = min(rest, key=lambda value: meanings[value] is not None)
        meanings[commonest] = "stayed"
        notices.append(f'"{commonest}" is taken to mean stayed; --stayed and --open say otherwise.')
    if unknown := [value for value in meanings if meanings[value] is None]:
        notices.append(
            f"Bookings with the status {quoted(unknown)} count as open and are no labels, as its "
            "meaning is not known. Move it under roles.outcome, or give --cancelled or --stayed."
        )
    lists = {key: [v for v in meanings if (meanings[v] or "open") == key] for key in STATUSES}
    return {"column": target.name, **{key: found for key, found in lists.items() if found}}
