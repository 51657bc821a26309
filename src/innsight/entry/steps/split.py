"""Divide the rows into those that fit, those that choose settings and those that test."""

from innsight.entry.about import about, stamped
from innsight.entry.config import Config
from innsight.entry.provenance import made_from
from innsight.entry.results import Results
from innsight.study.splits import Chronological, before_test, parts, splitter, straddling


def run(config: Config, results: Results) -> None:
    bookings = results["data/known.parquet"]
    outer = splitter(config.split, config.dedupe, config.dataset.test_from, config.seed)
    folds = parts(bookings, outer, config.split.validation_share)
    first, tested = folds.iloc[:, 0], (folds == "test").any(axis=1)
    start = str(outer.first_test_day(bookings)) if isinstance(outer, Chronological) else None
    results["data/parts.parquet"] = stamped(folds, about(config))
    results["metrics/split.json"] = {
        "about": about(config),
        "made_from": made_from(config, "split"),
        "split": config.split.name,
        "test_from": start,
        "rows": {
            "before_test": before_test(first).sum(),
            "validation": (first == "validation").sum(),
            "test": tested.sum(),
            "unused": (~before_test(first) & ~tested).sum(),
        },
        "test_rows_with_a_twin_before": sum(straddling(bookings, folds[fold]) for fold in folds),
    }
