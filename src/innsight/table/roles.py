"""Raw rows as typed columns, with the dates, nights and prices that their roles imply."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from innsight.table import schema
from innsight.table.dates import folded, month_number
from innsight.table.description import DateOffset, DateParts, Description, Outcome, Roles
from innsight.table.headers import named_columns
from innsight.table.values import among, as_categories, as_kind, as_numbers, distinct, spelling_key
from innsight.table.zones import require_local_days


def prepared(
    raw: pd.DataFrame, description: Description, names: Iterable[str] | None = None
) -> pd.DataFrame:
    """Return the described columns `names` (default: all) typed, and the roles they determine.

    Every row stays, in order, and the outcome is not needed: scoring and ingest both start here.
    """
    cells = named_columns(raw, description.columns if names is None else names)
    frame = pd.DataFrame(
        {name: as_kind(column, description.columns[name]) for name, column in cells.items()},
        index=raw.index,
        copy=False,
    )
    require_local_days(frame, cells, description)
    return with_roles(frame, description)


def with_roles(frame: pd.DataFrame, description: Description) -> pd.DataFrame:
    """Add to typed columns the roles that they determine."""
    roles = description.roles

    def has(role: str) -> bool:
        inputs = roles.inputs(role)
        return bool(inputs) and all(name in frame for name in inputs)

    # The hour of an arrival or departure is mostly stamped at the desk, on those who came.
    for name in roles.inputs("arrival", "departure"):
        if name in frame and frame[name].dtype.kind == "M" and name != roles.booked:
            frame[name] = frame[name].dt.normalize()
    if has("arrival"):
        frame[schema.ARRIVAL] = arrival_days(frame, roles)
    if has("booked"):
        frame[schema.BOOKED] = frame[roles.booked].dt.normalize()
    if has("lead_time"):
        frame[schema.LEAD] = frame[roles.lead_time]
    elif has("arrival") and has("booked"):
        frame[schema.LEAD] = _days(frame[schema.ARRIVAL] - frame[schema.BOOKED])
    if has("arrival") and has("lead_time") and not has("booked"):
        frame[schema.BOOKED] = days_after(frame[schema.ARRIVAL], -frame[schema.LEAD])
    if has("nights"):
        frame[schema.NIGHTS] = frame[list(roles.nights)].sum(axis=1, min_count=1)
    elif has("arrival") and has("departure"):
        frame[schema.NIGHTS] = _days(frame[roles.departure] - frame[schema.ARRIVAL])
    if has("guests"):
        frame[schema.GUESTS] = frame[list(roles.guests)].sum(axis=1, min_count=1)
    rooms = frame[roles.rooms] if has("rooms") else frame.get(schema.LISTED_ROOMS)
    frame[schema.ROOMS] = 1.0 if rooms is None else rooms.fillna(1).clip(lower=1)
    frame[schema.PROPERTY] = (
        frame[roles.property]
        if has("property")
        else pd.Categorical.from_codes(np.zeros(len(frame), "int8"), [description.name])
    )
    if roles.price and has("price"):
        price = frame[roles.price.column]
        if roles.price.per == "night":
            frame[schema.PRICE] = price
        elif schema.NIGHTS in frame:
            frame[schema.PRICE] = price / frame[schema.NIGHTS].clip(lower=1) / frame[schema.ROOMS]
    for name, group in roles.groups.items():
        if group.column in frame:
            values = as_categories(frame[group.column])
            frame[schema.group_column(name)] = (
                pd.Categorical.from_codes(among(values, group.values).astype("int8"), ["no", "yes"])
                if group.values
                else values
            )
    return frame


def _days(spans: pd.Series) -> pd.Series:
    return spans / pd.Timedelta(days=1)


def days_after(start: pd.Series, days: pd.Series) -> pd.Series:
    span = pd.to_timedelta(days.round().where(days.abs() < 1e4), unit="D")
    return (start.dt.normalize() + span).astype("datetime64[s]")


def arrival_days(frame: pd.DataFrame, roles: Roles) -> pd.Series:
    """Return the day of arrival, NaT where the calendar has no such day."""
    if isinstance(roles.arrival, DateOffset):
        return days_after(frame[roles.arrival.date], frame[roles.arrival.plus_days])
    if not isinstance(roles.arrival, DateParts):
        return frame[roles.arrival].dt.normalize()
    return days_of({part: frame[name] for part, name in roles.arrival})


def days_of(parts: dict[str, pd.Series]) -> pd.Series:
    """Return the days that a `year`, a `month` (number or name) and a `day` spell, or NaT."""
    months = as_categories(parts["month"])
    numbers = [month_number(word) for word in spelling_key(months.cat.categories)]
    month = np.array([*numbers, None], "float64")[months.cat.codes]
    year, day = as_numbers(parts["year"]).to_numpy(), as_numbers(parts["day"]).to_numpy()
    year = np.where(year < 70, year + 2000, year)
    valid = (year >= 1970) & (year < 2200) & (month > 0) & (day >= 1) & (day <= 31)
    first = np.where(valid, (year - 1970) * 12 + month - 1, 0).astype("int64").view("datetime64[M]")
    days = first.astype("datetime64[D]") + np.where(valid, day - 1, 0).astype("int64")
    days[~valid | (days.astype("datetime64[M]") != first)] = np.datetime64("NaT", "D")
    return pd.Series(days.astype("datetime64[s]"), index=months.index)


# Each is searched in a status's letters: lower case, without accents or spaces.
WAITING = (
    "wait(ing)?list|wartelist|listad?e?espera|listed?attente|listad?i?attesa|wachtlijst"
    "|v[ae]nte?list|listaoczekuj|listarezerw|^(wl|wait|wtl|standby|[ei]nquir(y|ed))$"
)
DEPARTED = (
    "^(check(ed)?out|co|ckot|ckout|out|departed|left|completed?|finished|processed|pastguest"
    "|abgereist|ausgecheckt|salida(realizada)?|finali[sz]ad[ao]|completad[ao]|partie?|terminee?"
    "|saida|concluid[ao]|partit[ao]|conclus[ao]|uitgecheckt|vertrokken|ut[cs]j?h?e[ck]k[ae][dt])$"
    "|(?<!not)checkedout|checkout(done|complet|realizad|efe[ct]|effe[ct])|earlydepart|leftearly"
)
TIMES = r"^(\d{1,3}) ?[x\u00d7*] +|\s[x\u00d7*] ?(\d{1,3})$"  # 2 x Double, or Double x2


def has_words(status: str, words: str) -> bool:
    return bool(re.search(words, re.sub(r"[\W_]", "", folded(status))))


def saying(statuses: pd.Series, listed: tuple[str, ...] | None, words: str) -> np.ndarray:
    """Return which cells of a categorical are `listed` or, without a list, have these `words`."""
    if listed is None:
        listed = tuple(value for value in statuses.cat.categories if has_words(value, words))
    return among(statuses, listed)


def standings(cells: pd.Series, outcome: Outcome) -> np.ndarray:
    """Return the STANDING of each status. A cancelled booking has none."""
    if outcome.filled:
        return np.zeros(len(cells), "int8")
    values = as_categories(cells)
    meanings = {
        0: among(values, outcome.cancelled),
        schema.WAITING: saying(values, outcome.waiting, WAITING),
        schema.DEPARTED: saying(values, outcome.departed, DEPARTED),
    }
    return np.select(list(meanings.values()), list(meanings)).astype("int8")


def stands(bookings: pd.DataFrame, standing: int) -> np.ndarray:
    """Return which bookings have this STANDING."""
    if schema.STANDING not in bookings:
        return np.zeros(len(bookings), bool)
    return np.asarray(bookings[schema.STANDING] == standing)


def listed_rooms(lists: pd.Series, separator: str) -> pd.DataFrame:
    """Return the `name` and `count` of each item, under the index of its list."""
    items = lists.dropna().str.split(separator, regex=False).explode().astype("str").str.strip()
    items = items[items != ""]
    times = items.str.extract(TIMES).astype("float64").max(axis=1).fillna(1)
    return pd.DataFrame({"name": items.str.replace(TIMES, "", regex=True), "count": times})


def room_counts(cells: pd.Series, separator: str) -> np.ndarray:
    """Return how many rooms each cell lists, and at least 1."""
    codes, lists = distinct(cells)
    counts = listed_rooms(lists, separator)["count"].groupby(level=0).sum()
    return np.asarray(counts.reindex(lists.index, fill_value=1).clip(lower=1).to_numpy()[codes])
