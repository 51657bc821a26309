"""Sheets that `predict` and `overbook` wrote, matched with a later export."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from innsight.base.files import naming
from innsight.desk.export import Export, history
from innsight.desk.model import ModelInUse
from innsight.desk.sheets import KEY, TRAINED_TO, first_sheet, keys_of
from innsight.errors import UserError
from innsight.monitoring.review import absent_cancellations, booking_review, matched
from innsight.overbooking.books import books_of, day_number
from innsight.overbooking.nights import fell_through
from innsight.study.keys import row_keys
from innsight.study.splits import matured
from innsight.table import schema
from innsight.table.headers import named_columns
from innsight.table.values import as_dates, as_numbers, row_number, spelling_key

NIGHT = ["scope", "property", "night"]


def _texts(cells: pd.Series) -> pd.Series:
    """Return text less any apostrophe that kept it from being a formula, and empty as NaN."""
    texts = cells.astype("str").str.strip().str.removeprefix("'")
    return texts.where(texts != "")


def _predictions(raw: pd.DataFrame, model: ModelInUse) -> pd.DataFrame:
    by = KEY if KEY in raw else model.description.roles.booking_id or KEY
    cells = named_columns(raw, [by, "probability", TRAINED_TO])
    p = as_numbers(cells["probability"])
    if (bad := ~p.between(0, 1, "neither").to_numpy()).any():
        raise UserError(
            f'column "probability" has no value between 0 and 1 in row {row_number(p, bad)}. '
            "Give the sheet as `innsight predict` wrote it."
        )
    table = pd.DataFrame({"p": p, TRAINED_TO: as_dates(cells[TRAINED_TO])})
    return table.set_axis(pd.Index(_texts(cells[by]), name=by))


def _forecasts(raw: pd.DataFrame) -> pd.DataFrame:
    kinds = {"as_of": as_dates, "night": as_dates, "scope": _texts, "property": _texts}
    kinds |= dict.fromkeys(("forecast", "low", "high"), as_numbers)
    return pd.DataFrame({n: kinds[n](cells) for n, cells in named_columns(raw, kinds).items()})


def read_saved(paths: list[Path], model: ModelInUse) -> tuple[list[pd.DataFrame], ...]:
    """Return the tables of predictions among `paths`, and those of nightly forecasts."""
    predictions, forecasts = [], []
    for path in paths:
        raw = first_sheet(path)
        with naming(str(path)):
            if "forecast" in raw:
                forecasts.append(_forecasts(raw))
            elif "probability" in raw:
                predictions.append(_predictions(raw, model))
            else:
                raise UserError(
                    "is no sheet of `innsight predict` or `innsight overbook`. Give those first, "
                    "and the later export last."
                )
    return predictions, forecasts


def _positions(saved: pd.DataFrame, later: Export, model: ModelInUse) -> np.ndarray:
    """Return each saved row's position in the later export, or -1."""
    by = saved.index.name
    if by != KEY and by not in later.ids:
        raise UserError(f'has no column "{by}", by which the saved bookings are found. Add it.')
    keys = keys_of(later.bookings, model) if by == KEY else _texts(later.ids[by])
    return matched(pd.Series(saved.index), keys)


def reviewed_bookings(
    tables: list[pd.DataFrame], later: Export, model: ModelInUse
) -> dict[str, Any]:
    """Return what became of the saved rows. Of a booking scored twice, the first score counts."""
    bookings, study = later.bookings, model.study
    saved = pd.concat([t.assign(at=_positions(t, later, model)) for t in tables], ignore_index=True)
    found = saved[saved["at"] >= 0].drop_duplicates("at")
    if found.empty:
        raise UserError("holds none of the saved bookings. Export the same properties and dates.")
    mature = matured(bookings, model.description)
    due = found[mature[found["at"]]]
    rows = bookings.take(due["at"]).assign(**{"@p": due["p"].to_numpy()})
    dated = schema.ARRIVAL in rows
    if dated:
        rows = rows[~(rows[schema.ARRIVAL].to_numpy() <= due[TRAINED_TO].to_numpy())]
    elif (past := history(None, model)) is not None:
        learnt = keys_of(past[past[schema.OUTCOME].notna()], model)
        rows = rows[~keys_of(rows, model).isin(learnt).to_numpy()]
    counts = {
        "saved": len(saved),
        "not_found": (saved["at"] < 0).sum(),
        "undecided": len(found) - len(due),
        "learnt_from": len(due) - len(rows),
    }
    if rows.empty:
        return {"counts": counts, "rows": 0, "enough": False, "faults": []}
    absent = absent_cancellations(bookings[mature], bookings.index[mature].isin(found["at"]))
    expected, drops = None, True
    if model.is_of_its_study() and "metrics/scores.json" in study:
        expected = study["metrics/scores.json"]["test"]["roc_auc"]
        drops = study["metrics/twins.json"]["dedupe"] == "drop"
    twins = row_keys(rows, ["@p", *([schema.ARRIVAL] if dated else [])])
    if drops:  # as in the evaluation, a block's rooms count once for each outcome
        copies = [*(n for n in model.description.candidates() if n in rows), "@p", schema.OUTCOME]
        kept = ~pd.Index(row_keys(rows, copies)).duplicated()
        rows, twins = rows[kept], twins[kept]
    cluster = day_number(rows[schema.ARRIVAL]) if dated else twins
    y, p = rows[schema.OUTCOME].to_numpy(), rows["@p"].to_numpy()
    return {"counts": counts, "dated": dated, **booking_review(y, p, cluster, expected, absent)}


def reviewed_nights(tables: list[pd.DataFrame], later: Export, model: ModelInUse) -> pd.DataFrame:
    """Return the saved forecasts, with `actual` for the nights that the export has seen through."""
    bookings = later.bookings.dropna(subset=later.bookings.columns.intersection([schema.ARRIVAL]))
    books = books_of(bookings.reset_index(drop=True), model.description, model.dropped)

    def keyed(table: pd.DataFrame) -> pd.DataFrame:
        places = spelling_key(pd.Index(_texts(table["property"])))
        return table.assign(property=places, night=table["night"].astype("datetime64[s]"))

    saved = keyed(pd.concat(tables)).drop_duplicates(["as_of", *NIGHT])
    return pd.concat(
        nights.merge(keyed(fell_through(books, int(day_number(as_of)))), "left", NIGHT)
        for as_of, nights in saved.groupby("as_of")
    )
