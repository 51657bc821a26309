"""The sheet of `innsight overbook`: the coming nights, the calls to make, and what it rests on."""

from argparse import Namespace
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from innsight.base.processes import cores
from innsight.base.progress import working
from innsight.base.sections import Drawing, Table, table_text
from innsight.decisions.prediction import range_lines
from innsight.desk.export import history, read_export
from innsight.desk.model import ModelInUse, costs_in_use
from innsight.entry.config import settings
from innsight.errors import NotApplicableError, UserError, suggestion
from innsight.overbooking.books import Books, books_of, day_date, day_number, require_dates
from innsight.overbooking.forecasts import Outlook, advice, calls, outlook
from innsight.overbooking.gaps import Gap, gaps, sellable
from innsight.overbooking.report import overbook_figure, stakes
from innsight.overbooking.running import gate
from innsight.overbooking.stages import Forecasting
from innsight.overbooking.today import IN_EXPORT, QUIET, Today, today
from innsight.study.boundary import admitted
from innsight.study.settings import Boundary, Costs
from innsight.table import schema
from innsight.table.values import spelling_key

OWN_KEYS = ("walk_cap", "books", "seed")
CALLS_A_DAY = 5  # for a property's arrivals of one day, unless costs.budget says otherwise


@dataclass(frozen=True)
class Policy:
    costs: Costs
    walk_cap: float | None
    books: Forecasting
    seed: int


@dataclass(frozen=True)
class Sheet:
    tables: dict[str, pd.DataFrame]
    notes: list[str]
    chart: bytes
    glance: str


def policy_in_use(words: Mapping[str, str], model: ModelInUse) -> Policy:
    """Return the latest study's costs and the workspace's other settings, under typed `words`."""
    own = {key: word for key, word in words.items() if key.split(".")[0] != "costs"}
    for key in own:
        if key.split(".")[0] not in OWN_KEYS:
            raise UserError(
                f'Unknown key "{key}".{suggestion(key, OWN_KEYS)} Only costs.*, walk_cap, books.*, '
                "seed and out apply here. The table's description comes with the model."
            )
    costs = costs_in_use({key: word for key, word in words.items() if key not in own}, model)
    config = settings(own)
    return Policy(costs, config.walk_cap, config.books, config.seed)


def _morning(args: Namespace, model: ModelInUse) -> tuple[Today, pd.DataFrame, list[str], str]:
    """Return the books of the day, the export's ids and notes, and what to do about too few rows.

    Neither whole table outlives this call.
    """
    description = model.description
    try:
        require_dates(description)
    except NotApplicableError as reason:
        raise UserError(
            f"{reason} Export such dates, name them under roles in the description, and run the "
            "study again."
        ) from None
    dates = description.roles.inputs(
        "arrival", "booked", "lead_time", "property", "nights", "departure", "rooms", "room_list"
    )
    early = admitted(description, Boundary(drop=model.dropped))
    export = read_export(args.file, model, [*early, *dates], args.history, dated=True)
    model.require_fit_for(export.bookings, args.file)
    if export.bookings[schema.ARRIVAL].isna().all():
        columns = ", ".join(f'"{name}"' for name in description.roles.inputs("arrival"))
        raise UserError(f"{args.file}: no row has a valid arrival date. Check {columns}.")
    past = history(args.history, model)
    remedy = " Past bookings can be given with --history." if past is None else ""
    stood = today(export.bookings, past, pd.Timestamp(args.as_of))
    return (
        stood,
        export.ids,
        [*export.notes, *range_lines(export.bookings, model.profile or {})],
        remedy,
    )


def overbooking(args: Namespace, model: ModelInUse, policy: Policy) -> Sheet:
    day = int(day_number(args.as_of))
    with working("reading"):
        stood, ids, notes, remedy = _morning(args, model)
    try:
        with working("forecasting"):
            books = books_of(stood.bookings, model.description, model.dropped)
            sizes = _capacities(args.capacity, books, day)
            ahead = outlook(books, day, args.nights, policy.books, policy.seed, cores())
            gate(stood.bookings, books, ahead.learned_until)
    except NotApplicableError as reason:
        raise UserError(f"{args.file}: {reason}{remedy}") from None

    forecasts = ahead.forecasts
    lacking = gaps(books, stood, day, forecasts, sizes)
    capacity = sellable(forecasts, sizes, lacking)
    nights = advice(forecasts, policy.costs, policy.walk_cap, capacity if args.capacity else None)
    nights = nights.sort_values(["scope", "property", "night"], ascending=[False, True, True])
    shown = nights[nights["scope"] == nights["scope"].iloc[0]]
    phone = calls(books, ahead, stood.gone, policy.costs.budget or CALLS_A_DAY)
    origin = model.about | {"trained_on": trained_on(books, ahead), "boundary": "booking"}
    return Sheet(
        {
            "nights": _written(nights.assign(as_of=args.as_of), "night"),
            "calls": _written(_named(phone, stood, ids), "arrival"),
        },
        [
            model.named(),
            basis(books, ahead),
            stakes(policy.costs, policy.walk_cap),
            *cautions(books, ahead, stood, day, lacking),
            *notes,
        ],
        bytes(Drawing(overbook_figure, shown, origin)),
        glance(shown),
    )


def _capacities(given: Sequence[tuple[str | None, int]], books: Books, day: int) -> np.ndarray:
    """Return the rooms of each of the books' properties, NaN where none are given."""
    sizes, names = np.full(len(books.properties), np.nan), books.properties
    booked = np.unique(books.property[books.arrived(day) :])
    if given and not books.has_nights():
        raise UserError("--capacity needs the length of each stay: describe roles.nights.")
    for name, rooms in given:
        if name is None and len(booked) > 1:
            raise UserError(
                f"--capacity {rooms}: the bookings are for {len(booked)} properties. Name each, "
                f'as in --capacity "{names[booked[0]]}={rooms}".'
            )
        at = booked if name is None else spelling_key(names) == spelling_key(pd.Index([name]))[0]
        if name is not None and not at.any():
            raise UserError(f'--capacity: no property is called "{name}".{suggestion(name, names)}')
        sizes[at] = rooms
    return sizes


def _named(phone: pd.DataFrame, stood: Today, ids: pd.DataFrame) -> pd.DataFrame:
    """Put each call's row and booking id in the export first."""
    ids = ids.take(stood.bookings[IN_EXPORT].to_numpy()[phone.pop("position")])
    return ids.reset_index(drop=True).join(phone, suffixes=(" (id)", ""))


def _written(table: pd.DataFrame, day: str) -> pd.DataFrame:
    return table.assign(**{day: table[day].dt.date}).round(3)


NIGHTS_SHOWN, PROPERTIES_SHOWN = 14, 3
COLUMNS = {
    "on_books": ("On the books", "d"),
    "forecast": ("Fall through", ".1f"),
    "low": ("Low", "d"),
    "high": ("High", "d"),
    "overbook": ("Extra rooms", "d"),
    "walk_chance": ("Walk risk", ".0%"),
    "can_sell": ("Left to sell", "d"),
}


def trained_on(books: Books, ahead: Outlook) -> list[str]:
    last = books.arrival[books.arrived(ahead.learned_until) - 1]
    return [str(day) for day in day_date([books.arrival[0], last])]


def basis(books: Books, ahead: Outlook) -> str:
    first, last = trained_on(books, ahead)
    return (
        "That model says how to read the file. The forecast is that of an on-the-books model, "
        f"fitted just now on {books.arrived(ahead.learned_until):,} bookings due from {first} to "
        f"{last}. Extra rooms are beyond capacity, and assume that their buyers arrive."
    )


def cautions(
    books: Books, ahead: Outlook, stood: Today, day: int, gaps: list[Gap]
) -> Iterator[str]:
    """Yield what the inputs lack."""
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
    for reason, count in stood.uncounted.items():
        yield f"Not counted: {count:,} of the file's bookings {reason}."


def glance(nights: pd.DataFrame) -> str:
    """Return the first of one scope's nights at the busiest properties, for a terminal."""
    columns = {name: shown for name, shown in COLUMNS.items() if name in nights}
    header, tables = ["Night", *(words for words, _ in columns.values())], []
    for place in nights.groupby("property")["on_books"].sum().nlargest(PROPERTIES_SHOWN).index:
        rows = [
            [
                f"{night['night']:%a %d %b}",
                *(
                    "" if pd.isna(night[n]) else format(night[n], f)
                    for n, (_, f) in columns.items()
                ),
            ]
            for night in nights[nights["property"] == place].head(NIGHTS_SHOWN).to_dict("records")
        ]
        caption = f"{place}, {nights['scope'].iloc[0]}, in rooms (low to high is a 90% interval)"
        tables.append(table_text(Table(caption, header, rows)))
    return "\n\n".join(tables)
