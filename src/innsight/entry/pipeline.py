"""TRANSITIONAL, for tests that name steps. This module goes once none imports it."""

from innsight.entry.pipelines import CANCELLATIONS

PREPARE = ("ingest", "dedupe", "boundary", "split", "gate")
STUDY = (*PREPARE, "train", "evaluate", "threshold")


def run_steps(steps, config, results, quiet=False):
    for step in steps:
        CANCELLATIONS[step].run(config, results)
