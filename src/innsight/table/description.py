"""What a table means: the roles its columns play, and when each is written."""

from datetime import date
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from innsight.base.settings import Strict
from innsight.errors import suggestion

FORMAT = 1
STATUSES = ("cancelled", "stayed", "open")  # what a value of the outcome can mean

Kind = Literal["category", "number", "date", "id"]
Timing = Literal["booking", "lifetime", "check_in", "outcome"]


def _unwritten() -> Any:
    """Return a key that is left out of dumps until set, so that stored fingerprints still match."""
    return Field(None, exclude_if=lambda value: value is None)


class Column(Strict):
    kind: Kind
    timing: Timing
    reason: str = ""  # why it has that timing
    empty: str | None = None  # what an empty cell means, where it is not a gap in the data
    format: str | None = None  # of a date: day-first, month-first, or as for strptime
    decimal: Literal[".", ","] | None = None  # settles a number such as 1.234
    keep: str | None = None  # why it stays a feature although the audit calls it a leak


class Outcome(Strict):
    """A column and the values that mean cancelled, or a column that is filled when cancelled."""

    column: str
    cancelled: tuple[str, ...] = ()
    stayed: tuple[str, ...] = ()
    open: tuple[str, ...] = ()
    filled: bool = False
    # Statuses that hold no room. Without a list, their words tell.
    waiting: tuple[str, ...] | None = _unwritten()  # open, on a waiting list
    departed: tuple[str, ...] | None = _unwritten()  # stayed, and checked out

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        if bool(self.cancelled) == self.filled:
            raise ValueError("give either the `cancelled` values or `filled: true`")
        return self


class DateParts(Strict):
    year: str
    month: str
    day: str


class Price(Strict):
    column: str
    per: Literal["night", "stay"] = "night"  # of one room for a night, or of the whole booking


class RoomList(Strict):
    """A column that names each room of a booking. Only their number is kept."""

    column: str
    separator: str = Field(",", min_length=1)


class Group(Strict):
    """A grouping to report by: a column's values, or whether the value is among `values`."""

    column: str
    values: tuple[str, ...] = ()


class Roles(Strict):
    outcome: Outcome
    arrival: str | DateParts | None = None
    booked: str | None = None
    lead_time: str | None = None
    cancelled_on: str | None = None
    nights: tuple[str, ...] = ()  # added up
    departure: str | None = None
    rooms: str | None = None
    room_list: RoomList | None = _unwritten()  # where no column counts them
    guests: tuple[str, ...] = ()  # added up
    price: Price | None = None
    property: str | None = None
    booking_id: str | None = None
    guest_id: str | None = None
    night: str | None = None  # where a row is one night of a stay: that night's date
    snapshot: str | None = None  # where a booking recurs as it stood on several days: that day
    groups: dict[str, Group] = {}

    def inputs(self, *roles: str) -> list[str]:
        """Return the file's columns that play these roles."""
        names: list[str] = []
        for role in roles:
            match getattr(self, role):
                case str(name) | Outcome(column=name) | Price(column=name) | RoomList(column=name):
                    names.append(name)
                case DateParts(year=year, month=month, day=day):
                    names += [year, month, day]
                case tuple(several):
                    names += several
                case dict(groups):
                    names += [group.column for group in groups.values()]
        return list(dict.fromkeys(names))


class Download(Strict):
    url: str
    sha256: str


class Simulate(Strict):
    rows: int = Field(ge=200, le=50_000_000)
    seed: int = Field(0, ge=0)


class Reading(Strict):
    """How the file is written, for the cases where its content cannot tell."""

    separator: str | None = Field(default=None, pattern=r"^[\t -~]$")
    encoding: str | None = None
    header_row: int | None = Field(default=None, ge=1, le=1000)
    sheets: tuple[str, ...] = ()
    # Columns that a file's name supplies: the name itself, its date, or a value for each name.
    from_name: dict[str, Literal["name", "date"] | dict[str, str]] = {}


class Description(Strict):
    format: int = FORMAT
    name: str
    credit: str = ""
    file: str | None = None
    download: Download | None = None
    simulate: Simulate | None = None
    read: Reading = Reading()
    test_from: date | None = None
    exported: date | None = None  # later arrivals have no outcome yet
    roles: Roles
    columns: dict[str, Column]

    @model_validator(mode="before")
    @classmethod
    def _readable(cls, values: Any) -> Any:
        written = values.get("format") if isinstance(values, dict) else None
        if str(written).isdecimal() and int(str(written)) > FORMAT:
            raise ValueError(
                f"written in format {written}, and this innsight reads up to {FORMAT}. "
                "Upgrade innsight"
            )
        return values

    @model_validator(mode="after")
    def _roles_are_described(self) -> Self:
        numbers: tuple[Kind, ...] = ("number",)
        dates: tuple[Kind, ...] = ("date",)
        parts: tuple[Kind, ...] = ("number", "category")
        kinds = {
            "arrival": parts if isinstance(self.roles.arrival, DateParts) else dates,
            **dict.fromkeys(("booked", "cancelled_on", "departure", "night"), dates),
            **dict.fromkeys(("lead_time", "nights", "rooms", "guests", "price"), numbers),
            "property": ("category", "id"),
            "groups": parts,
        }
        for role, allowed in kinds.items():
            for name in self.roles.inputs(role):
                if name not in self.columns:
                    raise ValueError(
                        f'roles.{role} names "{name}", which is not under `columns`.'
                        + suggestion(name, self.columns)
                    )
                if self.columns[name].kind not in allowed:
                    raise ValueError(f'roles.{role} needs "{name}" to be of kind {allowed[0]}')
        for name in self.roles.inputs("outcome", "cancelled_on"):
            if name in self.columns and self.columns[name].timing != "outcome":
                raise ValueError(f'"{name}" records the outcome, so its timing must be `outcome`')
        if self.roles.inputs("night", "snapshot") and not self.roles.booking_id:
            raise ValueError("roles.night and roles.snapshot need roles.booking_id, to join rows")
        return self

    def needed(self) -> list[str]:
        """Return every column that ingest reads."""
        return list(dict.fromkeys([*self.columns, *self.roles.inputs(*Roles.model_fields)]))

    def candidates(self) -> dict[str, Column]:
        """Return the columns that some boundary admits: all but the outcome itself and ids."""
        barred = self.roles.inputs("outcome", "booking_id", "guest_id", "snapshot")
        return {
            name: column
            for name, column in self.columns.items()
            if column.kind != "id" and name not in barred
        }
