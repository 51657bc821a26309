"""When each column is written, as far as its name and the audit can tell. Doubt withholds it."""

import pandas as pd

from innsight.drafting.fields import Field
from innsight.drafting.hints import flag
from innsight.drafting.roles import NEARLY_ALL, Inference
from innsight.errors import quoted
from innsight.study.audit import audit
from innsight.table import schema
from innsight.table.description import Column, Description, Roles, Timing
from innsight.table.vocabulary import rank, says

NAMED: dict[Timing, str] = {
    "lifetime": "a column of this name commonly changes while the booking lives",
    "check_in": "a column of this name is commonly filled in at check-in",
    "outcome": "a column of this name is commonly written with the outcome",
}
FIXED = ("arrival", "booked", "lead_time", "night", "property")  # no study can do without these
PLANNED = (*FIXED, "departure", "nights")


def _timed(column: Column, timing: Timing, reason: str) -> Column:
    return column.model_copy(update={"timing": timing, "reason": reason})


def by_name(field: Field, roles: Roles, inference: Inference) -> Column:
    """Return the column with the timing that its role, its name or its dates suggest."""
    column = field.column()
    if field.name in roles.inputs("outcome", "cancelled_on"):
        return _timed(column, "outcome", "records how the booking ended")
    if field.name in roles.inputs(*PLANNED, "rooms", "guests", "price", "booking_id"):
        return _timed(column, "booking", "set when booking")
    for timing, reason in NAMED.items():
        if says(field.name, timing) and not says(field.name, "earlier"):
            if inference.of_a_hotel or rank(field.name, "outcome") == 0:  # a status, a reason
                return _timed(column, timing, reason)
            inference.notices.append(
                f'"{field.name}" is not withheld for its name, which may mark a late column. Check '
                "that it is written before the outcome."
            )
            break
    if field.kind == "date":
        booked, days = inference.days("booked"), field.values.dt.normalize()
        if booked is None or (days <= booked)[days.notna()].mean() < NEARLY_ALL:
            return _timed(column, "lifetime", "a date that may lie after the booking was made")
    return _timed(column, "booking", "assumed; the audit saw no sign of later writing")


def audited(
    raw: pd.DataFrame, description: Description, source: str, of_a_hotel: bool
) -> dict[str, Column]:
    """Return the columns, with each that the audit doubts withheld for the audit's reason.

    A suspect that dates or places the booking stays, and each run names it as an open doubt. So
    does a mild one outside hotels, where nothing says how much an honest column can tell.
    """
    read = [name for name in raw if name in (*description.needed(), schema.FILE, schema.FAULT)]
    verdicts = audit(raw[read], description=description, source=source).columns
    columns = dict(description.columns)
    for name, column in description.candidates().items():
        judged = verdicts.get(name)
        if judged is None or judged.verdict == "clear" or column.timing == "outcome":
            continue
        finding = f"audit, {judged.verdict}: {judged.evidence[0].finding}"
        if judged.verdict == "suspect" and name in description.roles.inputs(*FIXED):
            columns[name] = _timed(column, "booking", f"set when booking, but see the {finding}")
        elif not of_a_hotel and column.timing == "booking" and judged.mild:
            columns[name] = _timed(column, "booking", f"assumed, but see the {finding}")
        else:
            unsure: Timing = "lifetime" if column.timing == "booking" else column.timing
            columns[name] = _timed(column, judged.timing or unsure, finding)
    return columns


def without_rewritten(description: Description, inference: Inference) -> Description:
    """Return it without the roles that cancelling rewrites, as by setting the nights to zero.

    Past cancellations would seem to have freed no nights, and to have been worth nothing.
    """
    roles, dropped = description.roles, {}
    for role in ("nights", "departure", "price"):
        late = [n for n in roles.inputs(role) if description.columns[n].timing == "outcome"]
        if late and role not in inference.said and not roles.night:
            dropped[role] = Roles.model_fields[role].default
            inference.notices.append(
                f"{quoted(late)} seems to be rewritten on cancelling, so it is not taken for "
                f"roles.{role}. Export the value as booked, or insist with {flag(role)}."
            )
    return description.model_copy(update={"roles": roles.model_copy(update=dropped)})
