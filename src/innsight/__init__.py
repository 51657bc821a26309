"""Honest hotel cancellation forecasts, and the decisions that follow from them.

study = innsight.Study(dataset="portugal").run()
study.scores.test.roc_auc
"""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from innsight.drafting.described import describe
    from innsight.entry.api import Study, audit, compare
    from innsight.entry.monthly import update
    from innsight.entry.opened import load
    from innsight.entry.recommend import Recommender
    from innsight.entry.scaffold import init
    from innsight.entry.sweep.running import sweep
    from innsight.entry.upgrade import upgrade
    from innsight.errors import UserError

__version__ = "0.3.0"
__all__ = [
    "Recommender",
    "Study",
    "UserError",
    "__version__",
    "audit",
    "compare",
    "describe",
    "init",
    "load",
    "sweep",
    "update",
    "upgrade",
]
_HOMES = {
    "Recommender": "entry.recommend",
    "describe": "drafting.described",
    "init": "entry.scaffold",
    "load": "entry.opened",
    "sweep": "entry.sweep.running",
    "update": "entry.monthly",
    "upgrade": "entry.upgrade",
}  # the rest is in entry.api

# MLflow reports usage and fetches a model catalogue unless told otherwise before its import.
os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
os.environ["MLFLOW_MODEL_CATALOG_URI"] = ""

# LightGBM's threads spin while they wait for each other. At OpenMP's default of 300,000 turns, a
# large fit takes ten times as long whenever another process holds a core.
os.environ.setdefault("GOMP_SPINCOUNT", "3000")
# OpenBLAS's threads spin for 2 ** 28 cycles after its import and after each product, on a core
# that another stage could use.
os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "20")

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        """Import the API on first use, so that `innsight --help` stays quick."""
        if name not in __all__:
            raise AttributeError(f"module 'innsight' has no attribute {name!r}")
        return getattr(import_module(f"innsight.{_HOMES.get(name, 'entry.api')}"), name)


def __dir__() -> list[str]:
    return __all__
