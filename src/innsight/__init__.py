"""Honest hotel cancellation forecasts, and the decisions that follow from them."""

import os

# MLflow reports usage and fetches a model catalogue unless told otherwise before its import.
os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
os.environ["MLFLOW_MODEL_CATALOG_URI"] = ""

# LightGBM's threads spin while they wait for each other. At OpenMP's default of 300,000 turns, a
# large fit takes ten times as long whenever another process holds a core.
os.environ.setdefault("GOMP_SPINCOUNT", "3000")
