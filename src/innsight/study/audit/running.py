"""The stages that look for leaks: the gate before training, and the audit of every column."""

from dataclasses import asdict

import numpy as np
import pandas as pd

from innsight.base.artifacts import Results
from innsight.base.legacy import about, made_from
from innsight.errors import UserError
from innsight.study.audit import Finding, audit, leaks
from innsight.study.audit.checks import LEAK_CHECKS
from innsight.study.dedupe import booking_time_columns
from innsight.study.preparing import raw_table
from innsight.study.settings import StudyConfig
from innsight.study.splits import before_test, splitter
from innsight.table.description import Description
from innsight.table.headers import headers_of


def require_no_leak(
    bookings: pd.DataFrame, description: Description, names: list[str], rows: np.ndarray
) -> dict[str, Finding]:
    """Return the leaks among `names` on the masked rows, or raise if one has no reason to stay."""
    found = leaks(bookings, description, names, rows)
    lines = "".join(
        f'  "{name}" [{finding.code}]: {finding.finding}\n'
        for name, finding in found.items()
        if not (description.columns[name].keep or "").strip()
    )
    if lines:
        raise UserError(
            f"Nothing was trained. The description {description.name} says that these columns are "
            f"written at booking, but their values leak the outcome:\n{lines}Give each a later "
            "`timing` (lifetime, check_in or outcome). If it is indeed known at booking, add "
            "`keep: YOUR REASON` to it. `innsight audit` shows all the evidence."
        )
    return found


def run_gate(config: StudyConfig, results: Results) -> None:
    columns, boundary = config.dataset.columns, results["metrics/boundary.json"]
    names = [name for name in boundary["features"] if columns[name].timing == "booking"]
    rows = before_test(results["data/parts.parquet"].iloc[:, 0])
    found = require_no_leak(results["data/known.parquet"], config.dataset, names, rows)
    results["metrics/gate.json"] = {
        "about": about(config),
        "checks": LEAK_CHECKS,
        "rows": rows.sum(),
        "columns": names,
        "kept": {name: {"reason": columns[name].keep, "evidence": found[name]} for name in found},
    }


def run_audit(config: StudyConfig, results: Results) -> None:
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
