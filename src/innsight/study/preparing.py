"""The stages from the raw table to the rows that fit, choose settings and test."""

import pandas as pd

from innsight.base.artifacts import Results
from innsight.base.legacy import about, labelled, made_from, stamped
from innsight.study.boundary import admitted, known, late_among, source_columns, withheld
from innsight.study.dedupe import COPIES, deduped, twin_profile
from innsight.study.settings import StudyConfig
from innsight.study.splits import Chronological, before_test, parts, splitter, straddling
from innsight.table import schema
from innsight.table.ingest import ingest
from innsight.table.read import read_tables
from innsight.table.simulate import simulate
from innsight.table.source import InMemory, table_files


def raw_table(config: StudyConfig) -> tuple[pd.DataFrame, str]:
    """Return the dataset's raw rows, and what to call them in a message."""
    description = config.dataset
    if description.simulate:
        return simulate(description.simulate.rows, description.simulate.seed).table, "simulated"
    if isinstance(config.data, InMemory):
        return config.data.frame, "the DataFrame"
    files = table_files(description, config.data)
    source = str(files[0]) + (f" and {len(files) - 1} more" if len(files) > 1 else "")
    return read_tables(files, description.read, description.needed()), source


def run_ingest(config: StudyConfig, results: Results) -> None:
    raw, source = raw_table(config)
    ingested, origin = ingest(raw, config.dataset, source), about(config)
    results["data/bookings.parquet"] = stamped(ingested.bookings, origin)
    results["metrics/set_aside.csv"] = labelled(ingested.set_aside, origin)
    results["metrics/ingest.json"] = {
        "about": origin,
        "made_from": made_from(config, "dataset"),
        "rows": {
            "read": ingested.rows_read,
            "set_aside": len(ingested.set_aside),
            "joined": ingested.joined,
            "undecided": ingested.bookings[schema.OUTCOME].isna().sum(),
        },
        "cancel_rate": ingested.bookings[schema.OUTCOME].mean(),
        "exported": f"{ingested.exported.day:%Y-%m-%d}" if ingested.exported else None,
        "notes": ingested.notes,
        "oddities": ingested.oddities,
    }


def run_dedupe(config: StudyConfig, results: Results) -> None:
    bookings, origin = results["data/bookings.parquet"], about(config)
    kept = deduped(bookings, config.dataset, config.dedupe)
    results["data/kept.parquet"] = stamped(kept, origin)
    results["metrics/twins.json"] = {
        "about": origin,
        "made_from": made_from(config, "dedupe"),
        "dedupe": config.dedupe.name,
        "rows": {"copies_dropped": kept[COPIES].sum() - len(kept), "kept": len(kept)},
        **twin_profile(bookings, config.dataset),
    }


def run_boundary(config: StudyConfig, results: Results) -> None:
    description, origin = config.dataset, about(config) | {"boundary": config.boundary.name}
    columns, table = admitted(description, config.boundary), withheld(description, config.boundary)
    rows = known(
        results["data/bookings.parquet"], results["data/kept.parquet"], description, columns
    )
    results["data/known.parquet"] = stamped(rows, origin)
    results["metrics/withheld.csv"] = labelled(table, origin)
    results["metrics/boundary.json"] = {
        "about": origin,
        "made_from": made_from(config, "boundary"),
        "admitted": columns,
        "features": source_columns(description, columns),
        "late": late_among(description, columns),
        "withheld": table.to_dict("records"),
    }


def run_split(config: StudyConfig, results: Results) -> None:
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
