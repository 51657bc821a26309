"""What changed between two exports, and which changes would mislead a model.

Each check says what it found. Hotels correct a few records every month, so a finding stops an
update only past a limit.
"""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from innsight.base.artifacts import Artifact
from innsight.errors import printable, quoted
from innsight.monitoring.exports import Exports, day_text, differ
from innsight.monitoring.results import Change, Changes
from innsight.study import stages
from innsight.study.audit.checks import flagged
from innsight.study.audit.running import open_flags
from innsight.study.keys import key_groups, row_keys
from innsight.study.novelty import out_of_range, profile, shifts
from innsight.table import schema
from innsight.table.description import Outcome
from innsight.table.headers import header_key, named_columns
from innsight.table.outcome import latest_day
from innsight.table.values import OPAQUE, as_categories, identities

STOPPING = (
    *("older", "export-day", "cut-off", "history-dropped", "bookings-lost", "bookings-repeated"),
    *("outcomes-rewritten", "column-rewritten", "column-changed", "cancel-rate"),
    *("written-late", "new-leak"),
)
FEW = 10  # bookings, below which nothing stops an update
MOST_CORRECTED = 0.02  # of the past bookings, or of those with one outcome
MOST_DROPPED = 0.25  # of the past bookings, as the oldest, by an export of a moving window
MOST_MOVED = 0.25  # of the bookings that were still to come
MOST_LOPSIDED = 0.2  # between the shares of stays and of cancellations whose value was changed
FAR_ODDS = 4  # times the past's odds of cancelling, or a fourth of them
LEAST_FRESH = 100
LULL = 7  # days
EXAMPLES = 3

WHOLE = "Export every booking again, past and coming, whatever its status."
LATE = (
    "If it is written after booking, give it a later `timing` in the description. If the export "
    "is at fault, export it as before."
)

Check = Callable[[Exports, Sequence[str]], Iterator[Change]]


def _change(code: str, finding: str, stops: object = False, remedy: str = "") -> Change:
    remedy = remedy if stops else ""
    return Change(
        code=code, finding=printable(finding), stops=bool(stops), accepted=False, remedy=remedy
    )


def _many(count: float, among: float, share: float = MOST_CORRECTED) -> bool:
    return bool(count >= FEW and count > share * among)


def _period(exports: Exports, used: Sequence[str]) -> Iterator[Change]:
    before, after = exports.extents()
    for what, then, now in (
        ("last matured arrival", before.matured_to, after.matured_to),
        ("last booking", before.last_booked, after.last_booked),
    ):
        if then and now and pd.Timestamp(now) < pd.Timestamp(then) - pd.Timedelta(days=1):
            finding = f"Its {what} is of {now}, and the present table's of {then}."
            yield _change("older", finding, True, "Give the newest export, whole.")
            return
    day = exports.description.exported
    if day and after.last_booked and after.last_booked > max(str(day), before.last_booked or ""):
        yield _change(
            "export-day",
            f"The description dates the export {day}, but it has bookings of {after.last_booked}.",
            True,
            "Later outcomes would be ignored. Set `exported:` to the new day, or delete it.",
        )


def _cut_off(exports: Exports, used: Sequence[str]) -> Iterator[Change]:
    """Find a file that stops early in the order of booking, while its cancellations go on."""

    def lull(bookings: pd.DataFrame) -> tuple[int, pd.Timestamp]:
        last, days = latest_day(bookings[schema.BOOKED]), bookings[schema.CANCELLED_ON]
        ahead = days[days < bookings[schema.ARRIVAL]]  # some systems write the arrival there
        return int((ahead > last + pd.Timedelta(days=LULL)).sum()), last

    if {schema.BOOKED, schema.CANCELLED_ON} <= {*exports.old} & {*exports.new}:
        (before, _), (after, last) = lull(exports.old), lull(exports.new)
        if after >= FEW > before:
            finding = (
                f"No booking was made after {day_text(last)}, yet {after:,} were cancelled over "
                f"{LULL} days later, so the newest bookings are missing."
            )
            yield _change("cut-off", finding, True, WHOLE)


def _lost(exports: Exports, used: Sequence[str]) -> Iterator[Change]:
    old, gone, past = exports.old, exports.at < 0, exports.past
    if schema.ARRIVAL in old and schema.ARRIVAL in exports.new:
        first = exports.new[schema.ARRIVAL].min()
        early = (old[schema.ARRIVAL] < first).to_numpy()
        if dropped := (early & past).sum():
            finding = f"The {dropped:,} past arrivals before {day_text(first)} are no longer in it."
            stops = _many(dropped, past.sum(), MOST_DROPPED)
            yield _change("history-dropped", finding, stops, f"It replaces the table. {WHOLE}")
        gone, past = gone & ~early, past & ~early
    cancelled = (old[schema.OUTCOME] == 1).to_numpy()
    if (lost := gone & past).any():
        finding = (
            f"{lost.sum():,} of {past.sum():,} past bookings are gone, "
            f"{(lost & cancelled).sum():,} cancelled ones among them."
        )
        stops = any(_many((lost & s).sum(), (past & s).sum()) for s in (cancelled, ~cancelled))
        yield _change("bookings-lost", finding, stops, f"It is cut off or filtered. {WHOLE}")
    if (lost := gone & ~past).any():
        coming = (~exports.past).sum()
        finding = (
            f"{lost.sum():,} of {coming:,} bookings that were still to come are gone or moved."
        )
        stops = _many(lost.sum(), coming, MOST_MOVED)
        yield _change("bookings-lost", finding, stops, f"It is cut off or filtered. {WHOLE}")


def _repeated(exports: Exports, used: Sequence[str]) -> Iterator[Change]:
    """Find past bookings that it now lists again, as after a join or when files overlap."""
    if not exports.anchor:  # a new booking may well equal an old one
        return
    columns = [*exports.anchor, *(name for name in used if name in exports.columns)]
    past = row_keys(exports.old, columns)[exports.past]
    if again := np.isin(row_keys(exports.new[exports.added], columns), past).sum():
        yield _change(
            "bookings-repeated",
            f"{again:,} further rows repeat a past booking.",
            _many(again, len(past)),
            "They would count as blocks. Export each booking once.",
        )


def _rewritten_outcomes(exports: Exports, used: Sequence[str]) -> Iterator[Change]:
    then, now = exports.pairs(schema.OUTCOME, exports.past)
    ways = {
        "from stayed to cancelled": (then == 0, now == 1),
        "from cancelled to stayed": (then == 1, now == 0),
        "to undecided": (then.notna(), now.isna()),
    }
    counts = {way: ((was & is_).sum(), was.sum()) for way, (was, is_) in ways.items()}
    if said := [f"{count:,} {way}" for way, (count, _) in counts.items() if count]:
        yield _change(
            "outcomes-rewritten",
            f"Past outcomes were rewritten: {', '.join(said)}.",
            any(_many(*pair) for pair in counts.values()),
            "Check what the statuses now mean, and roles.outcome in the description.",
        )


def _rewritten_columns(exports: Exports, used: Sequence[str]) -> Iterator[Change]:
    """Find columns whose past has changed. That matters only where a model reads them."""
    found, altered = (exports.past & (exports.at >= 0)).sum(), exports.past & exports.altered
    for name in exports.columns:
        then, now = exports.pairs(name, altered)
        changed = differ(then, now)
        if _many(changed.sum(), found):
            filled, emptied = (then.isna() & changed).sum(), (now.isna() & changed).sum()
            ways = {"newly filled": filled, "emptied": emptied}
            ways["rewritten"] = changed.sum() - filled - emptied
            said = " and ".join(f"{way} in {count:,}" for way, count in ways.items() if count)
            finding = f'"{name}" is {said} of {found:,} past bookings.'
            finding += " No model reads it." * (name not in used)
            yield _change("column-rewritten", finding, name in used, LATE)


def _written_late(exports: Exports, used: Sequence[str]) -> Iterator[Change]:
    """Find columns that changed while a booking was open, and did so for one outcome mainly."""
    if not exports.anchor or exports.anchor[-1] == schema.ARRIVAL:  # too little to pair them by
        return
    settled = ~exports.past & exports.fresh[exports.at]
    y = exports.pairs(schema.OUTCOME, settled)[1].to_numpy()
    for name in (name for name in used if name in exports.columns and len({*y}) == 2):
        changed = differ(*exports.pairs(name, settled))
        if _many(changed.sum(), len(y)):
            stays, cancellations = (changed[y == outcome].mean() for outcome in (0, 1))
            lopsided = abs(stays - cancellations) > MOST_LOPSIDED + 1 / np.sqrt(
                min(y.sum(), (1 - y).sum())
            )
            yield _change(
                "written-late",
                f'"{name}" has changed since in {stays:.0%} of the open bookings that stayed, and '
                f"in {cancellations:.0%} of those that cancelled.",
                lopsided and not exports.description.columns[name].keep,
                LATE,
            )


def _once_each(bookings: pd.DataFrame, which: np.ndarray, used: Sequence[str]) -> pd.DataFrame:
    """Return these rows with a block's rooms once for each outcome, as they move together."""
    columns = [*used, schema.OUTCOME]
    rows = np.flatnonzero(which)
    return bookings[columns].take(rows[key_groups(row_keys(bookings, columns)[rows])[1]])


def _fresh(exports: Exports, used: Sequence[str]) -> Iterator[Change]:
    """Hold the bookings that have matured since against the earlier ones."""
    new = exports.new
    past, fresh = (
        _once_each(new, rows, used) for rows in (exports.mature & ~exports.fresh, exports.fresh)
    )
    if min(len(past), len(fresh)) < LEAST_FRESH:
        return
    then, now = (rows[schema.OUTCOME].mean() for rows in (past, fresh))
    if not 1 / FAR_ODDS < now * (1 - then) / max(then * (1 - now), 1e-9) < FAR_ODDS:
        yield _change(
            "cancel-rate",
            f"{now:.1%} of the newly matured bookings cancelled, against {then:.1%} before.",
            True,
            f"One outcome seems to be missing. {WHOLE}",
        )
    known = profile(past, exports.description, list(used))
    broken = {
        name: f"is of another order of size in {rows.mean():.0%}"
        for name, rows in out_of_range(fresh, known).items()
        if rows.mean() > 0.5 and name in exports.description.roles.inputs("price")
    }
    for name in used:
        if (empty := fresh[name].isna().mean()) > max(0.95, past[name].isna().mean() + 0.5):
            broken[name] = f"is empty in {empty:.0%}"
    for name, how in broken.items():
        finding = f'"{name}" {how} of the newly matured bookings.'
        remedy = "Export it as before and in the same unit, or leave it out with boundary.drop."
        yield _change("column-changed", finding, True, remedy)
    for shift in shifts(fresh, {name: known[name] for name in known if name not in broken}):
        yield _change("drift", f"Among the newly matured bookings, {shift} before.")


def new_leaks(exports: Exports, used: Sequence[str], known: pd.DataFrame) -> Iterator[Change]:
    """Put the newly matured bookings through the gate's checks. `known` are the study's rows.

    The gate reads only rows before the test period, so it would miss a leak that began last month.
    A challenger would learn that leak, and win the contest by it. A month's rows seldom prove one,
    so a suspect stops the update too, if its values are also spread otherwise than before.
    """
    new, description = exports.new, exports.description
    at = np.searchsorted(new[schema.ROW], known[schema.ROW])
    if (fresh := exports.fresh[at]).sum() < LEAST_FRESH or known[schema.OUTCOME][
        fresh
    ].nunique() < 2:
        return
    if schema.CANCELLED_ON in new:
        known = known.assign(**{schema.CANCELLED_ON: new[schema.CANCELLED_ON].array[at]})
    names = [name for name in used if description.columns[name].timing == "booking"]
    for name, found in open_flags(flagged(known, description, names, fresh), description).items():
        finding = (
            f'Among the newly matured bookings, "{name}" is a {found.verdict}: {found.finding}'
        )
        spread = profile(known.loc[~fresh, [name]], description, [name])
        has_moved = shifts(known.loc[fresh, [name]], spread)
        yield _change("new-leak", finding, found.verdict == "leak" or has_moved, LATE)


def _other_values(
    code: str, name: str, these: pd.Series, those: pd.Series, what: str
) -> Iterator[Change]:
    """Name the commonest of the categories that `those` lack. An opaque code is only counted."""
    counts = these.value_counts().loc[lambda n: n > 0]
    others = identities(those.cat.remove_unused_categories().cat.categories)
    if len(counts := counts[~np.isin(identities(counts.index.astype("str")), others)]):
        named = [value for value in counts.index[:EXAMPLES] if not re.fullmatch(OPAQUE, value)]
        values = f"{len(counts):,} {what} value{'s' * (len(counts) > 1)}"
        examples = f": {quoted(named)}" * bool(named)
        yield _change(code, f'"{name}" has {values}, in {counts.sum():,} rows{examples}.')


def _categories(exports: Exports, used: Sequence[str]) -> Iterator[Change]:
    for name in exports.columns:
        if name in used and exports.description.columns[name].kind == "category":
            yield from _other_values(
                "new-category", name, exports.new[name], exports.old[name], "new"
            )


CHECKS: tuple[Check, ...] = (
    *(_period, _cut_off, _lost, _repeated, _rewritten_outcomes),
    *(_rewritten_columns, _written_late, _fresh, _categories),
)


def broken_end(
    before: Callable[[Artifact[Any]], Any], after: Callable[[Artifact[Any]], Any]
) -> Iterator[Change]:
    """Find a last row that ingest set aside, unless the last export too had one, as of totals."""

    def last_row_fault(result: Callable[[Artifact[Any]], Any]) -> list[str]:
        aside, read = result(stages.SET_ASIDE), result(stages.INGESTION)
        return list(aside["reason"][aside["row"] == read.rows.read - 1]) if read else []

    if (fault := last_row_fault(after)) and not last_row_fault(before):
        yield _change(
            "cut-off", f"Its last row has {fault[0]}, as if it were cut off.", True, WHOLE
        )


@dataclass(frozen=True)
class Written:
    """What `as_written` needs of a raw table, so that two need not be held at once."""

    headers: list[str]
    statuses: pd.Series | None

    @classmethod
    def of(cls, raw: pd.DataFrame, outcome: Outcome, left_out: Sequence[str] = ()) -> Self:
        """`left_out` are further headers, which the table's shared copy lacks."""
        headers, name = [*raw, *left_out], outcome.column
        if outcome.filled:
            return cls(headers, None)
        return cls(headers, as_categories(named_columns(raw, [name])[name]))


def as_written(old: Written, new: Written, status: str) -> Iterator[Change]:
    """Name the headers, and the values of the column `status`, that have come or gone.

    Ingest refuses the lack of a described column, and a status that the description does not list.
    """
    before, after = old.headers, new.headers
    for code, how, these, those in (
        ("new-column", "New, and ignored until described", after, before),
        ("column-gone", "No longer in the export", before, after),
    ):
        others = {*map(header_key, (*those, schema.FILE, schema.FAULT))}
        if names := [name for name in dict.fromkeys(these) if header_key(name) not in others]:
            yield _change(code, f"{how}: {quoted(names)}.")
    if old.statuses is not None and new.statuses is not None:
        yield from _other_values("new-status", status, new.statuses, old.statuses, "new")
        yield from _other_values("status-gone", status, old.statuses, new.statuses, "former")


def changes(
    exports: Exports, used: Sequence[str], more: Sequence[Change], accepted: Collection[str]
) -> Changes:
    """Return what changed. `used` are the file's columns that the new model is to read."""
    before, after = exports.extents()
    findings = [*more, *(change for check in CHECKS for change in check(exports, used))]
    findings = [
        change.model_copy(update={"stops": False, "accepted": True})
        if change.stops and change.code in accepted
        else change
        for change in findings
    ]
    return Changes(
        before=before,
        after=after,
        added=exports.added.sum(),
        gone=(exports.at < 0).sum(),
        newly_matured=exports.fresh.sum(),
        outcomes_rewritten=differ(*exports.pairs(schema.OUTCOME, exports.past)).sum(),
        findings=sorted(findings, key=lambda change: not change.stops),
    )
