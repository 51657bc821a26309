"""What the user has said of a table on the command line."""

from argparse import ArgumentParser
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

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


def printable(text: str) -> str:
    """Return the text without control characters, which a terminal or YAML would obey."""
    return "".join(letter if letter.isprintable() else " " for letter in text)


def add_statuses(parser: ArgumentParser) -> None:
    values = parser.add_argument_group("values of the target; repeat an option for several")
    for status in STATUSES:
        values.add_argument(flag(status), metavar="VALUE", action="append", help=f"means {status}")


def statuses_in(args: Mapping[str, Any]) -> dict[str, list[str]]:
    return {status: args[status] for status in STATUSES if args.get(status)}


@dataclass(frozen=True)
class Hints:
    roles: dict[str, str] = field(default_factory=dict)  # a key of ROLES, and its column
    statuses: dict[str, list[str]] = field(default_factory=dict)  # the target's values by meaning
    dates: str | None = None
    decimal: str | None = None
    exported: str | None = None
