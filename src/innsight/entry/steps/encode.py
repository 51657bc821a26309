"""Encode each fold's rows. A sweep does this once for all models; otherwise `train` does it."""

from innsight.entry.config import Config
from innsight.entry.results import Results
from innsight.study.models import encoder
from innsight.study.training import Fold, encoded

FOLDS = "encoded folds"  # held in memory only


def folds(config: Config, results: Results) -> list[Fold]:
    steps = encoder(config.dataset, results["metrics/boundary.json"]["admitted"], config.features)
    bookings, parts = results["data/known.parquet"], results["data/parts.parquet"]
    return encoded(bookings, parts, steps)


def run(config: Config, results: Results) -> None:
    results.values[FOLDS] = folds(config, results)
