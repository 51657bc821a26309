"""What a model carries to compute its added columns again for new bookings."""

import json
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from io import BytesIO
from pathlib import Path
from typing import Self
from zipfile import ZipFile, ZipInfo

import numpy as np
import pandas as pd

from innsight.base.results import plain
from innsight.errors import UserError
from innsight.study.added import own
from innsight.study.added.columns import (
    Maker,
    OwnFunction,
    as_given,
    differing,
    hidden_ids,
    recomputed,
    timing_of,
)
from innsight.study.added.declared import Declaration
from innsight.study.dedupe import booking_time_columns
from innsight.study.keys import row_keys
from innsight.study.results import Feature
from innsight.study.settings import Boundary
from innsight.table import schema
from innsight.table.description import Description
from innsight.table.ingest import for_storing, masked_if_rare
from innsight.table.values import as_categories, identities, masked

KEY = "@key"  # of a booking's booking-time columns, by which it is found in the history
ID = "@id key"  # of its id, by which it is found after an edit too; 0 where it has none
CODE = "features/"  # the folder of own functions, in a kit and in an MLflow model
LINES = "lines/{}.parquet"  # in the archive: a declared feature's side table
MOST_VALUES = 200_000  # that are kept, to tell whether edited code still gives them


def zipped(contents: Mapping[str, bytes]) -> bytes:
    with ZipFile(stream := BytesIO(), "w") as archive:
        for name, content in contents.items():
            archive.writestr(ZipInfo(name), content)
    return stream.getvalue()


class Kit:
    """All that a model needs to compute its features again, as one archive.

    Its history has just the columns that the features read, and of ids only codes. The code in it
    is for the MLflow model, and is never run from here.
    """

    def __init__(self, archive: bytes) -> None:
        self.archive = archive

    @classmethod
    def of(
        cls,
        features: Sequence[Feature],
        bookings: pd.DataFrame,
        values: pd.DataFrame,
        description: Description,
        files: Mapping[str, bytes],
    ) -> Self:
        history = bookings[list(dict.fromkeys(n for f in features for n in f.inputs))]
        for name in hidden_ids(history.columns, description):
            history[name] = masked(as_categories(history[name]))
        history = history.assign(**_keys(bookings, description))
        values = values[:: 1 + len(values) // MOST_VALUES]
        texts = {name: masked(column) for name, column in values.select_dtypes("category").items()}
        contents = {
            "features.json": json.dumps(plain(list(features))).encode(),
            "history.parquet": history.to_parquet(index=False, compression="zstd"),
            "values.parquet": values.assign(**texts).to_parquet(index=False),
            **files,
        }
        return cls(zipped(contents))

    def _names(self) -> list[str]:
        return ZipFile(BytesIO(self.archive)).namelist() if self.archive else []

    def file(self, name: str) -> bytes:
        return ZipFile(BytesIO(self.archive)).read(name)

    @cached_property
    def features(self) -> list[Feature]:
        listed = json.loads(self.file("features.json")) if self._names() else []
        return [Feature.model_validate(feature) for feature in listed]

    @cached_property
    def history(self) -> pd.DataFrame:
        return pd.read_parquet(BytesIO(self.file("history.parquet")))

    @property
    def names(self) -> list[str]:
        """Return what `boundary.drop` may name: each feature, and each of its columns."""
        return [name for feature in self.features for name in (*feature.columns, feature.name)]

    def within(self, description: Description, boundary: Boundary) -> tuple[list[str], list[str]]:
        """Return the columns inside the boundary, and those that read something outside it."""
        inside = {
            n for n, column in description.columns.items() if column.timing in boundary.timings
        }
        columns: dict[bool, list[str]] = {True: [], False: []}
        for feature in self.features:
            wanted = (
                name for name in feature.columns if not {name, feature.name} & {*boundary.drop}
            )
            columns[{*feature.late} <= {*inside, *boundary.add}] += wanted
        return columns[True], columns[False]

    def reading(self, sources: Collection[str]) -> list[str]:
        """Return the added columns that rest on any of these columns of the file."""
        return [n for f in self.features if {*f.needs} & {*sources} for n in f.columns]

    def _files(self) -> dict[str, bytes]:
        """Return what the features brought, each in a folder of its kind."""
        return {name: self.file(name) for name in self._names() if "/" in name}

    def unpack_code(self, folder: Path) -> None:
        for name in self._files():
            if name.startswith(CODE):
                ZipFile(BytesIO(self.archive)).extract(name, folder)

    def adopt_code(self, folder: Path) -> None:
        """Let the code that was unpacked in `folder` run."""
        for feature in self.features:
            if isinstance(feature.spec, str):
                own.adopt(feature.spec, folder.absolute() / CODE)

    def renewed(
        self, columns: Collection[str], bookings: pd.DataFrame, description: Description
    ) -> tuple[bytes, pd.DataFrame]:
        """Return the archive with `bookings` for its history, and their added `columns`."""
        features, bookings = self.behind(columns), for_storing(bookings, description)
        every = [name for feature in features for name in feature.columns]
        given, none = as_given(bookings, description), self.history[:0]
        for name, column in none.select_dtypes("category").items():
            spelled = given[name] if name in given else column.cat.remove_unused_categories()
            none[name] = spelled[:0].astype("category")
        values = self._beside(none, every, bookings, description).reset_index(drop=True)
        lacking = {n: column.reindex(given.index) for n, column in none.items() if n not in given}
        kit = self.of(features, given.assign(**lacking), values, description, self._files())
        return kit.archive, values[list(columns)].set_axis(bookings.index)

    def behind(self, columns: Collection[str]) -> list[Feature]:
        """Return the features that give any of these columns."""
        return [feature for feature in self.features if set(feature.columns) & set(columns)]

    def needs(self, columns: Collection[str]) -> list[str]:
        """Return the file's columns that a new booking must have for these added ones."""
        return list(dict.fromkeys(n for feature in self.behind(columns) for n in feature.needs))

    def maker(self, feature: Feature, description: Description) -> Maker:
        """Return what computes a feature. Edited code must still give the values of training."""
        if not isinstance(feature.spec, str):
            lines = self._files().get(LINES.format(feature.name))
            table = pd.read_parquet(BytesIO(lines)) if lines else None
            return Declaration(feature.name, description, table)
        function, is_unchanged = own.stored(feature.spec)
        maker = OwnFunction(feature.name, function)
        if not is_unchanged:
            then = pd.read_parquet(BytesIO(self.file("values.parquet")))[feature.columns]
            with suppress(UserError, ValueError):
                now = recomputed(maker, self.history[feature.inputs])
                now = now[:: 1 + len(now) // MOST_VALUES].set_axis(feature.columns, axis=1)
                is_unchanged = not differing(then, now.reset_index(drop=True)).any()
        if not is_unchanged:
            raise UserError(
                f"The model is stale: the feature {feature.name} has been edited since, and gives "
                "other values. Train again with `dvc repro` or `innsight run`, or undo the edit."
            )
        return maker

    def values(
        self,
        columns: Collection[str],
        new: pd.DataFrame,
        description: Description,
        history: pd.DataFrame | None = None,
    ) -> pd.DataFrame:
        """Return the added `columns` of typed bookings, from themselves and the history.

        That is the model's own, unless one is given.
        """
        past = self.history
        if history is not None:
            given = as_given(history, description)
            for name in past.select_dtypes("category").columns.intersection(given.columns):
                given[name] = _alike(past[name][:0], given[name], description)[1]
            given = given.assign(**_keys(given, description))
            names = [name for name in past if name in given or name not in (KEY, ID)]
            past = pd.DataFrame({n: given.get(n, past[n][:0]) for n in names}, given.index)
        return self._beside(past, columns, new, description)

    def _beside(
        self,
        past: pd.DataFrame,
        columns: Collection[str],
        new: pd.DataFrame,
        description: Description,
    ) -> pd.DataFrame:
        table, positions = _together(past, as_given(new, description), description)
        parts = []
        for feature in self.behind(columns):
            values = recomputed(self.maker(feature, description), table[feature.inputs])
            values = values.reindex(columns=feature.returned, fill_value=0.0)
            parts.append(values.take(positions).set_axis(feature.columns, axis=1))
        return pd.concat(parts, axis=1)[list(columns)].set_axis(new.index)


def _keys(bookings: pd.DataFrame, description: Description) -> dict[str, np.ndarray]:
    """Return KEY and ID, as far as the bookings have their columns."""
    keys, early = {}, booking_time_columns(description)
    if {*early} <= {*bookings}:
        keys[KEY] = row_keys(bookings, early)
    if (name := description.roles.booking_id) and name in bookings:
        # Some systems use an id again. The arrival may be edited, but not the day of booking.
        day = [column for column in (schema.BOOKED, schema.ARRIVAL) if column in bookings][:1]
        place = [schema.PROPERTY] if description.roles.property else []
        ids = row_keys(bookings, [name, *day, *place])
        keys[ID] = np.where(bookings[name].notna(), ids, np.uint64(0))
    return keys


def _is_settled(table: pd.DataFrame) -> np.ndarray:
    return np.asarray(table.filter([schema.OUTCOME, schema.CANCELLED_ON]).notna().any(axis=1))


def _found(past: pd.DataFrame, new: pd.DataFrame, shared: list[str]) -> np.ndarray:
    """Return where each new booking is in the history, or -1: by its id, or else by `shared`."""

    def places(table: pd.DataFrame, keys: np.ndarray, rows: np.ndarray) -> pd.MultiIndex:
        """Number the rooms of each block, cancelled ones first if the new table tells them."""
        ends, keys = table.filter([schema.OUTCOME, schema.CANCELLED_ON]).take(rows), keys[rows]
        lost = ends.filter([schema.CANCELLED_ON]).notna().any(axis=1) | (ends[schema.OUTCOME] == 1)
        order = np.argsort(~(lost.to_numpy() & _is_settled(new).any()), kind="stable")
        ranks = pd.Series(keys[order], order).groupby(keys[order]).cumcount().sort_index()
        return pd.MultiIndex.from_arrays([keys, ranks])

    positions, free = np.full(len(new), -1), np.ones(len(past), bool)
    for names in ([*shared, ID], [ID], shared) if ID in past else (shared,):
        sought = np.flatnonzero((positions < 0) & (new[ID] != 0 if ID in names else True))
        if len(sought):
            past_keys, new_keys = row_keys(past, names), row_keys(new, names)
            near = np.flatnonzero(free & pd.Series(past_keys).isin(new_keys[sought]))
            at = places(past, past_keys, near).get_indexer(places(new, new_keys, sought))
            positions[sought] = np.append(near, -1)[at]
            free[positions[positions >= 0]] = False
    return positions


def _together(
    past: pd.DataFrame, new: pd.DataFrame, description: Description
) -> tuple[pd.DataFrame, np.ndarray]:
    """Return both tables as one, with no booking twice, and the positions of the `new` ones.

    A booking of the history keeps its place, and its outcome if it had one. Its other columns are
    as the new table has them.
    """
    new = new.assign(**_keys(new, description))
    timings = {name: timing_of(name, description) for name in past if name not in (schema.ROW, ID)}
    shared = [name for name in timings if timings[name] == "booking" and name in new]
    past = past[[name for name in past if name not in (KEY, ID) or name in new]]
    for name, column in past.items():
        if name not in new:
            new[name] = column[:0].reindex(new.index) if name != schema.GUEST else -1
        elif column.dtype == "category":
            past[name], new[name] = _alike(column, new[name], description)
    positions = _found(past, new, shared)
    known = positions >= 0
    positions[~known] = len(past) + np.arange((~known).sum())
    table = pd.concat([past, new[past.columns]], ignore_index=True)
    kept = np.append(np.arange(len(past)), len(past) + np.flatnonzero(~known))
    was_open, columns = known & ~_is_settled(table)[positions], {}
    for name, column in table.items():
        timing, rows = timings.get(name), kept.copy()
        newer = was_open & _is_settled(new) if timing == "outcome" else known & new[name].notna()
        if timing == "booking":
            newer = known & (name in shared)
        rows[positions[newer]] = len(past) + np.flatnonzero(newer)
        columns[name] = column.take(rows).reset_index(drop=True)
    columns[schema.ROW] = pd.Series(np.arange(len(kept)))
    return pd.DataFrame(columns, copy=False), positions


def _alike(past: pd.Series, new: pd.Series, description: Description) -> tuple[pd.Series, ...]:
    """Return two columns with one list of categories, spelled and ordered as in the history.

    A category is in clear just if it is in the history: one that is new is as rare as can be, and
    training gave such ones as codes. Of ids, the new bookings' come back in clear.
    """
    new, names = as_categories(new), past.cat.categories.astype("str")
    texts = new.cat.categories.astype("str")
    at = pd.Index(identities(names)).get_indexer(identities(texts))
    unseen = at < 0
    if past.name in masked_if_rare(description):
        texts = masked(new, unseen).cat.categories
    at[unseen] = len(names) + np.arange(unseen.sum())
    names = np.append(names.to_numpy(object), texts[unseen].to_numpy(object))
    if hidden_ids([str(past.name)], description):
        names[at] = texts
    kind = pd.CategoricalDtype(pd.Index(names, dtype="str"))
    codes = (past.cat.codes, np.append(at, -1)[new.cat.codes])
    return tuple(pd.Series(pd.Categorical.from_codes(each, dtype=kind)) for each in codes)
