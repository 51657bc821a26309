"""Stop before training if a column that is declared `booking` leaks the outcome."""

import numpy as np
import pandas as pd

from innsight.entry.about import about
from innsight.entry.config import Config
from innsight.entry.results import Results
from innsight.errors import UserError
from innsight.study.audit import Finding, leaks
from innsight.study.audit.checks import LEAK_CHECKS
from innsight.study.splits import before_test
from innsight.table.description import Description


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


def run(config: Config, results: Results) -> None:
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
