"""Two models on the same matured bookings, which neither has learnt from.

A model for use has learnt from every matured booking of its table, so nothing there can test it.
In its place plays a stand-in: the same refit, stopped before the latest bookings. The model in use
plays as it is. So the contest weighs a changed recipe and newer outcomes together, and it errs
against the challenger, which knows more than its stand-in.
"""

import numpy as np
import pandas as pd

from innsight.base.artifacts import Results
from innsight.desk.export import Rows, history
from innsight.desk.model import AnyDesk
from innsight.monitoring.results import Advice, Contest, Difference
from innsight.study import stages
from innsight.study.bootstrap import SCORES
from innsight.study.dedupe import TWIN, booking_keys
from innsight.study.keys import row_keys
from innsight.study.noise import clusters
from innsight.study.splits import matured
from innsight.study.training import one_blas_thread, refitted
from innsight.study.verdicts import changes, contributions, verdict
from innsight.table import schema

# Ranking, and the probabilities themselves, on which every cost and limit rests.
DECIDING = {"roc_auc": "ranking", "log_loss": "log loss"}
LEAST_BOOKINGS, LEAST_CLUSTERS, LEAST_OF_AN_OUTCOME = 200, 7, 20
AMPLE_BOOKINGS, AMPLE_DAYS = 2000, 28


def differences(rows: pd.DataFrame) -> dict[str, Difference]:
    """Return each score of the probabilities `a` and `b` on `y`, paired, with its interval."""
    old, new = (contributions(rows["y"].to_numpy(), rows[name].to_numpy()) for name in "ab")
    change = changes([new - old], rows["cluster"].to_numpy())
    return {
        name: Difference(a=before.mean(), b=after.mean(), change=change[name])
        for name, before, after in zip(SCORES, old, new, strict=True)
    }


def probabilities(desk: AnyDesk, bookings: pd.DataFrame, which: np.ndarray) -> pd.Series:
    """Return some bookings' probabilities at booking, by ROW. Blocks are counted among all."""
    features = desk.pipeline["rows"].transform(bookings)[which]
    p = desk.pipeline[1:].predict_proba(features)[:, 1] if len(features) else np.zeros(0)
    return pd.Series(p, bookings[schema.ROW].to_numpy()[which])


def new_to_both(a: AnyDesk, b: AnyDesk, table: Rows | None) -> pd.DataFrame:
    """Return `y`, `a`, `b` and `cluster` of the matured arrivals after both models' last.

    Each reads the table by its own description. Copies count once, unless a study kept them.
    """
    periods = [desk.provenance.trained_on or [] for desk in (a, b)]
    sides = []
    for desk in (a, b):
        if not all(periods) or (bookings := history(table, desk)) is None:
            return pd.DataFrame(columns=["y", "a", "b", "cluster"])
        later = (bookings[schema.ARRIVAL] > max(period[-1] for period in periods)).to_numpy()
        p = probabilities(desk, bookings, new := later & matured(bookings, desk.description))
        rows = bookings[new]
        facts = {"y": rows[schema.OUTCOME].to_numpy(), "cluster": clusters(rows)}
        sides.append(pd.DataFrame({"p": p, **facts, "key": booking_keys(rows, desk.description)}))
    both = sides[0].rename(columns={"p": "a"}).assign(b=sides[1]["p"])
    both = both[both["y"].eq(sides[1]["y"].reindex(both.index))]
    drops = all(desk.model.recipe.get("dedupe", "drop") == "drop" for desk in (a, b))
    return both.drop_duplicates() if drops else both


def latest(day: np.ndarray) -> np.ndarray:
    """Return the rows of the last days: half of all, or what is enough, or what is ample.

    The stand-in cannot learn from them, so a long stretch would hide what newer outcomes add.
    """
    days, sizes = np.unique(day, return_counts=True)
    ample = max(sizes[-AMPLE_DAYS:].sum(), AMPLE_BOOKINGS)
    wanted = max(min(len(day) / 2, ample), LEAST_BOOKINGS)
    count = int(np.searchsorted(sizes[::-1].cumsum(), wanted)) + 1
    return np.isin(day, days[-max(count, LEAST_CLUSTERS) :])


def _sides(in_use: AnyDesk, study: Results) -> tuple[np.ndarray, np.ndarray]:
    """Return which of the study's rows the stand-in learns from, and which are held out.

    Those are among its test rows, as its calibration and any tuning have seen the others.
    """
    known, bookings = study[stages.KNOWN], study[stages.BOOKINGS]
    description = study[stages.MODEL].pipeline["rows"].described()
    at = np.searchsorted(bookings[schema.ROW], known[schema.ROW])
    mature = matured(bookings, description)[at]
    if dated := schema.ARRIVAL in known and in_use.provenance.trained_on:
        new = (known[schema.ARRIVAL] > dated[-1]).to_numpy()
    else:
        learnt = in_use.study[stages.BOOKINGS].dropna(subset=schema.OUTCOME)
        alike = [name for name in in_use.inputs if name in bookings]
        new = ~np.isin(row_keys(bookings, alike)[at], row_keys(learnt, alike))
    held = mature & new & (study[stages.PARTS] == "test").any(axis=1).to_numpy()
    if not dated:
        return mature & ~known[TWIN].isin(known[TWIN][held]).to_numpy(), held
    held[held] = latest(clusters(known)[held])
    return mature & (known[schema.ARRIVAL] < known[schema.ARRIVAL][held].min()).to_numpy(), held


def advice(scores: dict[str, Difference]) -> tuple[Advice, str]:
    """Promote a challenger that is clearly better in one deciding score, and worse in neither."""

    def where(reading: str) -> str:
        names = (name for name in DECIDING if verdict(scores[name].change, name) == reading)
        return " and ".join(DECIDING[name] for name in names)

    if worse := where("worse"):
        return "keep", f"the challenger is worse in {worse}, beyond noise"
    if better := where("better"):
        return "promote", f"the challenger is better in {better}, beyond noise"
    return "keep", "the challenger is not clearly better"


def contest(
    in_use: AnyDesk, study: Results, table: Rows | None, half_life: float | None
) -> Contest:
    """Return whether the model for use of `study` should replace the one in use.

    `table` is the study's, where the model in use cannot read the study's own bookings.
    """
    known, (learns, held) = study[stages.KNOWN], _sides(in_use, study)
    rows = known[held]
    y, cluster = rows[schema.OUTCOME].to_numpy(), clusters(rows)
    rarer = min(y.sum(), len(y) - y.sum())
    if len(y) < LEAST_BOOKINGS or len({*cluster}) < LEAST_CLUSTERS or rarer < LEAST_OF_AN_OUTCOME:
        return Contest.unplayed(
            "keep",
            f"only {len(y):,} matured test bookings are new to the model in use, and a contest "
            f"takes {LEAST_BOOKINGS} over {LEAST_CLUSTERS} days, with both outcomes among them",
        )
    bookings = history(table, in_use)
    assert bookings is not None
    old = probabilities(in_use, bookings, bookings[schema.ROW].isin(rows[schema.ROW]).to_numpy())
    with one_blas_thread():
        stand_in = refitted(study[stages.MODEL].pipeline, known, np.flatnonzero(learns), half_life)
    both = {"a": old.reindex(rows[schema.ROW]).to_numpy(), "b": stand_in.predict_proba(rows)[:, 1]}
    scored = pd.DataFrame({"y": y, "cluster": cluster, **both}).dropna()
    answer, reason = advice(scores := differences(scored))
    arrivals = None
    if schema.ARRIVAL in rows:
        arrivals = [f"{day:%Y-%m-%d}" for day in rows[schema.ARRIVAL].agg(["min", "max"])]
    return Contest(advice=answer, reason=reason, rows=len(scored), arrivals=arrivals, scores=scores)
