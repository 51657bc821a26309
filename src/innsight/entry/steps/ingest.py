"""Read or simulate the table, and validate it against its description."""

import pandas as pd

from innsight.entry.about import about, labelled, stamped
from innsight.entry.config import Config
from innsight.entry.provenance import made_from
from innsight.entry.results import Results
from innsight.entry.source import table_files
from innsight.table import schema
from innsight.table.ingest import ingest
from innsight.table.read import read_tables
from innsight.table.simulate import simulate


def raw_table(config: Config) -> tuple[pd.DataFrame, str]:
    """Return the dataset's raw rows, and what to call them in a message."""
    description = config.dataset
    if description.simulate:
        return simulate(description.simulate.rows, description.simulate.seed).table, "simulated"
    files = table_files(description, config.data)
    source = str(files[0]) + (f" and {len(files) - 1} more" if len(files) > 1 else "")
    return read_tables(files, description.read, description.needed()), source


def run(config: Config, results: Results) -> None:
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
