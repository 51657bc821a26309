"""What `mlflow.pyfunc.load_model` calls. Logged models name this module, so it must not move."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from mlflow.exceptions import MlflowException

from innsight.entry.model_file import SavedModel, loaded_model
from innsight.errors import UserError


class CancellationModel:
    def __init__(self, saved: SavedModel) -> None:
        self.saved = saved

    def predict(self, rows: Any, params: dict[str, Any] | None = None) -> np.ndarray:
        """Return each raw row's probability of cancelling."""
        try:
            return np.asarray(self.saved.pipeline.predict_proba(pd.DataFrame(rows))[:, 1])
        except UserError as error:  # a served model's caller sees the text of no other kind
            raise MlflowException.invalid_parameter_value(str(error)) from None


def _load_pyfunc(path: str) -> CancellationModel:
    return CancellationModel(loaded_model(Path(path).read_bytes(), path))
