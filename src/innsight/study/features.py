"""The first step of every model: raw rows as typed features."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin

from innsight.study.added.kit import Kit
from innsight.study.boundary import source_columns
from innsight.study.dedupe import block_columns
from innsight.study.keys import group_sizes, row_keys
from innsight.table import schema
from innsight.table.description import Description
from innsight.table.ingest import with_cancelling_days
from innsight.table.roles import prepared, with_roles
from innsight.table.rows import typed_rows

ARRIVAL_WEEKDAY = "@weekday of arrival"


def label(feature: str) -> str:
    """Return a feature's name as people read it."""
    return feature.removeprefix("@")


class RawRows(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Type the admitted `columns` of raw rows, and derive features from them alone.

    A block's size is an input column where the rows have one. Otherwise it is counted among the
    rows given, or taken from the remembered history where that is larger, so a booking gets the
    same probability alone as it does among a million others.
    """

    added: Sequence[str] = ()  # as in the models that were saved without any
    kit = b""

    def __init__(
        self,
        description: str,
        columns: list[str],
        derived: bool = True,
        added: Sequence[str] = (),
        kit: bytes = b"",
    ) -> None:
        self.description = description  # as JSON, so that a saved model holds plain values only
        self.columns = columns
        self.derived = derived
        self.added = added  # columns of own and declared features, which the `Kit` computes
        self.kit = kit

    def described(self) -> Description:
        return Description.model_validate_json(self.description)

    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        """Remember the blocks of `X`. No outcome is read."""
        self.fit_transform(X)
        return self

    def fit_transform(self, X: pd.DataFrame, y: Any = None) -> pd.DataFrame:
        self.blocks_: dict[str, tuple[np.ndarray, np.ndarray]] = {}
        return self._features(X, remember=True)

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        return self._features(X, remember=False)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        inputs = source_columns(self.described(), self.columns)
        no_rows = pd.DataFrame(columns=[*inputs, *self.added, schema.ROW])
        return np.array(self.transform(no_rows).columns, object)

    def _features(self, X: pd.DataFrame, remember: bool) -> pd.DataFrame:
        description = self.described()
        frame = prepared(X, description, source_columns(description, self.columns))
        features = {name: _as_feature(frame, name) for name in self.columns}
        if self.derived:
            features |= _derived(frame, description)
            for name, alike in block_columns(description, self.columns).items():
                sizes = X[name].to_numpy() if name in X else self._sizes(name, frame, alike)
                features[name] = sizes
                if remember:
                    keys = row_keys(frame.loc[sizes > 1, alike], alike)
                    blocks, first = np.unique(keys, return_index=True)
                    self.blocks_[name] = (blocks, sizes[sizes > 1][first])
        if self.added:
            features |= dict(self._added(X, description).items())
        if schema.ARRIVAL in frame:
            features[schema.ARRIVAL] = frame[schema.ARRIVAL]
        return pd.DataFrame(features, index=X.index, copy=False)

    def _added(self, X: pd.DataFrame, description: Description) -> pd.DataFrame:
        if schema.ROW in X and all(name in X for name in self.added):  # a study's own rows
            return X[list(self.added)]
        kit, bookings = Kit(self.kit), X
        if schema.ROW not in X:
            rows = typed_rows(X, description, kit.needs(self.added), keep_undated=True).frame
            bookings = with_cancelling_days(with_roles(rows, description), description)
        return kit.values(self.added, bookings, description).set_axis(X.index)

    def _sizes(self, name: str, frame: pd.DataFrame, alike: list[str]) -> np.ndarray:
        keys = row_keys(frame, alike)
        counted = group_sizes(keys)
        if name not in self.blocks_:
            return counted
        blocks, sizes = self.blocks_[name]
        return np.asarray(
            np.maximum(counted, np.append(sizes, 1)[pd.Index(blocks).get_indexer(keys)])
        )


def _as_feature(frame: pd.DataFrame, name: str) -> pd.Series:
    """Return the column or grouping `name`. A date becomes the days from it to arrival."""
    if name not in frame:
        return frame[schema.group_column(name)].cat.codes.astype("float32")
    column = frame[name]
    if column.dtype.kind != "M":
        return column
    end = frame[schema.ARRIVAL] if schema.ARRIVAL in frame else pd.Timestamp("2000-01-01")
    return (end - column) / pd.Timedelta(days=1)


def _derived(frame: pd.DataFrame, description: Description) -> dict[str, Any]:
    def has(*names: str) -> bool:
        return all(name in frame for name in names)

    features = {name: frame[name] for name in (schema.NIGHTS, schema.GUESTS) if has(name)}
    if has(schema.LEAD) and description.roles.lead_time not in frame:
        features[schema.LEAD] = frame[schema.LEAD]
    if has(schema.ARRIVAL):
        features[ARRIVAL_WEEKDAY] = frame[schema.ARRIVAL].dt.day_of_week
    if has(schema.BOOKED):
        features["@weekday of booking"] = frame[schema.BOOKED].dt.day_of_week
    if has(schema.PRICE, schema.GUESTS):
        rate = frame[schema.PRICE] * frame[schema.ROOMS]
        features["@price a head"] = rate / frame[schema.GUESTS].clip(lower=1)
    if description.roles.price and description.roles.price.per == "stay" and has(schema.PRICE):
        features["@price a night"] = frame[schema.PRICE]
    elif has(schema.PRICE, schema.NIGHTS):
        features["@value of the stay"] = frame[schema.PRICE] * frame[schema.NIGHTS]
    return {name: values.astype("float32") for name, values in features.items()}
