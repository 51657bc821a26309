"""Withhold the columns that are written after the moment of prediction."""

from innsight.entry.about import about, labelled, stamped
from innsight.entry.config import Config
from innsight.entry.provenance import made_from
from innsight.entry.results import Results
from innsight.study.boundary import admitted, known, late_among, source_columns, withheld


def run(config: Config, results: Results) -> None:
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
