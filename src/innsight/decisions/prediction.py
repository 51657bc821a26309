"""Bookings' probabilities, reasons and actions as of a day, as a sheet with notes."""

from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from innsight.base.wording import Wording
from innsight.decisions.report import costs_line
from innsight.decisions.results import Choice
from innsight.decisions.stages import THRESHOLD
from innsight.decisions.threshold import applied, choice, payoffs
from innsight.desk.export import Rows, history, range_lines, read_export, training_profile
from innsight.desk.model import AnyDesk
from innsight.desk.pricing import afforded, require_group_values, stakes
from innsight.desk.reasons import effects_of, in_batches, reasons
from innsight.desk.sheets import (
    AT_BOOKING,
    KEY,
    MADE_BY,
    NO_ACTION,
    TRAINED_TO,
    Sheet,
    keys_of,
    require_room,
)
from innsight.errors import UserError
from innsight.overbooking.chances import BooksDesk, Standing, is_new, standing
from innsight.study.dedupe import block_columns
from innsight.study.keys import key_groups, row_keys
from innsight.study.novelty import LEAST_ROWS, Profile, out_of_range, shifts, unseen
from innsight.study.settings import Costs
from innsight.study.stages import KNOWN, PREDICTIONS
from innsight.table import schema
from innsight.table.values import with_rare_masked

LASTED = "not new, and today's chance is unknown"
RESALE_ODDS = 2  # times those of break-even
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


def past_sizes(
    model: Pipeline, bookings: pd.DataFrame, history: pd.DataFrame | None
) -> dict[str, np.ndarray]:
    """Return the size that each booking's block has in the history, or 0 if it is not there.

    That size counts, however many of its rooms are being scored, unless `bookings` give their own.
    """
    if history is None or not model["rows"].derived:
        return {}
    description, columns, sizes = model["rows"].described(), model["rows"].columns, {}
    for name, alike in block_columns(description, columns).items():
        if name not in bookings:
            keys = row_keys(bookings, alike)
            block, first = key_groups(keys)
            past = pd.Index(keys[first]).get_indexer(row_keys(history, alike))
            sizes[name] = np.bincount(past[past >= 0], minlength=len(first)).astype("int32")[block]
    return sizes


def features_of(
    model: Pipeline, bookings: pd.DataFrame, sizes: dict[str, np.ndarray]
) -> pd.DataFrame:
    """Return the model's typed features, with the `past_sizes` of blocks."""
    features = model["rows"].transform(bookings)
    return features.assign(**{n: np.where(past, past, features[n]) for n, past in sizes.items()})


def scored(model: Pipeline, features: pd.DataFrame, count: int) -> pd.DataFrame:
    """Return each row's `probability` at booking, and `count` reasons for it."""
    effects = effects_of(model["model"])

    def batch(rows: slice) -> pd.DataFrame:
        some = features.iloc[rows]
        codes = model["codes"].transform(some)
        why = reasons(model, some, effects(codes), count) if count else {}
        return pd.DataFrame({"probability": model["model"].predict_proba(codes)[:, 1], **why})

    return in_batches(batch, len(features))


def todays_threshold(break_even: np.ndarray, costs: Costs) -> np.ndarray:
    """Return the chance of today from which to act. The study's suits only those at booking.

    A resale cannot be undone, and the chances that just pass break-even are mostly overstated.
    """
    odds = RESALE_ODDS if costs.action == "resell" else 1
    return np.asarray(odds * break_even / (1 + (odds - 1) * break_even))


def actions(
    bookings: pd.DataFrame, p: np.ndarray, wanted: np.ndarray, costs: Costs
) -> pd.Categorical:
    """Return `costs.action` for the `wanted` rows that any budget reaches, or else NO_ACTION."""
    allowed = (
        afforded(bookings, stakes(bookings, costs).gain(p), wanted.astype("float64"), costs) > 0
    )
    return pd.Categorical.from_codes((wanted & allowed).astype("int8"), [NO_ACTION, costs.action])


def _remarks(
    bookings: pd.DataFrame,
    passed_over: dict[str, np.ndarray],
    known: Profile | None,
    wording: Wording,
) -> pd.Series:
    flags = dict(passed_over)
    flags |= {f"unseen {name}": rows for name, rows in unseen(bookings, known or {}).items()}
    flags |= {f"{name} out of range": r for name, r in out_of_range(bookings, known or {}).items()}
    flagged = pd.DataFrame(flags, copy=False)
    kind, first = key_groups(row_keys(flagged, list(flags)))
    texts = ["; ".join(flagged.columns[held]) for held in flagged.to_numpy()[first]]
    return pd.Series(pd.array([*map(wording.phrase, texts)], "str").take(kind), bookings.index)


def decision_lines(
    sheet: pd.DataFrame,
    bookings: pd.DataFrame,
    state: Standing,
    costs: Costs,
    threshold: np.ndarray,
) -> list[str]:
    """Return what was decided, as of when, and by which rule."""
    rule = f"{costs.action} from {threshold.min():.2f}"
    if np.ptp(threshold):
        rule = f"{costs.action} from each booking's own threshold"
    elif threshold.min() >= 1:
        rule = f"never {costs.action}"
    mean = sheet["probability"][state.open].mean()
    closed = [f"{rows.sum():,} {reason}" for reason, rows in state.closed.items() if rows.any()]
    lines = [
        f"Rule: {rule}, where {costs_line(costs)}.",
        f"Scored {len(sheet):,}"
        + ("" if pd.isna(state.day) else f" as of {state.day:%Y-%m-%d}")
        + f": {state.open.sum():,} open"
        + ("" if pd.isna(mean) else f", with a mean probability of {mean:.1%}")
        + f"; {(sheet['action'] != NO_ACTION).sum():,} to {costs.action}.",
        *state.notes,
    ]
    if closed:
        lines.append(
            f"No action: {', '.join(closed)}. Where as_of is blank, the probability is that of the "
            "day of booking. For another day, give --as-of."
        )
    if state.lacking:
        lines.append(
            f"Each probability is as of the day of booking, not of today. {state.lacking} That "
            "overstates a booking that has lasted since, so "
            + (
                "only those made on that day or the day before get an action."
                if schema.BOOKED in bookings
                else "act only on new ones: nothing in the file tells which they are."
            )
        )
    return [*lines, *filter(None, [costs.caution])]


def novelty_lines(bookings: pd.DataFrame, known: Profile | None) -> list[str]:
    """Return the far numbers, unseen categories and drift, or why they were not checked."""
    if known is None:
        return ["Unseen categories and drift were not checked: give --history."]
    lines = range_lines(bookings, known)
    for name, rows in unseen(bookings, known).items():
        values = with_rare_masked(bookings[name])[rows].value_counts().loc[lambda n: n > 0].index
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
    desk: BooksDesk,
    rows: Rows,
    past_rows: Rows | None,
    count: int,
    as_of: date | str | None,
    destination: Path | None,
) -> Sheet:
    """Return a line for each booking, with `count` reasons, and the notes on them all."""
    if not np.issubdtype(type(count), np.integer) or not 0 <= count <= MOST_REASONS:
        raise UserError(f"reasons={count!r}: give a whole number from 0 to {MOST_REASONS}.")
    export = read_export(rows, desk, desk.inputs, past_rows, dated=as_of is not None)
    bookings, costs = export.bookings, desk.settings.costs
    desk.require_fit_for(bookings, export.source)
    if destination:
        require_room(destination, len(bookings))
    past = history(past_rows, desk)
    if past is not None:
        require_group_values(past, costs)
    known = training_profile(desk, past)
    break_even = stakes(bookings, costs).break_even  # costs that the file cannot meet fail early

    sizes = past_sizes(desk.pipeline, bookings, past)
    state = standing(desk, bookings, past, as_of, count)
    features, current = features_of(desk.pipeline, bookings, sizes), state.chances.index
    table = scored(desk.pipeline, features, count if len(current) < len(bookings) else 0)
    del features, past  # each may fill gigabytes
    table.insert(1, AT_BOOKING, table["probability"])
    for name, values in state.chances.items():
        table.loc[current, name] = values
    threshold = todays_threshold(break_even, costs)
    if current.empty:
        threshold = np.asarray(applied(choice_in_use(desk), break_even))
    lasted = state.open & ~is_new(bookings, state.day) & bool(state.lacking)
    p = table["probability"].to_numpy()
    wanted = state.open & ~lasted & (p >= threshold)
    table.insert(2, "action", actions(bookings, p, wanted, costs))
    wording = desk.provenance.wording
    table["note"] = _remarks(bookings, state.closed | {LASTED: lasted}, known, wording)
    table["as_of"] = pd.Series(state.day, current, "datetime64[s]")
    table[TRAINED_TO] = (desk.provenance.trained_on or [""])[-1]
    table[MADE_BY] = pd.Categorical.from_codes(np.zeros(len(table), "int8"), [desk.label])
    if len(export.ids.columns) == 1:
        table[KEY] = keys_of(bookings, desk)
    roles = {"property": schema.PROPERTY, "arrival": schema.ARRIVAL}
    where = pd.DataFrame({name: bookings[role] for name, role in roles.items() if role in bookings})
    notes = [
        *desk.stale_notes(),
        desk.named(),
        *export.notes,
        *decision_lines(table, bookings, state, costs, threshold),
        *novelty_lines(bookings, known),
    ]
    table["action"] = table["action"].cat.rename_categories(wording.phrase)
    sheet = pd.concat([export.ids, where, table], axis=1)
    return Sheet({"predictions": sheet}, wording.lines(notes))
