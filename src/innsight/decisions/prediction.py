"""New bookings' probabilities, reasons and actions, as a sheet with notes."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline
from tqdm import tqdm

from innsight.base.processes import cores
from innsight.decisions.reasons import effects_of, reasons
from innsight.decisions.report import costs_line
from innsight.decisions.results import Choice
from innsight.decisions.stages import THRESHOLD
from innsight.decisions.threshold import applied, choice, payoffs
from innsight.desk.export import Rows, history, range_lines, read_export, training_profile
from innsight.desk.model import AnyDesk
from innsight.desk.pricing import afforded, require_group_values, stakes
from innsight.desk.sheets import KEY, TRAINED_TO, Sheet, keys_of, require_room
from innsight.errors import UserError
from innsight.study.dedupe import block_columns
from innsight.study.keys import key_groups, row_keys
from innsight.study.novelty import LEAST_ROWS, Profile, out_of_range, shifts, unseen
from innsight.study.settings import Costs
from innsight.study.stages import KNOWN, PREDICTIONS
from innsight.table import schema

ROWS_AT_ONCE = 25_000
NO_ACTION = "none"
MOST_REASONS = 5
EXAMPLES = 3  # of unseen values


def choice_in_use(desk: AnyDesk) -> Choice | None:
    """Return what the model's own validation rows choose at the costs in force, if at hand."""
    study, costs = desk.study.branch(), desk.settings.costs  # which would go on holding the rows
    if not desk.is_of_its_study():
        return None
    if THRESHOLD in study and study[THRESHOLD].costs == costs:
        return study[THRESHOLD]
    if not desk.edits.allow_repricing(study):
        return None
    predictions, known = study[PREDICTIONS], study[KNOWN]
    require_group_values(known, costs)
    return choice(payoffs(predictions[predictions["part"] == "validation"], known, costs))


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


def scored(model: Pipeline, features: pd.DataFrame, count: int) -> pd.DataFrame:
    """Return `probability` and `count` reasons for each row, worked out in batches on all cores."""
    effects, batches = effects_of(model["model"]), []

    def batch_from(start: int) -> pd.DataFrame:
        batch = features.iloc[start : start + ROWS_AT_ONCE]
        codes = model["codes"].transform(batch)
        why = reasons(model, batch, effects(codes), count) if count else {}
        return pd.DataFrame({"probability": model["model"].predict_proba(codes)[:, 1], **why})

    progress = tqdm(desc="scoring", total=len(features), unit=" rows", delay=2, leave=False)
    with progress, ThreadPoolExecutor(cores()) as pool:
        for batch in pool.map(batch_from, range(0, len(features), ROWS_AT_ONCE)):
            batches.append(batch)
            progress.update(len(batch))
    return pd.concat(batches, ignore_index=True)


def actions(
    bookings: pd.DataFrame, p: np.ndarray, costs: Costs, chosen: Choice | None
) -> pd.Categorical:
    """Return `costs.action` or NO_ACTION for each row. One that has cancelled needs none."""
    at_stake = stakes(bookings, costs)
    standing = (bookings[schema.OUTCOME] != 1).to_numpy()
    wanted = standing & (p >= applied(chosen, at_stake.break_even))
    allowed = afforded(bookings, at_stake.gain(p), wanted.astype("float64"), costs) > 0
    return pd.Categorical.from_codes((wanted & allowed).astype("int8"), [NO_ACTION, costs.action])


def _remarks(bookings: pd.DataFrame, known: Profile | None) -> pd.Series:
    flags = {"already cancelled": bookings[schema.OUTCOME] == 1}
    if schema.ARRIVAL in bookings:
        flags["no valid arrival date"] = bookings[schema.ARRIVAL].isna()
    flags |= {f"unseen {name}": rows for name, rows in unseen(bookings, known or {}).items()}
    flags |= {f"{name} out of range": r for name, r in out_of_range(bookings, known or {}).items()}
    remarks = pd.Series("", bookings.index, "str")
    for flag, rows in flags.items():
        remarks[rows] += f"; {flag}"
    return remarks.str.removeprefix("; ")


def decision_lines(
    sheet: pd.DataFrame, bookings: pd.DataFrame, costs: Costs, chosen: Choice | None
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
        f"Rule: {rule}, where {costs_line(costs)}.",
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
    moved = [f"Drift: {shift} in training." for shift in shifts(bookings, known)]
    return lines + (moved or ["No column has drifted from the training rows."])


def prediction_sheet(
    desk: AnyDesk, rows: Rows, past_rows: Rows | None, count: int, destination: Path | None
) -> Sheet:
    """Return a line for each booking, with `count` reasons, and the notes on them all."""
    if type(count) is not int or not 0 <= count <= MOST_REASONS:
        raise UserError(f"reasons={count!r}: give a whole number from 0 to {MOST_REASONS}.")
    export = read_export(rows, desk, desk.inputs, past_rows)
    bookings, costs = export.bookings, desk.settings.costs
    desk.require_fit_for(bookings, export.source)
    if destination:
        require_room(destination, len(bookings))
    past, chosen = history(past_rows, desk), choice_in_use(desk)
    if past is not None:
        require_group_values(past, costs)
    known = training_profile(desk, past)
    stakes(bookings[:1], costs)  # costs that the file cannot meet fail before the long work

    table = scored(desk.pipeline, features_of(desk.pipeline, bookings, past), count)
    table.insert(1, "action", actions(bookings, table["probability"].to_numpy(), costs, chosen))
    table["note"] = _remarks(bookings, known)
    table[TRAINED_TO] = (desk.provenance.trained_on or [""])[-1]
    if len(export.ids.columns) == 1:
        table[KEY] = keys_of(bookings, desk)
    roles = {"property": schema.PROPERTY, "arrival": schema.ARRIVAL}
    where = pd.DataFrame({name: bookings[role] for name, role in roles.items() if role in bookings})
    notes = [
        *desk.stale_notes(),
        desk.named(),
        *export.notes,
        *decision_lines(table, bookings, costs, chosen),
        *novelty_lines(bookings, known),
    ]
    return Sheet({"predictions": pd.concat([export.ids, where, table], axis=1)}, notes)
