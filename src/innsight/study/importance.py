"""How much a model's scores suffer when a column is shuffled among the rows."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline
from tqdm import tqdm

from innsight.study.blocks import block_columns
from innsight.study.bootstrap import Bootstrap, Estimate
from innsight.study.boundary import source_columns
from innsight.study.noise import clusters
from innsight.study.scores import log_losses
from innsight.table import schema

REPEATS = 3
MOST_ROWS = 30_000


def shuffled_together(model: Pipeline) -> dict[str, list[str]]:
    """Return the model's inputs by name. Those that only make sense together form one.

    Apart, a day and a month would make dates that do not exist, and a booking would follow its
    own arrival.
    """
    description, admitted = model["rows"].described(), model["rows"].columns
    inputs = source_columns(description, admitted)
    dating = description.roles.inputs("arrival", "booked", "departure")
    sets = {
        "dates": [name for name in inputs if name in dating],
        "rooms booked together": list(block_columns(description, admitted)),
    }
    named = {f"({name})": columns for name, columns in sets.items() if columns}
    return {name: [name] for name in inputs if name not in dating} | named


def _mean(estimates: list[Estimate]) -> Estimate:
    return Estimate(
        float(np.mean([e.value for e in estimates])), np.mean([e.draws for e in estimates], axis=0)
    )


def importance(
    model: Pipeline, bookings: pd.DataFrame, seed: int = 0, cores: int = 1
) -> dict[str, Any]:
    """Return the AUC lost and the log loss gained by shuffling each input, the largest first.

    The file's own columns are shuffled, so whatever the model derives from one goes with it.
    `bookings` must be rows that the model has not seen; of many, it takes a sample.
    """
    rng = np.random.default_rng(seed)
    if len(bookings) > MOST_ROWS:
        bookings = bookings.sample(MOST_ROWS, random_state=rng)
    y, bootstrap = bookings[schema.OUTCOME].to_numpy(), Bootstrap(clusters(bookings), seed=seed)

    def scored(rows: pd.DataFrame) -> tuple[Estimate, Estimate]:
        p = model.predict_proba(rows)[:, 1]
        return bootstrap.roc_auc(y, p), bootstrap.mean(log_losses(y, p))

    auc, loss = scored(bookings)
    orders = [rng.permutation(len(bookings)) for _ in range(REPEATS)]
    inputs = shuffled_together(model)

    def shuffled(columns: list[str], order: np.ndarray) -> pd.DataFrame:
        rows = bookings.copy(deep=False)
        for column in columns:
            rows[column] = bookings[column].array[order]
        return rows

    def measured(name: str) -> dict[str, Any]:
        aucs, losses = zip(
            *(scored(shuffled(inputs[name], order)) for order in orders), strict=True
        )
        return {
            "column": name,
            "shuffled": inputs[name],
            "roc_auc_lost": (auc - _mean(list(aucs))).summary(),
            "log_loss_gained": (_mean(list(losses)) - loss).summary(),
        }

    with ThreadPoolExecutor(cores) as pool:
        found = list(tqdm(pool.map(measured, inputs), "Shuffling", len(inputs), False, delay=2))
    found.sort(key=lambda column: -column["roc_auc_lost"]["value"])
    return {"rows": len(bookings), "repeats": REPEATS, "roc_auc": auc.value, "columns": found}
