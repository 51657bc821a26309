"""Time one call of the Python API as a notebook meets it, with imports done and the table read.

    python benchmarks/calls.py CALL [TABLE]

It runs in a workspace, and writes the seconds to seconds.txt there.
"""

import statistics
import sys
import timeit
from pathlib import Path

import pandas as pd

import innsight


def run(table):
    frame = pd.read_csv(table)
    innsight.Study(data=frame.sample(5000, random_state=0)).run()
    return timeit.timeit(lambda: innsight.Study(data=frame).run(), number=1)


def repeated(call, times):
    """Return the median seconds of the calls after the first, which loads what it needs."""
    return statistics.median(timeit.repeat(call, number=1, repeat=1 + times)[1:])


def predict(table):
    study, frame = innsight.Study.open(), pd.read_csv(table)
    return repeated(lambda: study.predict(frame), 1)


def recommend():
    loaded = innsight.Recommender.open()
    return repeated(lambda: loaded.recommend(12, {"srch_destination_id": 8250}), 9)


if __name__ == "__main__":
    call = {"run": run, "predict": predict, "recommend": recommend}[sys.argv[1]]
    Path("seconds.txt").write_text(str(call(*sys.argv[2:])))
