"""New bookings' probabilities, reasons and actions, as a sheet with notes."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline
from tqdm import tqdm

from innsight.base.processes import cores
from innsight.base.settings import validated
from innsight.decisions.pricing import afforded, require_group_values, stakes
from innsight.decisions.reasons import effects_of, reasons
from innsight.decisions.report import costs_line
from innsight.decisions.stages import THRESHOLD
from innsight.decisions.threshold import applied, choice, ledger
from innsight.desk.export import Export, Rows, history, range_lines, read_export, training_profile
from innsight.desk.model import AnyDesk
from innsight.desk.sheets import KEY, TRAINED_TO, Sheet, keys_of, require_room
from innsight.errors import UserError
from innsight.study.dedupe import block_columns
from innsight.study.keys import key_groups, row_keys
from innsight.study.novelty import LEAST_ROWS, Profile, out_of_range, shifts, unseen
from innsight.study.settings import Costs
from innsight.table import schema


def choice_in_use(costs: Costs, desk: AnyDesk) -> dict[str, Any]:
    """Return the threshold that the model's own validation rows choose, or else break-even."""
    if desk.is_of_its_study():
        study = desk.study.branch()  # which would go on holding the rows
        if (
            THRESHOLD in study
            and validated(Costs, study[THRESHOLD]["costs"], THRESHOLD.path) == costs
        ):
            return dict(study[THRESHOLD])
        if desk.edits.allow_repricing(study):
            predictions, known = study["data/predictions.parquet"], study["data/known.parquet"]
            require_group_values(known, costs)
            return choice(ledger(predictions[predictions["part"] == "validation"], known, costs))
    return {"rule": "theory"}


ROWS_AT_ONCE = 25_000
NO_ACTION = "none"


def features_of(
    model: Pipeline, bookings: pd.DataFrame, history: pd.DataFrame | None
) -> pd.DataFrame:
    """Return the model's typed features.

    A block that the history holds has the size it has there, however many of its rooms are being
    scored. A size that `bookings` give as a column stands.
    """
    features = model["rows"].transform(bookings)
    if history is None or not model["rows"].derived:
        return features
    description, columns = model["rows"].described(), model["rows"].columns
    for name, alike in block_columns(description, columns).items():
        if name not in bookings:
            keys = row_keys(bookings, alike)
            block, first = key_groups(keys)
            past = pd.Index(keys[first]).get_indexer(row_keys(history, alike))
            sizes = np.bincount(past[past >= 0], minlength=len(first))[block]
            features[name] = np.where(sizes, sizes, features[name])
    return features


def scored(
    model: Pipeline, features: pd.DataFrame, count: int, cores: int = 1
) -> Iterator[pd.DataFrame]:
    """Yield `probability` and `count` reasons for the rows in order, a batch at a time."""
    effects = effects_of(model["model"])

    def batch_from(start: int) -> pd.DataFrame:
        batch = features.iloc[start : start + ROWS_AT_ONCE]
        codes = model["codes"].transform(batch)
        why = reasons(model, batch, effects(codes), count) if count else {}
        return pd.DataFrame({"probability": model["model"].predict_proba(codes)[:, 1], **why})

    with ThreadPoolExecutor(cores) as pool:
        yield from pool.map(batch_from, range(0, len(features), ROWS_AT_ONCE))


def actions(
    bookings: pd.DataFrame, p: np.ndarray, costs: Costs, chosen: dict[str, Any]
) -> pd.Categorical:
    """Return `costs.action` or NO_ACTION for each row. One that has cancelled needs none."""
    at_stake = stakes(bookings, costs)
    standing = (bookings[schema.OUTCOME] != 1).to_numpy()
    wanted = standing & (p >= applied(chosen, at_stake.break_even))
    allowed = afforded(bookings, at_stake.gain(p), wanted.astype("float64"), costs) > 0
    return pd.Categorical.from_codes((wanted & allowed).astype("int8"), [NO_ACTION, costs.action])


EXAMPLES = 3
MOST_REASONS = 5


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
    desk: AnyDesk, bookings: pd.DataFrame, history: pd.DataFrame | None, reasons: int
) -> pd.DataFrame:
    features, batches = features_of(desk.pipeline, bookings, history), []
    with tqdm(desc="scoring", total=len(bookings), unit=" rows", delay=2, leave=False) as progress:
        for batch in scored(desk.pipeline, features, reasons, cores()):
            batches.append(batch)
            progress.update(len(batch))
    return pd.concat(batches, ignore_index=True)


def _table(
    export: Export,
    desk: AnyDesk,
    history: pd.DataFrame | None,
    known: Profile | None,
    costs: Costs,
    chosen: dict[str, Any],
    reasons: int,
) -> pd.DataFrame:
    """Return a line for each row of the file, in its order."""
    bookings = export.bookings
    stakes(bookings[:1], costs)  # costs that the file cannot meet fail before the long work
    table = _scored(desk, bookings, history, reasons)
    table.insert(1, "action", actions(bookings, table["probability"].to_numpy(), costs, chosen))
    table["note"] = _remarks(bookings, known)
    table[TRAINED_TO] = (desk.provenance.trained_on or [""])[-1]
    if len(export.ids.columns) == 1:
        table[KEY] = keys_of(bookings, desk)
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


def prediction_sheet(
    desk: AnyDesk, rows: Rows, past_rows: Rows | None, count: int, destination: Path | None
) -> Sheet:
    """Return a line for each booking, with `count` reasons, and the notes on them all."""
    if type(count) is not int or not 0 <= count <= MOST_REASONS:
        raise UserError(f"reasons={count!r}: give a whole number from 0 to {MOST_REASONS}.")
    export, costs = read_export(rows, desk, desk.inputs, past_rows), desk.settings.costs
    desk.require_fit_for(export.bookings, export.source)
    if destination:
        require_room(destination, len(export.bookings))
    past, chosen = history(past_rows, desk), choice_in_use(costs, desk)
    if past is not None:
        require_group_values(past, costs)
    known = training_profile(desk, past)
    table = _table(export, desk, past, known, costs, chosen, count)
    notes = [
        *desk.stale_notes(),
        desk.named(),
        *export.notes,
        *decision_lines(table, export.bookings, costs, chosen),
        *novelty_lines(export.bookings, known),
    ]
    return Sheet({"predictions": table}, notes)
