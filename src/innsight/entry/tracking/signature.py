"""The columns that a logged model takes: as MLflow declares them, as an example, and from CSV."""

import json
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import pandas as pd
from mlflow.exceptions import MlflowException
from mlflow.models import ModelSignature
from mlflow.types.schema import AnyType, ColSpec, Schema

from innsight.study.added.kit import Kit
from innsight.study.boundary import source_columns
from innsight.study.dedupe import block_columns
from innsight.table.description import Column, DateParts, Description
from innsight.table.headers import headers_of

EXAMPLE_DAY = date(2030, 1, 15)


def text_cells(source: Any) -> pd.DataFrame:
    try:
        return pd.read_csv(source, dtype="str", keep_default_na=False, na_values=[""])
    except ValueError as error:
        raise MlflowException.invalid_parameter_value(f"This is no CSV: {error}") from None


@dataclass(frozen=True)
class Inputs:
    description: Description
    required: list[str]
    optional: list[str]  # sizes of blocks, which are counted unless they are given
    kit: Kit

    def signature(self) -> ModelSignature:
        """Name the columns, and leave their types to the model. A column declared as text would
        refuse a frame's agent 9, and one declared as a number its int64 or its "NULL"."""
        names = [*self.required, *self.optional]
        columns = [ColSpec(AnyType(), name, required=name in self.required) for name in names]
        return ModelSignature(Schema(columns), Schema([ColSpec("double")]))

    def example(self) -> pd.DataFrame:
        """Return a made-up row, which owes nothing to the table."""
        arrival = self.description.roles.arrival
        parts = arrival if isinstance(arrival, DateParts) else ()
        cells = {name: getattr(EXAMPLE_DAY, part) for part, name in parts}
        for name in self.required:
            column = self.description.columns.get(name, Column(kind="id", timing="booking"))
            spelling = column.format if column.format and "%" in column.format else "%Y-%m-%d"
            day = EXAMPLE_DAY.strftime(spelling)
            cells.setdefault(name, {"number": 1, "date": day}.get(column.kind, "example"))
        return pd.DataFrame([cells])[self.required]

    def read_csv(self, source: Any) -> pd.DataFrame:
        """Return a request's rows, with every category and date as it is written."""
        cells, rows = text_cells(source), {}
        for name, header in headers_of(cells, [*self.required, *self.optional]).items():
            rows[name], column = cells[header], self.description.columns.get(name)
            # A few rows seldom show which mark 1.234 has. Unless one is described, it is a point.
            if name.startswith("@") or (column and column.kind == "number" and not column.decimal):
                with suppress(ValueError):
                    rows[name] = pd.to_numeric(rows[name])
        return pd.DataFrame(rows)


def inputs_of(archive: Path) -> Inputs:
    """Return a saved model's inputs from its archive's index: loading it would take seconds."""
    steps = []

    def keep_raw_rows(node: dict[str, Any]) -> dict[str, Any]:
        if node.get("__class__") == "RawRows":
            steps.append(node["content"]["content"])
        return node

    with ZipFile(archive) as files:
        json.loads(files.read("schema.json"), object_hook=keep_raw_rows)
        added = [
            json.loads(name["content"]) for name in steps[0].get("added", {}).get("content", ())
        ]
        kit = Kit(files.read(steps[0]["kit"]["file"]) if added else b"")
    described = Description.model_validate_json(json.loads(steps[0]["description"]["content"]))
    columns = [json.loads(name["content"]) for name in steps[0]["columns"]["content"]]
    blocks = list(block_columns(described, columns))
    required, optional = source_columns(described, columns), blocks
    if kit.features:  # a request's own outcomes, where it has any, extend the history
        read = [name for feature in kit.features for name in feature.inputs]
        read += described.roles.inputs("booking_id")  # which finds an edited booking there
        required = list(dict.fromkeys([*required, *kit.needs(added)]))
        sources = (source for name in read for source in described.sources_of(name))
        optional += [name for name in dict.fromkeys(sources) if name not in required]
    return Inputs(described, required, optional, kit)
