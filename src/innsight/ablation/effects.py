"""What each rung of an ablation, and each column of a model, adds to the score."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline
from tqdm import tqdm

from innsight.ablation.ladder import Variant
from innsight.ablation.results import Cell, ColumnImportance, Copies, Intervals
from innsight.study.bootstrap import SCORES, Bootstrap, Estimate, units
from innsight.study.boundary import source_columns
from innsight.study.dedupe import block_columns, copy_keys
from innsight.study.noise import clusters
from innsight.study.results import Scores
from innsight.study.scores import log_losses
from innsight.study.verdicts import contributions, luck, verdict, widened
from innsight.table import schema
from innsight.table.description import Description

REPEATS = 3  # shuffles of each column
MOST_ROWS = 30_000  # that are shuffled

Estimates = dict[str, Estimate]  # by score


@dataclass(frozen=True)
class Studied:
    scores: Scores
    test: pd.DataFrame  # `row`, `y` and `p`
    estimates: Estimates
    seconds: float


@dataclass(frozen=True)
class Judge:
    """Scores any study of one table on the same resamples of its days, or of its twins."""

    rows: np.ndarray  # those whose outcome is known
    copies: np.ndarray  # a key that exact copies share
    bootstrap: Bootstrap
    unit: str

    @classmethod
    def of(cls, table: pd.DataFrame, description: Description, resamples: int, seed: int) -> Self:
        decided = table[table[schema.OUTCOME].notna()]
        cluster, unit = units(decided, description)
        rows, keys = decided[schema.ROW].to_numpy(), copy_keys(decided, description)
        return cls(rows, keys, Bootstrap(cluster, resamples, seed), unit)

    def positions(self, test: pd.DataFrame) -> np.ndarray:
        return np.asarray(np.searchsorted(self.rows, test["row"]))

    def scores(self, test: pd.DataFrame) -> Estimates:
        y, p = test["y"].to_numpy(), test["p"].to_numpy()
        return self.bootstrap.scores(y, p, self.positions(test))


def _intervals(estimates: Estimates) -> Intervals:
    return Intervals(**{name: estimate.interval() for name, estimate in estimates.items()})


def less(after: Estimates, before: Estimates) -> Estimates:
    return {name: after[name] - before[name] for name in after}


def luck_of_the_fit(studied: dict[Variant, Studied]) -> np.ndarray:
    """Return how far a seed may move each score, from the reference and its reseeded fit."""
    pair = [s.test for v, s in studied.items() if v.kind in ("reference", "reseeded")]
    fits = [contributions(test["y"].to_numpy(), test["p"].to_numpy()) for test in pair]
    return luck(fits[1] - fits[0]) if len(fits) == 2 else np.zeros(len(SCORES))


def _changes(change: Estimates, by_seed: np.ndarray | None) -> Intervals:
    """Return the intervals of changes between fits: resampling rows alone holds the fits fixed."""
    intervals = _intervals(change)
    if by_seed is None:
        return intervals
    return Intervals(**{n: widened(i, by) for (n, i), by in zip(intervals, by_seed, strict=True)})


def cells(studied: dict[Variant, Studied], rungs: list[Variant]) -> Iterator[Cell]:
    """Yield each study, with its change from the rung above it or from the columns' reference."""
    above = {low: high for high, low in pairwise(rungs)}
    by_kind, by_seed = {variant.kind: variant for variant in studied}, luck_of_the_fit(studied)
    for variant, study in studied.items():
        before = by_kind.get("reference") if variant.kind != "rung" else above.get(variant)
        compared: dict[str, Any] = {}
        if before in studied and before != variant:
            change = _changes(less(study.estimates, studied[before].estimates), by_seed)
            compared = {
                "against": before.name,
                "change": change,
                "verdict": verdict(change.roc_auc),
            }
        test = _intervals(study.estimates)
        yield Cell(name=variant.name, **vars(variant), test=test, scores=study.scores, **compared)


def copies(studied: dict[Variant, Studied], judge: Judge) -> Copies | None:
    """Return the effects of copies, if the shuffled split was studied with them and without."""
    shuffled = {
        v.settings.dedupe.name: s for v, s in studied.items() if v.settings.split.name == "random"
    }
    if len(shuffled) < 2:
        return None
    kept, dropped = shuffled["keep"], shuffled["drop"]
    whole = less(dropped.estimates, kept.estimates)
    return effects_of_copies(judge, kept.test, dropped.test, whole, luck_of_the_fit(studied))


def effects_of_copies(
    judge: Judge,
    kept: pd.DataFrame,
    dropped: pd.DataFrame,
    whole: Estimates,
    by_seed: np.ndarray | None = None,
) -> Copies | None:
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
    population = _changes(less(whole, memorised), by_seed)
    return Copies(
        common_rows=len(common), memorised=_changes(memorised, by_seed), population=population
    )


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
    return {name: [name] for name in (*inputs, *model["rows"].added) if name not in dating} | named


def _mean(estimates: tuple[Estimate, ...]) -> Estimate:
    draws = np.mean([estimate.draws for estimate in estimates], axis=0)
    return Estimate(float(np.mean([estimate.value for estimate in estimates])), draws)


def importance(
    model: Pipeline, bookings: pd.DataFrame, seed: int = 0, cores: int = 1
) -> tuple[float, list[ColumnImportance]]:
    """Return the AUC, and what shuffling each input does to it and to log loss, the most first.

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

    def measured(name: str) -> ColumnImportance:
        aucs, losses = zip(*(scored(shuffled(inputs[name], o)) for o in orders), strict=True)
        return ColumnImportance(
            column=name,
            shuffled=inputs[name],
            roc_auc_lost=(auc - _mean(aucs)).interval(),
            log_loss_gained=(_mean(losses) - loss).interval(),
        )

    with ThreadPoolExecutor(cores) as pool:
        columns = tqdm(pool.map(measured, inputs), "Shuffling", len(inputs), False, delay=2)
        return auc.value, sorted(columns, key=lambda column: -column.roc_auc_lost.value)
