"""The files that declared features join, as typed lines in order of key and day."""

import numpy as np
import pandas as pd

from innsight.base.files import naming
from innsight.errors import UserError
from innsight.study.added.declared import KEY, KNOWN, VALUE, day_numbers
from innsight.study.keys import row_keys
from innsight.table import schema
from innsight.table.dates import AmbiguousError
from innsight.table.description import ALWAYS, Column, Description, Join, Kind
from innsight.table.headers import named_columns
from innsight.table.read import read_tables
from innsight.table.rows import guest_keys
from innsight.table.source import side_files
from innsight.table.values import as_kind, row_number


def side_lines(description: Description, name: str) -> pd.DataFrame | None:
    """Return the lines that the declared feature `name` joins, if it is a join."""
    if (join := description.side_tables().get(name)) is None:
        return None
    raw = read_tables(side_files(description, name), join.read)
    with naming(join.join):
        try:
            return _lines(raw.reset_index(drop=True), description, join)
        except AmbiguousError as error:
            example = "day-first" if error.setting == "format" else '","'
            raise UserError(
                f"{error.doubt} Give features.{name} a `{error.setting}`, such as {example}."
            ) from None


def _lines(raw: pd.DataFrame, description: Description, join: Join) -> pd.DataFrame:
    def typed(name: str, kind: Kind) -> pd.Series:
        column = Column(kind=kind, timing="booking", format=join.format, decimal=join.decimal)
        return as_kind(named_columns(raw, [name])[name], column)

    if schema.FAULT in raw and (faulty := raw[schema.FAULT].dropna()).size:
        raise UserError(f"row {faulty.index[0] + 1} has {faulty.iloc[0]}. Correct the file.")
    keys = pd.DataFrame(index=raw.index)
    for name, word in join.match.items():
        key = typed(name, description.kind_of(word))
        if description.column_of(word) == schema.GUEST:
            key = guest_keys(key).where(key.notna())
        keys[name] = key.dt.normalize() if key.dtype.kind == "M" else key
    lines = pd.DataFrame({KEY: row_keys(keys, list(keys)), KNOWN: 1.0, "moment": 0})
    if join.known != ALWAYS:
        moments = typed(join.known, "date")
        if (undated := moments.isna().to_numpy()).any():
            raise UserError(
                f'column "{join.known}" is empty in row {row_number(moments, undated)}. Write the '
                "day from which that line was known."
            )
        # What came in during a day was not there for that morning's bookings.
        lines[KNOWN], lines["moment"] = day_numbers(moments.dt.ceil("D")), moments
    if join.take:
        values = typed(join.take, join.kind)
        lines[VALUE] = values.astype("float32") if join.kind == "number" else values
        lines = lines.drop_duplicates()
        rivals = lines.duplicated([KEY, "moment"]) & keys.notna().all(axis=1)[lines.index]
        if rivals.any():
            raise UserError(
                f'row {rivals.idxmax() + 1} gives another "{join.take}" than an earlier row with '
                "the same keys, known from the same time. Keep one of them, add a key under "
                "`match`, or leave out `take` to count the lines."
            )
    order = np.lexsort((lines.pop("moment"), lines[KEY]))
    return lines.take(order).reset_index(drop=True)
