"""Honest hotel cancellation forecasts, and the decisions that follow from them."""

import os

# MLflow reports usage and fetches a model catalogue unless told otherwise before its import.
os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
os.environ["MLFLOW_MODEL_CATALOG_URI"] = ""
