"""A recommender as MLflow serves it. Logged models name this module, so it must not move."""

import sys
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from mlflow.exceptions import MlflowException
from mlflow.models import ModelSignature
from mlflow.types.schema import AnyType, ColSpec, Schema

from innsight.entry.tracking.pyfunc import as_frame
from innsight.entry.tracking.signature import text_cells
from innsight.errors import UserError
from innsight.recommend.model_file import Saved
from innsight.recommend.serving import Advisor

PACKAGES = frozenset({"duckdb", "implicit", "scipy"})  # beyond those of any model


class RecommenderModel:
    def __init__(self, advisor: Advisor) -> None:
        self.advisor = advisor

    def predict(self, rows: Any, params: dict[str, Any] | None = None) -> np.ndarray:
        """Return five clusters for each raw search, best first."""
        try:
            return self.advisor.predict(as_frame(rows))
        except UserError as error:  # a served model's caller sees the text of no other kind
            raise MlflowException.invalid_parameter_value(str(error)) from None


def flavor(archive: Path) -> dict[str, Any]:
    """Return the arguments of `save_model`. A search may leave out any column."""
    header = Saved.from_bytes(archive.read_bytes(), str(archive)).header
    columns = [ColSpec(AnyType(), name, required=False) for name in header.inputs]
    return {
        "loader_module": __name__,
        "signature": ModelSignature(Schema(columns)),
        "input_example": pd.DataFrame([dict.fromkeys(header.inputs, "")]),
    }


def _load_pyfunc(path: str) -> RecommenderModel:
    if server := sys.modules.get("mlflow.pyfunc.scoring_server"):  # as in pyfunc.py
        vars(server)["parse_csv_input"] = lambda csv_input, schema=None: text_cells(csv_input)
    return RecommenderModel(Saved.from_bytes(Path(path).read_bytes(), path).fitted)
