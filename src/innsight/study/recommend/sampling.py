"""Fewer rows, to bound a cost, or more of the rare clusters."""

import numpy as np
import pandas as pd


def oversampled(cluster: np.ndarray, quantile: float, seed: int) -> np.ndarray:
    """Return every position, with repeats that bring rarer clusters to this quantile of size."""
    rng, counts = np.random.default_rng(seed), np.bincount(cluster)
    wanted = int(np.quantile(counts[counts > 0], quantile))
    rare = np.flatnonzero((counts > 0) & (counts < wanted))
    repeats = [rng.choice(np.flatnonzero(cluster == each), wanted - counts[each]) for each in rare]
    return np.sort(np.concatenate([np.arange(len(cluster)), *repeats]))


def sampled(rows: pd.DataFrame, most: int, seed: int) -> pd.DataFrame:
    """Return at most `most` of the rows, in their order."""
    drawn = np.random.default_rng(seed).choice(len(rows), min(most, len(rows)), replace=False)
    return rows.take(np.sort(drawn))
