"""What `mlflow.pyfunc.load_model` calls. Logged models name this module, so it must not move."""

import sys
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from mlflow.exceptions import MlflowException

from innsight.entry.tracking.signature import inputs_of
from innsight.errors import UserError
from innsight.study.added.kit import Kit
from innsight.study.model_file import SavedModel


def as_frame(rows: Any) -> pd.DataFrame:
    frame = pd.DataFrame(rows)
    if frame.size and len(frame) == 1 and isinstance(frame.iat[0, 0], list):
        # MLflow takes a dictionary whose columns are all lists of text for a single row.
        return pd.DataFrame(frame.iloc[0].to_dict())
    return frame


class CancellationModel:
    def __init__(self, saved: SavedModel) -> None:
        self.pipeline = saved.pipeline

    def predict(self, rows: Any, params: dict[str, Any] | None = None) -> np.ndarray:
        """Return each raw row's probability of cancelling."""
        try:
            return np.asarray(self.pipeline.predict_proba(as_frame(rows))[:, 1])
        except UserError as error:  # a served model's caller sees the text of no other kind
            raise MlflowException.invalid_parameter_value(str(error)) from None


def _load_pyfunc(path: str) -> CancellationModel:
    model = CancellationModel(SavedModel.from_bytes(Path(path).read_bytes(), path))
    Kit(model.pipeline["rows"].kit).adopt_code(Path(path).parents[1])
    # Under any signature the scoring server reads the categories NA and None as empty cells, and
    # it has no setting for that. Only a process that scores requests has imported it.
    if server := sys.modules.get("mlflow.pyfunc.scoring_server"):
        inputs = inputs_of(Path(path))
        vars(server)["parse_csv_input"] = lambda csv_input, schema=None: inputs.read_csv(csv_input)
    return model
