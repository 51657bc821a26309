"""The recommender's cost on simulated logs.

    python benchmarks/recommend.py scale 370000 3700000 37000000
    python benchmarks/recommend.py logistic [KEY=VALUE ...]
    python benchmarks/recommend.py search [KEY=VALUE ...]

`scale` writes each log as CSV, and times `innsight recommend` from that file to its scores. The
largest takes about 7 GB of temporary disk. `logistic` fits ours and scikit-learn's, side by side.
`search` times the study, then one search from its saved model: by command, and from Python.
"""

import argparse
import json
import statistics
import sys
import time
import warnings
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from timeit import timeit

import cost
import tables

MOST_BYTES, MOST_GROWTH, LEAST_SPEEDUP = 12e9, 1.2, 2
MOST_SHARE, SEARCHES = 0.2, 50  # of the study's time, for one search; and how many are timed


def scale(sizes: list[int]) -> bool:
    """Print the cost of each size, and return whether all keep to the memory and growth limits."""
    print(f"{'rows':>12}{'CSV GB':>9}{'seconds':>9}{'peak GB':>9}{'MAP@5':>8}  baseline")
    kept, each_row = True, float("inf")
    for rows in sorted(sizes):
        with TemporaryDirectory() as scratch:
            folder = Path(scratch)
            tables.apart(tables.searches, rows, folder)
            words = ["data=train.csv", "destinations=destinations.csv", "cutoff=2014-10-01"]
            seconds, peak, _ = cost.measured(folder, "innsight", "recommend", *words)
            scores = json.loads((folder / "metrics" / "recommend.json").read_text())
            print(
                f"{rows:12,}{(folder / 'train.csv').stat().st_size / 1e9:9.2f}{seconds:9.0f}"
                f"{peak:9.2f}{scores['test']['map_at_5']:8.3f}"
                f"{scores['baselines']['destination']['map_at_5']:10.3f}",
                flush=True,
            )
        kept &= peak * 1e9 < MOST_BYTES and seconds / rows <= MOST_GROWTH * each_row
        each_row = seconds / rows
    return kept


def logistic(words: list[str]) -> bool:
    """Print both solvers' times and scores, and return whether ours wins by enough."""
    from sklearn import linear_model
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    from innsight.base.artifacts import Results
    from innsight.base.settings import pairs
    from innsight.entry.recommend import configured
    from innsight.recommend import running as ingest
    from innsight.recommend import running as prepare
    from innsight.recommend import stages as paths
    from innsight.recommend.classifiers import LogisticRegression
    from innsight.recommend.ranking import gains, top
    from innsight.recommend.view import RELEVANCE, sampled, view_of

    warnings.simplefilter("ignore", ConvergenceWarning)
    config, results = configured(pairs(words)), Results()
    ingest.run_ingest(config, results)
    prepare.run_prepare(config, results)
    view = view_of(config.dataset, config.boundary, results[paths.TRIPS])
    trips = sampled(results[paths.TRIPS], config.logistic.rows, config.seed)
    searches = sampled(results[paths.SEARCHES], 50_000, config.seed)

    def measured(name: str, fit, scores) -> tuple[float, float]:
        start, cpu = time.perf_counter(), time.process_time()
        model = fit()
        wall, cpu = time.perf_counter() - start, time.process_time() - cpu
        score = gains(scores(model), searches[view.roles.cluster].to_numpy())["map_at_5"].mean()
        print(f"{name:44}{wall:8.1f}{cpu:8.1f}{score:8.4f}", flush=True)
        return wall, score

    print(f"{f'{len(trips):,} trips':44}{'wall s':>8}{'CPU s':>8}{'MAP@5':>8}")
    ours = LogisticRegression(view, config)
    seconds, score = measured(
        "innsight", lambda: ours.fit(trips), lambda m: top(m.scores(searches))
    )

    def stock(name: str, dense, *steps) -> bool:
        model = make_pipeline(*steps, linear_model.LogisticRegression())
        weights = {"logisticregression__sample_weight": trips[RELEVANCE].to_numpy()}
        slower, other = measured(
            f"scikit-learn, dense {name}",
            lambda: model.fit(dense(trips), trips[view.roles.cluster], **weights),
            lambda m: m.classes_[top(m.predict_proba(dense(searches)))],
        )
        return slower >= LEAST_SPEEDUP * seconds and score >= other

    won = stock("standardised columns", lambda rows: rows[view.columns].fillna(0), StandardScaler())
    if len(trips) * len(ours.weights) * 4 > MOST_BYTES / 3:
        print("The one-hot columns are too many to hold dense.")
        return won
    return stock("one-hot columns (ours)", lambda rows: ours.one_hot(rows).toarray()) and won


def search(words: list[str]) -> bool:
    """Print what a search costs, and return whether the command's is a small part of the study."""
    import innsight

    with TemporaryDirectory() as scratch:
        command = ["innsight", "recommend", *words, f"out={scratch}"]
        study, *_ = cost.measured(Path.cwd(), *command)
        start = time.perf_counter()
        loaded = innsight.Recommender.open(scratch)
        opening = time.perf_counter() - start
        known = loaded.history.labels[loaded.history.roles.user]
        users = known[:: max(len(known) // SEARCHES, 1)][:SEARCHES]
        one, *_ = cost.measured(Path.cwd(), *command, "--user", users[0])
    each = statistics.median(timeit(partial(loaded.recommend, user), number=1) for user in users)
    for name, seconds in (
        ("the study", study),
        ("one search, by command", one),
        ("opening from Python, with its imports", opening),
        ("one search from Python, once loaded", each),
    ):
        print(f"{name:40}{seconds:9.3f} s")
    return one < MOST_SHARE * study


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("what", choices=["scale", "logistic", "search"])
    parser.add_argument("words", nargs="*")
    args = parser.parse_args()
    if args.what == "scale":
        met = scale([int(word) for word in args.words] or [370_000, 3_700_000, 37_000_000])
    else:
        met = (search if args.what == "search" else logistic)(args.words)
    sys.exit(0 if met else "A target was missed.")
