"""An export less what might be personal. A study of it gives the export's own results."""

import gzip
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from innsight.base.files import naming
from innsight.drafting.fields import fields_of
from innsight.drafting.people import is_plain
from innsight.drafting.privacy import PERSONAL
from innsight.errors import UserError
from innsight.table import schema, shapes
from innsight.table.description import Description
from innsight.table.headers import headers_of, named_columns
from innsight.table.read import read_tables
from innsight.table.roles import room_counts
from innsight.table.sharing import Rule, rules_of
from innsight.table.values import FEW, as_categories, masked, parsed

UNREADABLE = "#unreadable"
PACKED = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\x1f\x8b", b"PAR1")  # starts of what is no text
NAMED_FIRST = rb'(\xef\xbb\xbf)?"?(?!Unnamed|__)\w'  # the reader skips a nameless first column
MOST_JUDGED = 10_000  # rare values of a column; of more, none is taken to be plain


@dataclass(frozen=True)
class Redacted:
    frame: pd.DataFrame
    left_out: list[str]
    altered: dict[str, str]  # each column in which some cell is hidden, and its rule
    hides_nothing: bool  # so the files themselves may be shared


def redacted(files: list[Path], description: Description) -> Redacted:
    """Return the rows of an export in the columns that a study reads, each under its rule."""
    raw, rules = read_tables(files, description.read, description.needed()), rules_of(description)
    with naming(str(files[0])):
        named_columns(
            raw, [name for name in rules if name not in shapes.counted_columns(description)]
        )
    names = {header: name for name, header in headers_of(raw, rules).items()}
    kept, altered = {}, dict[str, str]()
    for header, cells in raw.items():
        if header == schema.FILE:  # its labels are paths of this machine
            labels = [f"file {number + 1}" for number in range(len(cells.cat.categories))]
            kept[header] = cells.cat.rename_categories(labels)
        elif header == schema.FAULT:
            kept[header] = cells
        elif name := names.get(header):
            kept[header] = shown = _shown(cells, name, rules[name], description)
            altered |= {} if shown is cells else {name: rules[name]}
    left_out = [str(header) for header in raw if header not in kept]
    whole = not (left_out or altered or schema.FAULT in raw) and _all_read(files, raw, description)
    return Redacted(pd.DataFrame(kept, copy=False), left_out, altered, whole)


def _shown(cells: pd.Series, name: str, rule: Rule, description: Description) -> pd.Series:
    """Return what may be shared of a column: the very same cells if that is all of it."""
    if rule == "key" and fields_of(cells.to_frame(), None, None)[cells.name].private in PERSONAL:
        rule = "codes"
    if rule == "codes":
        return masked(as_categories(cells))
    if rule == "category":
        values = as_categories(cells)
        hidden = values.value_counts(sort=False).to_numpy() < FEW
        if hidden.sum() <= MOST_JUDGED:
            hidden[hidden] = [not is_plain(text) for text in values.cat.categories[hidden]]
        return masked(values, hidden) if hidden.any() else cells
    if rule == "count" and (listing := description.roles.room_list):
        counts = pd.Series(room_counts(cells, listing.separator)).astype("int64").astype("category")
        return counts.cat.rename_categories("{} x room".format)
    if rule in ("number", "date"):
        with suppress(UserError):  # ingest has more to go on, or says what is wrong
            if np.any(bad := parsed(cells, description.columns[name]).unreadable):
                return cells.astype("str").mask(bad, UNREADABLE).astype("category")
    return cells


def _all_read(files: list[Path], raw: pd.DataFrame, description: Description) -> bool:
    """Return whether the files hold no sheet, member, column or line but those that were read."""
    from pyarrow.parquet import read_metadata

    width, rows = len({*raw} - {schema.FILE, *description.read.from_name}), 0
    for path in files:
        with path.open("rb") as file:
            magic = file.read(4)
        if magic == b"PAR1":
            if (layout := read_metadata(path)).num_columns > width:
                return False
            rows += layout.num_rows
            continue
        with gzip.open(path) if magic.startswith(b"\x1f\x8b") else path.open("rb") as text:
            header = next(text)
            if header.startswith(PACKED) or not re.match(NAMED_FIRST, header):
                return False
            rows += sum(not line.isspace() for line in text)
        if len(files) > 1 and read_tables([path], description.read).shape[1] >= raw.shape[1]:
            return False  # it has a column that the others lack; `raw` has FILE instead
    return rows == len(raw)
