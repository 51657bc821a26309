"""What a table means: the roles its columns play, and when each is written."""

from collections.abc import Iterator
from datetime import date
from typing import Annotated, Any, Literal, Self
from zoneinfo import ZoneInfo

from pydantic import Discriminator, Field, Tag, field_validator, model_validator

from innsight.base.settings import Strict
from innsight.base.wording import Wording, mistakable
from innsight.errors import suggestion
from innsight.table import schema

FORMAT = 1
ALWAYS = "always"  # since when the lines of a side table such as a calendar were known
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
    timezone: str | None = _unwritten()  # the hotel's, to which a time in UTC is converted
    decimal: Literal[".", ","] | None = None  # settles a number such as 1.234
    mask: bool | None = _unwritten()  # a category whose values appear as opaque codes only
    keep: str | None = None  # why it stays a feature although the audit calls it a leak

    @model_validator(mode="after")
    def _masks_a_category(self) -> Self:
        if self.mask and self.kind != "category":
            raise ValueError("`mask` needs `kind: category`")
        return self

    @model_validator(mode="after")
    def _known_zone(self) -> Self:
        if self.timezone is not None:
            if self.kind != "date":
                raise ValueError("`timezone` needs `kind: date`")
            try:
                ZoneInfo(self.timezone)
            except (KeyError, ValueError, OSError):
                raise ValueError(
                    f'"{self.timezone}" is no time zone. Give one such as Europe/Berlin'
                ) from None
        return self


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


class DateOffset(Strict):
    """An arrival that the table gives as the day of booking and the lead time."""

    date: str
    plus_days: str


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
    arrival: str | DateParts | DateOffset | None = None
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
    group_id: str | None = _unwritten()  # the group or block; only an opaque code is kept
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
                case DateOffset(date=start, plus_days=days):
                    names += [start, days]
                case tuple(several):
                    names += several
                case dict(groups):
                    names += [group.column for group in groups.values()]
        return list(dict.fromkeys(names))

    def described(self) -> list[str]:
        """Return those of the roles' columns that must stand under `columns`."""
        free = ("outcome", "room_list", "booking_id", "guest_id", "group_id", "snapshot")
        return self.inputs(*(role for role in type(self).model_fields if role not in free))


class Download(Strict):
    url: str
    sha256: str


class Database(Strict):
    """Where `innsight update` gets a newer table."""

    connection: str  # its address is db.NAME.url in DVC's configuration
    query: str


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


class Past(Strict):
    """A feature of the bookings that were made before a booking's own day."""

    past: Literal["rate", "count", "cancellations", "mean", "price"]
    by: tuple[str, ...] = ()  # what they share with it
    of: str | None = None  # the number of a mean
    days: int | None = Field(None, ge=1, le=36_500)  # the window; None for all the past
    shrink: float = Field(0, ge=0)  # adds this many bookings at the rate or mean of all

    @field_validator("by", mode="before")
    @classmethod
    def _listed(cls, by: Any) -> Any:
        return [by] if isinstance(by, str) else by

    @model_validator(mode="after")
    def _takes_effect(self) -> Self:
        if (self.past == "mean") != bool(self.of):
            raise ValueError("`past: mean`, and no other, needs `of` and a column")
        if self.shrink and self.past not in ("rate", "mean"):
            raise ValueError("only a rate or a mean can `shrink`")
        return self

    def shared(self) -> list[str]:
        return list(self.by)


class Join(Strict):
    """A feature from a side table: its latest matching line that was known on booking."""

    join: str  # the file
    match: dict[str, str] = Field(min_length=1)  # each of its keys, and what that must equal
    known: str  # its column of the day from which a line was known, or `always`
    take: str | None = None  # its column of values. Without one, the lines are counted
    kind: Literal["number", "category"] = "number"  # of those values
    format: str | None = None  # of its dates
    decimal: Literal[".", ","] | None = None
    read: Reading = Reading()
    sha256: str | None = None  # of the file as it was when the description was loaded

    def shared(self) -> list[str]:
        return list(self.match.values())


def _form(feature: Any) -> str:
    joins = isinstance(feature, Join) or (isinstance(feature, dict) and "join" in feature)
    return "join" if joins else "past"


def _is_dated(feature: Past | Join) -> bool:
    return isinstance(feature, Past) or feature.known != ALWAYS


Declared = Annotated[
    Annotated[Past, Tag("past")] | Annotated[Join, Tag("join")], Discriminator(_form)
]
# The roles behind each column of `schema`. The first is the one that it stands for.
ROLES_BEHIND = {
    schema.ARRIVAL: ("arrival",),
    schema.BOOKED: ("booked", "lead_time"),
    schema.LEAD: ("lead_time", "booked"),
    schema.NIGHTS: ("nights", "departure"),
    schema.GUESTS: ("guests",),
    schema.PRICE: ("price",),
    schema.PROPERTY: ("property",),
    schema.GUEST: ("guest_id",),
    schema.ROOMS: ("rooms", "room_list"),
    schema.LISTED_ROOMS: ("room_list",),
    schema.OUTCOME: ("outcome",),
    schema.STANDING: ("outcome",),
    schema.CANCELLED_ON: ("outcome", "cancelled_on"),
}
# The roles that a declared feature may name beside columns.
NAMED_ROLES = {
    role: column
    for column, (role, *_) in ROLES_BEHIND.items()
    if role not in ("rooms", "room_list", "outcome")
}


class Description(Strict):
    format: int = FORMAT
    name: str
    credit: str = ""
    event: str | None = _unwritten()  # what is predicted, where that is not a hotel's cancellation
    file: str | None = None
    download: Download | None = None
    database: Database | None = Field(None, exclude=True)  # it decides no result, and enters none
    simulate: Simulate | None = None
    read: Reading = Reading()
    test_from: date | None = None
    exported: date | None = None  # later arrivals have no outcome yet
    roles: Roles
    columns: dict[str, Column]
    features: dict[str, Declared] = Field({}, exclude_if=lambda features: not features)

    @field_validator("features", mode="before")
    @classmethod
    def _without_nulls(cls, features: Any) -> Any:
        if not isinstance(features, dict):
            return features or {}
        return {name: feature for name, feature in features.items() if feature is not None}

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
        if isinstance(offset := self.roles.arrival, DateOffset):
            if (offset.date, offset.plus_days) != (self.roles.booked, self.roles.lead_time):
                raise ValueError("roles.arrival must add roles.lead_time to roles.booked")
            del kinds["arrival"]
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

    @model_validator(mode="after")
    def _features_are_known_at_booking(self) -> Self:
        for name, feature in self.features.items():
            if name in self.needed() or name in self.roles.groups or name.startswith("@"):
                raise ValueError(f"features.{name}: that name is taken. Choose another")
            if fault := next(self._faults(feature), None):
                raise ValueError(f"features.{name}: {fault}")
        return self

    def _faults(self, feature: Past | Join) -> Iterator[str]:
        roles, of = self.roles, getattr(feature, "of", None)
        if _is_dated(feature) and not (roles.arrival and roles.inputs("booked", "lead_time")):
            yield "needs roles.arrival, and roles.booked or roles.lead_time, to tell what was known"
        if getattr(feature, "past", None) == "price" and not roles.price:
            yield "needs roles.price"
        offered = [*self.columns, *roles.inputs("guest_id")]
        offered += [word for word, name in NAMED_ROLES.items() if roles.inputs(*ROLES_BEHIND[name])]
        for word in filter(None, (*feature.shared(), of)):
            if word not in offered:
                yield f'"{word}" is no described column or role.{suggestion(word, offered)}'
        if of and self.kind_of(of) != "number":
            yield f'a mean needs a number, and "{of}" is of kind {self.kind_of(of)}'
        for name in self.read_by(feature.model_copy(update={"of": None})):
            if name in self.columns and (timing := self.columns[name].timing) != "booking":
                yield f'"{name}" is not known at booking (its timing is {timing}). Use another'

    def column_of(self, word: str) -> str:
        """Return the bookings' column for a declared feature's name of a column or role."""
        if word == self.roles.guest_id and word not in self.columns:
            return schema.GUEST
        return word if word in self.columns else NAMED_ROLES[word]

    def kind_of(self, word: str) -> Kind:
        """Return the kind of that column."""
        if word in self.columns:
            return self.columns[word].kind
        kinds: dict[str, Kind] = {schema.ARRIVAL: "date", schema.BOOKED: "date"}
        kinds |= {schema.PROPERTY: "category", schema.GUEST: "id"}
        return kinds.get(self.column_of(word), "number")

    def read_by(self, feature: Past | Join) -> list[str]:
        """Return the file's columns behind a declared feature, but for the outcome and its day."""
        words = [*feature.shared(), *filter(None, [getattr(feature, "of", None)])]
        columns = {self.column_of(word) for word in words}
        if _is_dated(feature):
            columns.add(schema.BOOKED)
        if getattr(feature, "past", None) == "price":
            columns |= {schema.PRICE, schema.PROPERTY, schema.NIGHTS}
        sources = {source for column in columns for source in self.sources_of(column)}
        return [name for name in self.needed() if name in sources]

    def sources_of(self, name: str) -> list[str]:
        """Return the file's columns behind a column of the bookings."""
        if not name.startswith("@") or name in self.columns:
            return [name]
        roles, behind = self.roles, list(ROLES_BEHIND.get(name, ()))
        if name == schema.PRICE and roles.price and roles.price.per == "stay":
            behind += [*ROLES_BEHIND[schema.NIGHTS], *ROLES_BEHIND[schema.ROOMS]]
        if roles.nights and "departure" in behind:
            behind.remove("departure")
        if {"booked", "departure"} & {*behind}:
            behind.insert(0, "arrival")
        groups = (g.column for key, g in roles.groups.items() if schema.group_column(key) == name)
        return [*roles.inputs(*behind), *groups]

    def side_tables(self) -> dict[str, Join]:
        """Return the declared features that join a file."""
        return {name: join for name, join in self.features.items() if isinstance(join, Join)}

    def wording(self) -> Wording:
        """Return the words in which outputs speak of this table."""
        if not self.event:
            return Wording()
        return Wording(self.event, tuple(mistakable([self.name, *self.needed()])))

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
