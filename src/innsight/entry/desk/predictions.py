"""The sheet that `predict` writes, and what it says about it."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from tqdm import tqdm

from innsight.entry.desk.export import Export
from innsight.entry.desk.model import ModelInUse
from innsight.entry.desk.wording import costs_line
from innsight.entry.processes import cores
from innsight.study.cost_settings import Costs
from innsight.study.keys import row_keys
from innsight.study.novelty import LEAST_ROWS, Profile, out_of_range, shifts, unseen
from innsight.study.pricing import stakes
from innsight.study.scoring import NO_ACTION, actions, features_of, scored
from innsight.study.threshold import applied
from innsight.table import schema

KEY, TRAINED_TO = "key", "trained_to"
EXAMPLES = 3


def keys_of(bookings: pd.DataFrame, model: ModelInUse) -> pd.Series:
    """Return a hash of each row's inputs, by which `review` finds a booking that has no id."""
    digits = row_keys(bookings, model.inputs).astype(">u8").tobytes().hex().encode()
    return "k" + pd.Series(pa.array(np.frombuffer(digits, "S16")).cast("string"), dtype="str")


def _remarks(bookings: pd.DataFrame, known: Profile | None) -> pd.Series:
    flags = {"already cancelled": bookings[schema.OUTCOME] == 1}
    if schema.ARRIVAL in bookings:
        flags["no valid arrival date"] = bookings[schema.ARRIVAL].isna()
    flags |= {f"unseen {name}": rows for name, rows in unseen(bookings, known or {}).items()}
    flags |= {f"{name} out of range": r for name, r in out_of_range(bookings, known or {}).items()}
    remarks = pd.Series("", bookings.index, "str")
    for words, rows in flags.items():
        remarks[rows] += f"; {words}"
    return remarks.str.removeprefix("; ")


def _scored(
    model: ModelInUse, bookings: pd.DataFrame, history: pd.DataFrame | None, reasons: int
) -> pd.DataFrame:
    features, batches = features_of(model.pipeline, bookings, history), []
    with tqdm(desc="scoring", total=len(bookings), unit=" rows", delay=2, leave=False) as progress:
        for batch in scored(model.pipeline, features, reasons, cores()):
            batches.append(batch)
            progress.update(len(batch))
    return pd.concat(batches, ignore_index=True)


def prediction_sheet(
    export: Export,
    model: ModelInUse,
    history: pd.DataFrame | None,
    known: Profile | None,
    costs: Costs,
    chosen: dict[str, Any],
    reasons: int,
) -> pd.DataFrame:
    """Return a line for each row of the file, in its order."""
    bookings = export.bookings
    stakes(bookings[:1], costs)  # costs that the file cannot meet fail before the long work
    table = _scored(model, bookings, history, reasons)
    table.insert(1, "action", actions(bookings, table["probability"].to_numpy(), costs, chosen))
    table["note"] = _remarks(bookings, known)
    table[TRAINED_TO] = (model.about["trained_on"] or [""])[-1]
    if len(export.ids.columns) == 1:
        table[KEY] = keys_of(bookings, model)
    roles = {"property": schema.PROPERTY, "arrival": schema.ARRIVAL}
    where = pd.DataFrame({name: bookings[role] for name, role in roles.items() if role in bookings})
    return pd.concat([export.ids, where, table], axis=1)


def decision_lines(
    sheet: pd.DataFrame, bookings: pd.DataFrame, costs: Costs, chosen: dict[str, Any]
) -> list[str]:
    """Return what was decided, and by which rule."""
    threshold = np.asarray(applied(chosen, stakes(bookings, costs).break_even))
    rule = f"{costs.action} from {threshold.min():.2f}"
    if np.ptp(threshold):
        rule = f"{costs.action} from each booking's own break-even"
    elif threshold.min() >= 1:
        rule = f"never {costs.action}"
    gone = (bookings[schema.OUTCOME] == 1).sum()
    lines = [
        f"Rule: {rule}, where {costs_line(costs.model_dump())}.",
        f"Scored {len(sheet):,}, with a mean probability of {sheet['probability'].mean():.1%}; "
        f"{(sheet['action'] != NO_ACTION).sum():,} to {costs.action}"
        + (f", and {gone:,} that have cancelled already." if gone else "."),
        "Each probability is as of the day of booking, and overstates a booking that has lasted "
        "since. To count the rooms to sell for a night, use `innsight overbook`.",
    ]
    return [*lines, *filter(None, [costs.caution])]


def range_lines(bookings: pd.DataFrame, known: Profile) -> list[str]:
    """Return a line for each column with numbers far from those of training."""
    lines = []
    for name, rows in out_of_range(bookings, known).items():
        far, (low, high) = bookings[name][rows], known[name]["range"]
        lines.append(
            f"Out of range: {name} is {far.min():,.10g} to {far.max():,.10g} in {rows.sum():,} of "
            f"the rows, against {low:,.10g} to {high:,.10g} in training. If its currency or unit "
            "differs, convert it: until then these rows are misjudged."
        )
    return lines


def novelty_lines(bookings: pd.DataFrame, known: Profile | None) -> list[str]:
    """Return the far numbers, unseen categories and drift, or why they were not checked."""
    if known is None:
        return ["Unseen categories and drift were not checked: give --history."]
    lines = range_lines(bookings, known)
    for name, rows in unseen(bookings, known).items():
        values = bookings[name][rows].value_counts().loc[lambda n: n > 0].index
        shown = ", ".join(f'"{value}"' for value in values[:EXAMPLES])
        more = f" and {len(values) - EXAMPLES:,} more" if len(values) > EXAMPLES else ""
        lines.append(
            f"Unseen {name}, scored like a rare one, in {rows.sum():,} of the rows: {shown}{more}."
        )
    if len(bookings) < LEAST_ROWS:
        return [*lines, f"Drift was not checked: it takes {LEAST_ROWS} rows."]
    moved = [f"Drift: {words} in training." for words in shifts(bookings, known)]
    return lines + (moved or ["No column has drifted from the training rows."])
