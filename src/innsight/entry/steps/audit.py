"""Audit every column of the table, and hold the verdicts against the declared timings."""

from dataclasses import asdict

from innsight.entry.about import about
from innsight.entry.config import Config
from innsight.entry.provenance import made_from
from innsight.entry.results import Results
from innsight.entry.steps.ingest import raw_table
from innsight.study.audit import audit
from innsight.study.dedupe import booking_time_columns
from innsight.study.splits import splitter
from innsight.table.headers import headers_of


def run(config: Config, results: Results) -> None:
    description = config.dataset
    raw, source = raw_table(config)
    outer = splitter(config.split, config.dedupe, description.test_from, config.seed)
    found = asdict(audit(raw, description=description, splitter=outer, source=source))
    declared = {header: name for name, header in headers_of(raw, description.columns).items()}
    early = booking_time_columns(description)
    for header, column in found["columns"].items():
        said = description.columns.get(declared.get(header, ""))
        column["declared"] = said and said.timing
        column["keep"] = said and said.keep
        # A flag that the description has answered, by a later timing or a reason, asks no more.
        column["open"] = (
            column["verdict"] != "clear"
            and declared.get(header) in early
            and not (column["keep"] or "").strip()
        )
    results["metrics/audit.json"] = {
        "about": about(config),
        "made_from": made_from(config, "dataset"),
        **found,
    }
