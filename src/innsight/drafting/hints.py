"""What the user has said of a table: the options of `innsight init` and `innsight.describe`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from innsight.base.settings import validated
from innsight.errors import UserError, quoted, suggestion
from innsight.table.description import STATUSES, Column, Reading
from innsight.table.options import statuses_in

ROLES = {
    "target": "the outcome: a status, a flag, or a date that is filled on cancelling",
    "arrival": "the day of arrival, or three columns as YEAR,MONTH,DAY",
    "departure": "the day of departure",
    "booked": "when the booking was made",
    "lead_time": "the days from booking to arrival",
    "cancelled_on": "when the booking was cancelled",
    "nights": "the number of nights",
    "rooms": "the number of rooms",
    "price": "the price, of a night or of the stay",
    "property": "the hotel",
    "booking_id": "the booking's number",
    "guest_id": "the guest's number",
    "group_id": "the group or block that a booking belongs to",
    "night": "the night's date, where each night of a stay has a row",
    "snapshot": "the snapshot's date, where a booking recurs as it stood on several days",
}
CHOICES = {"dates": ("day-first", "month-first"), "decimal": (".", ",")}
READING = ("separator", "encoding", "header_row", "sheets")
OPTIONS = (*ROLES, *STATUSES, *CHOICES, *READING, "exported", "event", "timezone")


def flag(role: str) -> str:
    return "--" + role.replace("_", "-")


@dataclass(frozen=True)
class Hints:
    roles: dict[str, str] = field(default_factory=dict)  # a key of ROLES, and its column
    statuses: dict[str, list[str]] = field(default_factory=dict)  # the target's values by meaning
    dates: str | None = None
    decimal: str | None = None
    exported: str | None = None
    event: str | None = None
    timezone: str | None = None


def checked_options(options: Mapping[str, Any]) -> tuple[Reading, Hints]:
    """Return how the file is written, and what else was said. One value stands for a list."""
    texts = {
        key: [*map(str, value if isinstance(value, list | tuple | set) else [value])]
        for key, value in options.items()
        if value is not None
    }
    said = {key: ",".join(values) for key, values in texts.items()}
    for key, text in said.items():
        if key not in OPTIONS:
            raise UserError(f'Unknown option "{key}".{suggestion(key, OPTIONS)}')
        if text not in CHOICES.get(key, [text]):
            raise UserError(f'{key}="{text}": choose one of {quoted(CHOICES[key])}.')
    reading = {key: (texts if key == "sheets" else said)[key] for key in READING if key in said}
    roles = {role: said[role] for role in ROLES if role in said}
    zone = {"kind": "date", "timing": "booking", "timezone": said.get("timezone")}
    validated(Column, zone, "options")
    others = map(said.get, ("dates", "decimal", "exported", "event", "timezone"))
    hints = Hints(roles, statuses_in(texts), *others)
    return validated(Reading, reading, "options"), hints
