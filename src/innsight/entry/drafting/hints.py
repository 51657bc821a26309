"""What the user has said of a table on the command line."""

from collections.abc import Iterable
from dataclasses import dataclass, field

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
    "night": "the night's date, where each night of a stay has a row",
    "snapshot": "the snapshot's date, where a booking recurs as it stood on several days",
}
STATUSES = ("cancelled", "stayed", "open")


def flag(role: str) -> str:
    return "--" + role.replace("_", "-")


def quoted(names: Iterable[object]) -> str:
    return ", ".join(f'"{name}"' for name in names)


@dataclass(frozen=True)
class Hints:
    roles: dict[str, str] = field(default_factory=dict)  # a key of ROLES, and its column
    statuses: dict[str, list[str]] = field(default_factory=dict)  # the target's values by meaning
    dates: str | None = None
    decimal: str | None = None
    exported: str | None = None
