"""Sheets that `predict` and `overbook` wrote, matched with a later export."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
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
from innsight.desk.sheets import (
    AT_BOOKING,
    KEY,
    MADE_BY,
    NO_ACTION,
    TRAINED_TO,
    Sheet,
    beside,
    first_sheet,
    keys_of,
)
from innsight.errors import UserError, printable, quoted
from innsight.monitoring.report import illustrated_section
from innsight.monitoring.results import ActionReview, BookingReview, Counts, ModelReview, Review
from innsight.monitoring.review import (
    absent_cancellations,
    action_review,
    booking_review,
    nightly_review,
    on_survivors,
    verdict,
)
from innsight.overbooking.books import books_of, day_number
from innsight.overbooking.nights import fell_through
from innsight.study.keys import matched, row_keys
from innsight.study.splits import matured
from innsight.study.stages import MODEL, SCORES, TWINS
from innsight.table import schema
from innsight.table.headers import named_columns
from innsight.table.values import as_dates, as_numbers, distinct, row_number, spelling_key

NIGHT = ["scope", "property", "night"]

UNNAMED = "unnamed"  # the model of a sheet that does not say, and fits none at hand

Saved: TypeAlias = Rows | Sheet
Makers: TypeAlias = Mapping[str, AnyDesk | None]  # by label; None where it is not at hand
Reviews: TypeAlias = tuple[BookingReview | None, BookingReview | None, dict[str, ActionReview]]


def review(
    desk: AnyDesk,
    saved: Saved | Sequence[Saved],
    rows: Rows,
    earlier: Callable[[str], AnyDesk | None],
) -> Review:
    """Return what became of the `saved` sheets' bookings and nights in a later export.

    `desk` is the model in use, and `earlier` finds another by its label. Each sheet's keys, and
    the AUC that it is held to, are those of the model that made it. A sheet's calls and chart,
    which `data/desk/*` names too, are passed over.
    """
    sheets = [saved] if isinstance(saved, str | PathLike | pd.DataFrame | Sheet) else list(saved)
    if not sheets:
        raise UserError("Give at least one sheet of `predict` or `overbook`.")
    paths = [Path(sheet) for sheet in sheets if isinstance(sheet, str | PathLike)]
    others = {file for path in paths if path.suffix == ".csv" for file in beside(path)}
    sheets = [s for s in sheets if not isinstance(s, str | PathLike) or Path(s) not in others]
    with working("reading"):
        predictions, forecasts = _read_saved(sheets, desk)
        labels = dict.fromkeys(table[MADE_BY].iloc[0] for table in predictions)
        makers = {label: desk if label == desk.label else earlier(label) for label in labels}
        needed = [*desk.inputs, *desk.description.roles.inputs("outcome")]
        later = read_export(rows, desk, needed, scored=False)
    with naming(later.source), working("reviewing"):
        whole, own = _by_model(_located(predictions, later, desk, makers), later, desk, makers)
        nights = _with_actuals(forecasts, later, desk) if forecasts else None
        settled = {} if nights is None else dict(list(nights.dropna().groupby("scope")))
        scopes = {scope: nightly_review(table) for scope, table in settled.items()}
    bookings, at_booking, actions = whole
    # An earlier model's faults are no reason to replace the one in use, once that can be judged.
    in_use = own[desk.label][1] if desk.label in own else whole
    deciding = in_use if in_use[0] and in_use[0].enough else whole
    outcome, reasons = verdict([*_each(deciding), *scopes.values()])
    models = [
        ModelReview(
            model=label,
            trained_to=day,
            in_use=label == desk.label,
            bookings=reviews[0],
            verdict=verdict(_each(reviews))[0],
        )
        for label, (day, reviews) in own.items()
        if reviews[0]
    ]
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
        models=models,
        verdict=outcome,
        faults=reasons if outcome == "refit" else [],
        doubts=reasons if outcome == "wait" else [],
        **({} if nights is None else {"nights_not_seen": nights["actual"].isna().sum()}),
    )
    result._notes = later.notes + [
        f"The model {label} is not at hand, so its sheets are held to no evaluation."
        for label, maker in makers.items()
        if maker is None
    ]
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
    table[MADE_BY] = _labels(raw, table[TRAINED_TO], desk)
    return table.set_axis(pd.Index(_texts(cells[by]), name=by))


def _labels(raw: pd.DataFrame, trained_to: pd.Series, desk: AnyDesk) -> pd.Series:
    """Return each row's model. On a sheet that names none, the last day of training tells."""
    if MADE_BY in raw:
        codes, texts = distinct(raw[MADE_BY])
        merged, labels = pd.factorize(texts.fillna(UNNAMED).map(printable))
        return pd.Series(pd.Categorical.from_codes(merged[codes], labels))
    models = [desk.model, *([desk.study[MODEL]] if desk.is_of_its_study() else [])]
    days = pd.to_datetime([(model.provenance.trained_on or [""])[-1] for model in models])
    codes = trained_to.isin(days).to_numpy("int8")
    return pd.Series(pd.Categorical.from_codes(codes, [UNNAMED, desk.label]))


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
                by_model = _predictions(raw, desk).groupby(MADE_BY, sort=False)
                predictions += [table for _, table in by_model]
            else:
                raise UserError(
                    "is no sheet of `innsight predict` or `innsight overbook`. Give those first, "
                    "and the later export last."
                )
    return predictions, forecasts


def _located(
    tables: list[pd.DataFrame], later: Export, desk: AnyDesk, makers: Makers
) -> pd.DataFrame | None:
    """Return the saved rows, with `at`: each one's position in the later export, or -1."""
    keys: dict[tuple[str, ...], pd.Series] = {}

    def positions(saved: pd.DataFrame) -> np.ndarray:
        by, maker = saved.index.name, makers[saved[MADE_BY].iloc[0]] or desk
        columns, among = (maker.inputs, later.bookings) if by == KEY else ([by], later.ids)
        if lacking := quoted(name for name in columns if name not in among):
            raise UserError(
                f"has no column {lacking}, by which the saved bookings are found. Add it."
            )
        if (known := tuple(columns)) not in keys:
            keys[known] = keys_of(among, maker) if by == KEY else _texts(among[by])
        return matched(pd.Series(saved.index), keys[known])

    if not tables:
        return None
    saved = pd.concat([table.assign(at=positions(table)) for table in tables], ignore_index=True)
    if (saved["at"] < 0).all():
        raise UserError("holds none of the saved bookings. Export the same properties and dates.")
    return saved


def _by_model(
    saved: pd.DataFrame | None, later: Export, desk: AnyDesk, makers: Makers
) -> tuple[Reviews, dict[str, tuple[str | None, Reviews]]]:
    """Return the reviews of all rows and, unless all are of the model in use, of each model's.

    Those come with the model's last day of training.
    """
    if saved is None:
        return (None, None, {}), {}
    whole, own = _reviewed_predictions(saved, later, desk, makers), {}
    for label in makers if makers.keys() != {desk.label} else ():
        rows = saved[saved[MADE_BY] == label]
        day = rows[TRAINED_TO].max()
        reviews = _reviewed_predictions(rows, later, desk, makers) if len(makers) > 1 else whole
        own[label] = (None if pd.isna(day) else f"{day:%Y-%m-%d}", reviews)
    return whole, own


def _each(reviews: Reviews) -> list[BookingReview | ActionReview]:
    bookings, at_booking, actions = reviews
    return [*filter(None, [bookings, at_booking]), *actions.values()]


def _reviewed_predictions(
    saved: pd.DataFrame, later: Export, desk: AnyDesk, makers: Makers
) -> Reviews:
    """Return the reviews of `probability`, of that at booking if it is another, and of actions.

    Of a booking scored twice, the first score counts, and an action on any of the sheets.
    """
    located = saved[saved["at"] >= 0]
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
    at_booking = _reviewed_at_booking(first, later.bookings, mature, counts, desk, makers)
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


def _evaluation(maker: AnyDesk | None) -> tuple[float, bool]:
    """Return a model's test AUC, NaN if that is not at hand, and whether copies counted once."""
    if maker is None or not maker.is_of_its_study() or SCORES not in maker.study:
        return math.nan, True
    twins = maker.study.get(TWINS)
    dedupe = twins.dedupe if twins else maker.model.recipe.get("dedupe", "drop")
    return maker.study[SCORES].test.roc_auc, dedupe == "drop"


def _reviewed_at_booking(
    located: pd.DataFrame,
    bookings: pd.DataFrame,
    mature: np.ndarray,
    counts: Counts,
    desk: AnyDesk,
    makers: Makers,
) -> BookingReview:
    """Return the review of the probabilities at booking, counted as the evaluation counts.

    Rows of several models are held to the mean of their evaluations.
    """
    due = located[mature[located["at"]]]
    model = pd.Index(list(makers)).get_indexer(due[MADE_BY])
    rows = bookings.take(due["at"]).assign(**{"@p": due[AT_BOOKING].to_numpy(), "@model": model})
    dated = schema.ARRIVAL in rows
    if dated:
        rows = rows[~(rows[schema.ARRIVAL].to_numpy() <= due[TRAINED_TO].to_numpy())]
    for code, maker in enumerate(() if dated else makers.values()):
        maker = replace(maker or desk, newer=None)
        if (past := history(None, maker)) is not None:
            learnt = keys_of(past[past[schema.OUTCOME].notna()], maker)
            rows = rows[~keys_of(rows, maker).isin(learnt).to_numpy() | (rows["@model"] != code)]
    left_out = {"undecided": len(located) - len(due), "learnt_from": len(due) - len(rows)}
    counts = counts.model_copy(update=left_out)
    if rows.empty:
        return BookingReview(counts=counts, rows=0, enough=False, faults=[])
    absent = absent_cancellations(bookings[mature], bookings.index[mature].isin(located["at"]))
    aucs, drops = map(np.array, zip(*map(_evaluation, makers.values()), strict=True))
    if drops.any():  # as in the evaluation, a block's rooms count once for each outcome
        copies = [*(n for n in desk.description.candidates() if n in rows), "@p", schema.OUTCOME]
        rows = rows[~(pd.Index(row_keys(rows, copies)).duplicated() & drops[rows["@model"]])]
    shares = rows["@model"].value_counts(normalize=True)
    expected = float(aucs[shares.index] @ shares)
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
