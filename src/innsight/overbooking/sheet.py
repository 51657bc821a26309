"""The sheet of `overbook`: the coming nights, the calls to make, and what they rest on."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from innsight.base.processes import cores
from innsight.base.progress import working
from innsight.base.sections import Drawing, Picture, Section, Table, table_text
from innsight.desk.export import Rows, history, name_of, range_lines, read_export
from innsight.desk.model import AnyDesk, Desk
from innsight.desk.sheets import Sheet
from innsight.errors import NotApplicableError, UserError, in_python, suggestion
from innsight.overbooking.advice import advice
from innsight.overbooking.books import Books, books_of, day_date, require_dates
from innsight.overbooking.calls import calls
from innsight.overbooking.figures import overbook_figure
from innsight.overbooking.forecasts import Outlook, outlook
from innsight.overbooking.gaps import Gap, gaps, whole_house
from innsight.overbooking.replaying import gate
from innsight.overbooking.report import chosen_rule, stakes
from innsight.overbooking.stages import (
    FARTHEST,
    ONE_WALK,
    OverbookingConfig,
    checked_count,
    checked_day,
)
from innsight.overbooking.today import QUIET, Today, own_day, today
from innsight.overbooking.workbook import Previous, calls_page, earlier_mornings, nights_page
from innsight.study.boundary import admitted
from innsight.study.settings import Boundary
from innsight.table import schema
from innsight.table.values import spelling_key

NIGHTS_SHOWN, NIGHTS_DRAWN, PROPERTIES_SHOWN = 14, 60, 3
COLUMNS = {
    "on_books": ("On the books", "d"),
    "occupancy": ("Will stay", ".0f"),
    "forecast": ("Fall through", ".1f"),
    "low": ("Low", "d"),
    "high": ("High", "d"),
    "overbook": ("Extra rooms", "d"),
    "walk_chance": ("Walk risk", ".0%"),
    "can_sell": ("Left to sell", "d"),
}


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Overbooking(Sheet):
    """How many more rooms to sell on the coming nights, and whom to phone first."""

    chart: Drawing = field()  # never None here
    glance: Sequence[Table]  # the first nights

    @property
    def nights(self) -> pd.DataFrame:
        """A row for each scope, property and night."""
        return self.tables["nights"].astype(dict.fromkeys(("night", "as_of"), "datetime64[s]"))

    @property
    def calls(self) -> pd.DataFrame:
        """The bookings to confirm, the most useful call first. `row` counts from 0."""
        return self.tables["calls"].astype({"arrival": "datetime64[s]"})

    def plot(self) -> Figure:
        return self.chart.figure()

    def __str__(self) -> str:
        return "\n\n".join([*map(table_text, self.glance), "\n".join(self.notes)])

    def __repr__(self) -> str:
        return in_python(str(self))

    def _repr_html_(self) -> str:
        from innsight.base.page import fragment

        chart = Picture(self.chart, "The rooms on the books, and those to sell again.")
        notes = map(in_python, self.notes)
        return fragment([Section("The coming nights", (), [chart, *self.glance, *notes])])


def overbook(
    desk: Desk[OverbookingConfig],
    export: Rows,
    as_of: date | str | None,
    nights: int,
    capacity: int | Mapping[Any, int] | None,
    past: Rows | None,
    out_of_order: Sequence[Sequence[Any]],
    previous: Previous | Sequence[Previous],
) -> Overbooking:
    """Return the sheet of the morning `as_of`. All that the tables show after it is ignored."""
    as_of = None if as_of is None else checked_day(as_of)
    nights, settings = checked_count(nights, "nights", FARTHEST), desk.settings
    named = capacity if isinstance(capacity, Mapping | pd.Series) else {None: capacity}
    rooms = {} if capacity is None else {n: checked_count(r, "rooms") for n, r in named.items()}
    with working("reading"):
        morning, ids, notes = _morning(desk, export, past, as_of)
    try:
        with working("forecasting"):
            books = books_of(morning.bookings, desk.description, desk.dropped)
            sizes = _capacities(rooms, books, morning.day)
            closed = _out_of_order(out_of_order, books, morning.day, sizes)
            ahead = outlook(books, morning.day, nights, settings.books, settings.seed, cores())
            gate(morning.bookings, books, ahead.learned_until)
    except NotApplicableError as reason:
        remedy = " Past bookings can be given with --history." * (morning.history_ended is None)
        raise UserError(f"{name_of(export)}: {reason}{remedy}") from None

    with working("setting limits"):
        lacking = gaps(books, morning, ahead.forecasts, sizes)
        place = ahead.forecasts["property"].cat.codes.to_numpy()
        unusable = closed[place, ahead.forecasts["horizon"]]
        whole = whole_house(ahead.forecasts, lacking)
        limits, practice = advice(
            ahead, settings.costs, settings.walk_cap, sizes[place] - unusable, whole
        )
    limits = limits.drop(columns=[] if rooms else ["capacity", "can_sell", "walk_chance_now"])
    if len(out_of_order):
        limits["out_of_order"] = unusable
    limits = limits.sort_values(["scope", "property", "night"], ascending=[False, True, True])
    shown = limits[limits["scope"] == limits["scope"].iloc[0]]
    day, earlier = day_date(morning.day).item(), earlier_mornings(previous, shown)
    limits = limits.assign(night=limits["night"].dt.date, as_of=day)
    phone = calls(desk, ahead, morning, shown, ids, earlier.calls)
    cautions = list(_cautions(books, ahead, morning, lacking))
    if len(earlier.calls):
        notes.append(f"No call of the week's sheets to {earlier.day:%Y-%m-%d} is repeated.")
    learnt = books.arrived(ahead.learned_until)
    first, last = map(str, day_date(books.arrival[[0, learnt - 1]]))
    notes = [
        *desk.stale_notes(),
        desk.named(),
        "That model says how to read the file. The forecast is that of an on-the-books model, "
        f"fitted just now on {learnt:,} bookings due from {first} to {last}. Extra rooms are "
        "beyond capacity, and are meant to be renewed every morning.",
        chosen_rule(practice.shares["forecast"], practice.nights),
        stakes(settings.costs, settings.walk_cap),
        *[f"costs.group_walk is not counted: {ONE_WALK}."] * bool(settings.costs.group),
        *cautions,
        *notes,
    ]
    fit = desk.provenance.model_copy(update={"trained_on": [first, last], "boundary": "booking"})
    tables = {"nights": limits.reset_index(drop=True).round(3), "calls": phone}
    chart = Drawing(overbook_figure, shown[shown["horizon"] < NIGHTS_DRAWN], fit)
    pages = {
        "This morning": nights_page(shown, earlier, day, [*desk.stale_notes(), *cautions]),
        "To call": calls_page(phone, earlier, day),
    }
    return Overbooking(tables, notes, chart=chart, pages=pages, glance=list(_glance(shown)))


def _morning(
    desk: AnyDesk, rows: Rows, past: Rows | None, as_of: date | None
) -> tuple[Today, pd.DataFrame, list[str]]:
    """Return the books of the day, and the export's ids and notes. Neither table outlives this."""
    roles = desk.description.roles
    try:
        require_dates(desk.description)
    except NotApplicableError as reason:
        raise UserError(
            f"{reason} Export such dates, name them under roles in the description, and run the "
            "study again."
        ) from None
    dates = roles.inputs(
        "arrival", "booked", "lead_time", "property", "nights", "departure", "rooms", "room_list"
    )
    early = admitted(desk.description, Boundary(drop=desk.dropped))
    export = read_export(rows, desk, [*early, *dates], past, dated=True)
    desk.require_fit_for(export.bookings, export.source)
    if export.bookings[schema.ARRIVAL].isna().all():
        columns = ", ".join(f'"{name}"' for name in roles.inputs("arrival"))
        raise UserError(f"{export.source}: no row has a valid arrival date. Check {columns}.")
    notes = [*export.notes, *range_lines(export.bookings, desk.profile or {})]
    if as_of is None:
        if pd.isna(latest := own_day(export.bookings)):
            raise UserError(f"{export.source}: no date tells when it was exported. Give as_of.")
        as_of = latest.date()
        notes.append(f"as_of is {as_of}, the day of the export's last booking or cancellation.")
    morning = today(export.bookings, history(past, desk), pd.Timestamp(as_of), spend=True)
    return morning, export.ids, notes


def _capacities(
    given: Mapping[Any, int], books: Books, day: int, option: str = "--capacity"
) -> np.ndarray:
    """Return the rooms of each of the books' properties, NaN where none are given."""
    sizes, names = np.full(len(books.properties), np.nan), books.properties
    booked = np.unique(books.property[books.arrived(day) :])
    if given and not books.has_nights():
        raise UserError("--capacity needs the length of each stay: describe roles.nights.")
    for name, rooms in given.items():
        if name is None and len(booked) > 1:
            raise UserError(
                f"{option} {rooms}: the bookings are for {len(booked)} properties. Name each, "
                f'as in {option} "{names[booked[0]]}={rooms}".'
            )
        at = (
            booked
            if name is None
            else spelling_key(names) == spelling_key(pd.Index([str(name)]))[0]
        )
        if name is not None and not at.any():
            hint = suggestion(str(name), names)
            raise UserError(f'{option}: no property is called "{name}".{hint}')
        sizes[at] = rooms
    return sizes


def _out_of_order(
    spells: Sequence[Sequence[Any]], books: Books, day: int, sizes: np.ndarray
) -> np.ndarray:
    """Return the rooms that cannot be sold, by property and days ahead."""
    closed, nights = np.zeros((len(sizes), FARTHEST), "int64"), day_date(day + np.arange(FARTHEST))
    for spell in spells:
        if not isinstance(spell, tuple | list) or len(spell) not in (3, 4):
            raise UserError(
                f"out_of_order has {spell!r}. Give a list of (rooms, first night, last night), or "
                "of (property, rooms, first night, last night)."
            )
        name, count, *ends = (None, *spell)[-4:]
        first, last = map(checked_day, ends)
        if last < first:
            raise UserError(f"--out-of-order: {last} is before {first}. Swap the two.")
        rooms = _capacities({name: checked_count(count, "rooms")}, books, day, "--out-of-order")
        during = (nights >= np.datetime64(first)) & (nights <= np.datetime64(last))
        closed += np.outer(np.nan_to_num(rooms), during).astype("int64")
    for place in books.properties[closed.max(axis=1) > np.nan_to_num(sizes)]:
        raise UserError(
            f'--out-of-order: "{place}" needs a --capacity of at least the rooms that are out of '
            "order on one night."
        )
    return closed


def _cautions(books: Books, ahead: Outlook, morning: Today, gaps: list[Gap]) -> Iterator[str]:
    """Yield what the inputs lack."""
    day = morning.day
    for gap in gaps:
        nights = f" from {day_date(day + gap.first)}" if gap.first else ""
        nights += f" before {day_date(day + gap.until)}" if gap.until is not None else ""
        place = books.properties[gap.property]
        yield f"{place}: the books may lack rooms{nights}, so none are offered. {gap.reason}"
    if day - ahead.learned_until > QUIET.days:
        yield (
            f"The history's last cancellation is of {day_date(ahead.learned_until - 1)}. Give a "
            "newer one with --history, so that the forecast follows drift."
        )
    if ahead.skipped:
        more = f" and {len(ahead.skipped) - 3:,} more" if len(ahead.skipped) > 3 else ""
        yield f"No forecast, for too few past bookings: {', '.join(ahead.skipped[:3])}{more}."
    for reason, count in morning.uncounted.items():
        yield f"Not counted: {count:,} of the file's bookings {reason}."


def _glance(nights: pd.DataFrame) -> Iterator[Table]:
    """Yield the first of one scope's nights, at the busiest properties."""
    forms = {name: form for name, (_, form) in COLUMNS.items() if name in nights}
    header = ["Night", *(COLUMNS[name][0] for name in forms)]
    for place in nights.groupby("property")["on_books"].sum().nlargest(PROPERTIES_SHOWN).index:
        rows = [
            [f"{night['night']:%a %d %b}"]
            + ["" if pd.isna(night[name]) else format(night[name], forms[name]) for name in forms]
            for night in nights[nights["property"] == place].head(NIGHTS_SHOWN).to_dict("records")
        ]
        caption = f"{place}, {nights['scope'].iloc[0]}, in rooms (low to high is a 90% interval)"
        yield Table(caption, header, rows)
