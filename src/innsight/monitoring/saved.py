"""Sheets that `predict` and `overbook` wrote, matched with a later export."""

import math
from collections.abc import Sequence
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd

from innsight.base.files import naming
from innsight.base.progress import working
from innsight.base.results import Provenance
from innsight.desk.export import Export, Rows, history, name_of, read_export
from innsight.desk.model import AnyDesk
from innsight.desk.pricing import stakes
from innsight.desk.sheets import AT_BOOKING, KEY, NO_ACTION, TRAINED_TO, Sheet, first_sheet, keys_of
from innsight.errors import UserError
from innsight.monitoring.report import illustrated_section
from innsight.monitoring.results import ActionReview, BookingReview, Counts, Review
from innsight.monitoring.review import (
    absent_cancellations,
    action_review,
    booking_review,
    matched,
    nightly_review,
    on_survivors,
    verdict,
)
from innsight.overbooking.books import books_of, day_number
from innsight.overbooking.nights import fell_through
from innsight.study.keys import row_keys
from innsight.study.splits import matured
from innsight.study.stages import SCORES, TWINS
from innsight.table import schema
from innsight.table.headers import named_columns
from innsight.table.values import as_dates, as_numbers, row_number, spelling_key

NIGHT = ["scope", "property", "night"]

Saved: TypeAlias = Rows | Sheet


def review(desk: AnyDesk, saved: Saved | Sequence[Saved], rows: Rows) -> Review:
    """Return what became of the `saved` sheets' bookings and nights in a later export."""
    sheets = [saved] if isinstance(saved, str | PathLike | pd.DataFrame | Sheet) else list(saved)
    if not sheets:
        raise UserError("Give at least one sheet of `predict` or `overbook`.")
    with working("reading"):
        predictions, forecasts = _read_saved(sheets, desk)
        needed = [*desk.inputs, *desk.description.roles.inputs("outcome")]
        later = read_export(rows, desk, needed, scored=False)
    with naming(later.source), working("reviewing"):
        bookings, at_booking, actions = (
            _reviewed_predictions(predictions, later, desk) if predictions else (None, None, {})
        )
        nights = _with_actuals(forecasts, later, desk) if forecasts else None
        settled = {} if nights is None else dict(list(nights.dropna().groupby("scope")))
        scopes = {scope: nightly_review(table) for scope, table in settled.items()}
    outcome, reasons = verdict(
        [*filter(None, [bookings, at_booking]), *actions.values(), *scopes.values()]
    )
    # The sheets may come from earlier models than this one, so its dates are not theirs.
    kept = {"format", "dataset", "simulated", "event", "own_names"}
    provenance = desk.provenance.model_dump(include=kept, exclude_unset=True)
    result = Review(
        provenance=Provenance(**provenance),
        later=Path(later.source).name,
        nights=scopes,
        bookings=bookings,
        at_booking=at_booking,
        actions=actions,
        verdict=outcome,
        faults=reasons if outcome == "refit" else [],
        doubts=reasons if outcome == "wait" else [],
        **({} if nights is None else {"nights_not_seen": nights["actual"].isna().sum()}),
    )
    result._notes = later.notes
    return result.shown_as(partial(illustrated_section, result, settled))


def _texts(cells: pd.Series) -> pd.Series:
    """Return text less any apostrophe that kept it from being a formula, and empty as NaN."""
    texts = cells.astype("str").str.strip().str.removeprefix("'")
    return texts.where(texts != "")


def _predictions(raw: pd.DataFrame, desk: AnyDesk) -> pd.DataFrame:
    by = KEY if KEY in raw else desk.description.roles.booking_id or KEY
    cells = named_columns(raw, [by, "probability", TRAINED_TO])
    table = pd.DataFrame({TRAINED_TO: as_dates(cells[TRAINED_TO])})
    for name in ("probability", AT_BOOKING):
        table[name] = p = as_numbers(raw.get(name, cells["probability"]))
        if (bad := ~p.between(0, 1, "neither").to_numpy()).any():
            raise UserError(
                f'column "{name}" has no value between 0 and 1 in row {row_number(p, bad)}. '
                "Give the sheet as `innsight predict` wrote it."
            )
    table["current"] = _texts(raw["as_of"]).notna() if "as_of" in raw else False
    table["action"] = _texts(raw["action"]) if "action" in raw else NO_ACTION
    return table.set_axis(pd.Index(_texts(cells[by]), name=by))


def _forecasts(raw: pd.DataFrame) -> pd.DataFrame:
    kinds = {"as_of": as_dates, "night": as_dates, "scope": _texts, "property": _texts}
    kinds |= dict.fromkeys(("forecast", "low", "high"), as_numbers)
    return pd.DataFrame({n: kinds[n](cells) for n, cells in named_columns(raw, kinds).items()})


def _read_saved(sheets: Sequence[Saved], desk: AnyDesk) -> tuple[list[pd.DataFrame], ...]:
    """Return the tables of predictions among `sheets`, and those of nightly forecasts."""
    predictions, forecasts = [], []
    for sheet in sheets:
        rows = next(iter(sheet.tables.values())) if isinstance(sheet, Sheet) else sheet
        if isinstance(rows, pd.DataFrame):
            raw = rows.reset_index(drop=True)
        elif (path := Path(rows).expanduser()).is_file():
            raw = first_sheet(path)
        else:
            raise UserError(f"{rows}: no such file.")
        with naming(name_of(rows)):
            if "forecast" in raw:
                forecasts.append(_forecasts(raw))
            elif "probability" in raw:
                predictions.append(_predictions(raw, desk))
            else:
                raise UserError(
                    "is no sheet of `innsight predict` or `innsight overbook`. Give those first, "
                    "and the later export last."
                )
    return predictions, forecasts


def _positions(saved: pd.DataFrame, later: Export, desk: AnyDesk) -> np.ndarray:
    """Return each saved row's position in the later export, or -1."""
    by = saved.index.name
    if by != KEY and by not in later.ids:
        raise UserError(f'has no column "{by}", by which the saved bookings are found. Add it.')
    keys = keys_of(later.bookings, desk) if by == KEY else _texts(later.ids[by])
    return matched(pd.Series(saved.index), keys)


def _reviewed_predictions(
    tables: list[pd.DataFrame], later: Export, desk: AnyDesk
) -> tuple[BookingReview, BookingReview | None, dict[str, ActionReview]]:
    """Return the reviews of `probability`, of that at booking if it is another, and of actions.

    Of a booking scored twice, the first score counts, and an action on any of the sheets.
    """
    saved = pd.concat([t.assign(at=_positions(t, later, desk)) for t in tables], ignore_index=True)
    located = saved[saved["at"] >= 0]
    if located.empty:
        raise UserError("holds none of the saved bookings. Export the same properties and dates.")
    mature, actions = matured(later.bookings, desk.description), {}
    for action in ("resell", "call"):
        acted = np.unique(
            located["at"][located["action"] == desk.provenance.wording.phrase(action)]
        )
        if len(rows := later.bookings.take(acted[mature[acted]])):
            at_stake = stakes(rows, desk.settings.costs.model_copy(update={"action": action}))
            y = rows[schema.OUTCOME].to_numpy()
            actions[action] = action_review(y, at_stake, _clusters(rows, desk.inputs))
    first = located.drop_duplicates("at")
    current = located[located["current"]].drop_duplicates("at")
    counts = Counts(
        saved=len(saved), not_found=len(saved) - len(located), undecided=0, learnt_from=0
    )
    at_booking = _reviewed_at_booking(first, later.bookings, mature, counts, desk)
    if current.empty:
        if at_booking.absent_cancellations:
            actions = {name: on_survivors(own) for name, own in actions.items()}
        return at_booking, None, actions
    due = current[mature[current["at"]]]
    left_out = {"undecided": len(current) - len(due), "not_open": len(first) - len(current)}
    counts = counts.model_copy(update=left_out)
    today = BookingReview(counts=counts, rows=0, enough=False, faults=[])
    if len(rows := later.bookings.take(due["at"])):
        y, p = rows[schema.OUTCOME].to_numpy(), due["probability"].to_numpy()
        today = booking_review(y, p, _clusters(rows, desk.inputs), math.nan, 0, counts)
    # Survivors say nothing of a probability at booking, and no advice rested on it.
    is_fair = at_booking.enough and not at_booking.absent_cancellations
    return today.model_copy(update={"as_of": "today"}), at_booking if is_fair else None, actions


def _clusters(rows: pd.DataFrame, alike: list[str]) -> np.ndarray:
    """Return what is resampled whole: a day of arrival, or else the rows that are `alike`."""
    dated = schema.ARRIVAL in rows
    return np.asarray(day_number(rows[schema.ARRIVAL]) if dated else row_keys(rows, alike))


def _reviewed_at_booking(
    located: pd.DataFrame, bookings: pd.DataFrame, mature: np.ndarray, counts: Counts, desk: AnyDesk
) -> BookingReview:
    """Return the review of the probabilities at booking, counted as the evaluation counts."""
    study, due = desk.study, located[mature[located["at"]]]
    rows = bookings.take(due["at"]).assign(**{"@p": due[AT_BOOKING].to_numpy()})
    dated = schema.ARRIVAL in rows
    if dated:
        rows = rows[~(rows[schema.ARRIVAL].to_numpy() <= due[TRAINED_TO].to_numpy())]
    elif (past := history(None, desk)) is not None:
        learnt = keys_of(past[past[schema.OUTCOME].notna()], desk)
        rows = rows[~keys_of(rows, desk).isin(learnt).to_numpy()]
    left_out = {"undecided": len(located) - len(due), "learnt_from": len(due) - len(rows)}
    counts = counts.model_copy(update=left_out)
    if rows.empty:
        return BookingReview(counts=counts, rows=0, enough=False, faults=[])
    absent = absent_cancellations(bookings[mature], bookings.index[mature].isin(located["at"]))
    expected, drops = math.nan, True
    if desk.is_of_its_study() and SCORES in study:
        expected, drops = study[SCORES].test.roc_auc, study[TWINS].dedupe == "drop"
    if drops:  # as in the evaluation, a block's rooms count once for each outcome
        copies = [*(n for n in desk.description.candidates() if n in rows), "@p", schema.OUTCOME]
        rows = rows[~pd.Index(row_keys(rows, copies)).duplicated()]
    y, p = rows[schema.OUTCOME].to_numpy(), rows["@p"].to_numpy()
    return booking_review(y, p, _clusters(rows, ["@p"]), expected, absent, counts).model_copy(
        update={"dated": dated}
    )


def _with_actuals(tables: list[pd.DataFrame], later: Export, desk: AnyDesk) -> pd.DataFrame:
    """Return the saved forecasts, with `actual` for the nights that the export has seen through."""
    bookings = later.bookings.dropna(subset=later.bookings.columns.intersection([schema.ARRIVAL]))
    books = books_of(bookings.reset_index(drop=True), desk.description, desk.dropped)

    def keyed(table: pd.DataFrame) -> pd.DataFrame:
        places = spelling_key(pd.Index(_texts(table["property"])))
        return table.assign(property=places, night=table["night"].astype("datetime64[s]"))

    saved = keyed(pd.concat(tables)).drop_duplicates(["as_of", *NIGHT])
    return pd.concat(
        nights.merge(keyed(fell_through(books, int(day_number(as_of)))), "left", NIGHT)
        for as_of, nights in saved.groupby("as_of")
    )
