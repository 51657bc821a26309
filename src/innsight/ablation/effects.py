"""What each step of an ablation, and each column of a model, adds to the score."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline
from tqdm import tqdm

from innsight.ablation.ladder import Variant
from innsight.study.bootstrap import Bootstrap, Estimate, units
from innsight.study.boundary import source_columns
from innsight.study.dedupe import block_columns, copy_keys
from innsight.study.noise import clusters
from innsight.study.scores import log_losses
from innsight.table import schema
from innsight.table.description import Description

Scores = dict[str, Estimate]


@dataclass(frozen=True)
class Judge:
    """Scores any study of one table on the same resamples of its days, or of its twins."""

    rows: np.ndarray  # those whose outcome is known
    copies: np.ndarray  # a key that exact copies share
    bootstrap: Bootstrap
    unit: str

    def positions(self, test: pd.DataFrame) -> np.ndarray:
        return np.asarray(np.searchsorted(self.rows, test["row"]))

    def scores(self, test: pd.DataFrame) -> Scores:
        y, p = test["y"].to_numpy(), test["p"].to_numpy()
        return self.bootstrap.scores(y, p, self.positions(test))


def judge(bookings: pd.DataFrame, description: Description, resamples: int, seed: int) -> Judge:
    decided = bookings[bookings[schema.OUTCOME].notna()]
    cluster, unit = units(decided, description)
    rows, copies = decided[schema.ROW].to_numpy(), copy_keys(decided, description)
    return Judge(rows, copies, Bootstrap(cluster, resamples, seed), unit)


def summaries(scores: Scores) -> dict[str, dict[str, float]]:
    return {name: estimate.summary() for name, estimate in scores.items()}


def less(after: Scores, before: Scores) -> Scores:
    return {name: after[name] - before[name] for name in after}


def with_luck_of_the_fit(change: Estimate, by_seed: Estimate) -> Estimate:
    """Widen `change` by what another seed moves the score beyond its own resampling noise.

    Resampling test rows holds two fitted models fixed, yet any new column also reshuffles a fit.
    """
    luck = np.sqrt(np.fmax(by_seed.value**2 - np.nanvar(by_seed.draws), 0))
    noise = np.random.default_rng(0).normal(0, luck, len(change.draws))
    return Estimate(change.value, change.draws + noise)


def changes(scores: dict[Variant, Scores], rungs: list[Variant]) -> dict[Variant, dict[str, Any]]:
    """Return each study's scores less those of the rung above it, or of the columns' reference."""
    pairs = {low: high for high, low in pairwise(rungs) if low in scores and high in scores}
    by_kind = {variant.kind: variant for variant in scores}
    if reference := by_kind.get("reference"):
        pairs |= {v: reference for v in scores if v.kind not in ("rung", "reference")}
    found = {after: less(scores[after], scores[before]) for after, before in pairs.items()}
    if (reseeded := by_kind.get("reseeded")) in found:
        for variant, change in found.items():
            if variant.kind in ("put back", "taken out"):
                for name, by_seed in found[reseeded].items():
                    change[name] = with_luck_of_the_fit(change[name], by_seed)
    return {
        after: {"against": before.name, "change": summaries(found[after])}
        for after, before in pairs.items()
    }


def effects_of_copies(
    judge: Judge, kept: pd.DataFrame, dropped: pd.DataFrame, whole: Scores
) -> dict[str, Any] | None:
    """Divide the `whole` change from dropping copies in two, given both studies' test rows.

    Common rows are those tested with copies kept, whose surviving copy was tested once copies
    were dropped. There only the training differs: one model has met their copies, and the other
    has not. What remains comes from testing another mix. None where they lack an outcome.
    """
    keys, survivors = (judge.copies[judge.positions(test)] for test in (kept, dropped))
    survivor = pd.Index(survivors).get_indexer(keys)
    common = kept[survivor >= 0]
    if common["y"].nunique() < 2:
        return None
    unseen = common.assign(p=dropped["p"].to_numpy()[survivor[survivor >= 0]])
    memorised = less(judge.scores(unseen), judge.scores(common))
    return {
        "common_rows": len(common),
        "memorised twins": summaries(memorised),
        "changed population": summaries(less(whole, memorised)),
    }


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
