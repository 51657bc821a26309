"""Raw rows of a log as typed events, small enough for tens of millions to fit in memory."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd
from tqdm import tqdm

from innsight.errors import UserError
from innsight.table import limits, schema
from innsight.table.description import Column
from innsight.table.file_names import naming
from innsight.table.headers import header_key, named_columns
from innsight.table.searches.description import LogDescription
from innsight.table.values import as_categories, parsed, row_number, spelling_key, unreadable_error


def typed(
    raw: Iterable[pd.DataFrame], description: LogDescription, names: Sequence[str], source: str
) -> pd.DataFrame:
    """Return the columns `names` of batches of raw rows, and each row's position.

    Labels become categoricals of their `spelling_key`, and numbers float32. Users type the dates
    of a stay, so a few that no calendar has are left empty. A UserError names `source`.
    """
    pieces: dict[str, list[pd.Series]] = {name: [] for name in names}
    stay, rows = (description.roles.check_in, description.roles.check_out), 0
    with tqdm(desc="Reading", unit=" rows", unit_scale=True, delay=2) as progress:
        for batch in raw:
            with naming(source):
                limits.require_shape(rows := rows + len(batch), 0)
                _require_whole_lines(batch)
                for name, cells in named_columns(batch, names).items():
                    allowed = limits.MOST_UNUSABLE * rows if name in stay else 0
                    pieces[name].append(_compact(cells, description.columns[name], allowed))
            progress.update(len(batch))
    if not rows:
        raise UserError(f"{source}: has no rows under its header.")
    frame = pd.DataFrame({name: _joined(pieces.pop(name)) for name in names}, copy=False)
    frame[schema.ROW] = np.arange(rows, dtype="int32")
    return frame


def _require_whole_lines(raw: pd.DataFrame) -> None:
    if schema.FAULT in raw and (bad := (faults := as_categories(raw[schema.FAULT])).notna()).any():
        raise UserError(
            f"row {row_number(faults, bad.to_numpy())} has {faults[bad].iloc[0]}. "
            "Correct or remove it."
        )


def _compact(cells: pd.Series, column: Column, allowed: float = 0) -> pd.Series:
    """Return the cells as their kind, of which no more than `allowed` may be unreadable."""
    found = parsed(cells, column)
    if found.unreadable.sum() > allowed:
        raise unreadable_error(cells, column, found.unreadable)
    if column.kind == "number":
        return found.values.clip(-1e30, 1e30).astype("float32")
    if column.kind == "date":
        return found.values
    return found.values.cat.rename_categories(spelling_key(found.values.cat.categories))


def _joined(pieces: list[pd.Series]) -> pd.Categorical | np.ndarray:
    if not isinstance(pieces[0].dtype, pd.CategoricalDtype):
        return np.concatenate(pieces)
    labels = pd.api.types.union_categoricals(pieces, sort_categories=True)
    by_length = np.argsort(labels.categories.str.len(), kind="stable")  # so 9 comes before 10
    return labels.reorder_categories(labels.categories[by_length])


def printed(labels: pd.Index) -> pd.Index:
    """Return labels as outputs give them: as integers, if they all are."""
    return labels.astype("int64") if labels.str.fullmatch(r"0|[1-9][0-9]{0,17}").all() else labels


def events(raw: Iterable[pd.DataFrame], description: LogDescription, source: str) -> pd.DataFrame:
    """Return every described column of the log. Each event has a time, a cluster and a kind."""
    roles = description.roles
    frame = typed(raw, description, list(description.columns), source)
    for name, bad, wanted in (
        (roles.time, frame[roles.time].isna(), "the time of the event"),
        (roles.cluster, frame[roles.cluster].isna(), "the hotel's cluster"),
        (roles.booked, ~frame[roles.booked].isin([0, 1]), "1 for a booking or 0 for a click"),
    ):
        if bad.any():
            raise UserError(
                f'{source}: column "{name}" should hold {wanted}, and does not in row '
                f"{bad.argmax() + 1} ({bad.sum():,} in all). Correct or remove those rows."
            )
    return frame


def destination_features(
    raw: pd.DataFrame, description: LogDescription, source: str
) -> pd.DataFrame:
    """Return the destination's label and, as numbers, every other column that has a header."""
    key, number = description.roles.destination, Column(kind="number", timing="booking")
    with naming(source):
        _require_whole_lines(raw)
        labels = _compact(named_columns(raw, [key])[key], description.columns[key])
        others = [n for n in raw if header_key(n) not in ("", header_key(key)) and n[0] != "@"]
        features = pd.DataFrame({name: _compact(raw[name], number) for name in others})
        if features.dropna(how="all").empty:
            raise UserError(f'has no features. Give columns of numbers beside "{key}".')
        if (bad := labels.isna() | labels.duplicated()).any():
            raise UserError(
                f'column "{key}" is empty or repeats an earlier one in row {bad.argmax() + 1}. '
                "Give each destination one row."
            )
    return features.assign(**{key: labels.astype("str")})
