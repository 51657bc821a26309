"""Stop before training if a column that is declared `booking` leaks the outcome."""

from innsight.entry.about import about
from innsight.entry.config import Config
from innsight.entry.results import Results
from innsight.errors import UserError
from innsight.study.audit.checks import LEAK_CHECKS, leaks
from innsight.study.splits import before_test


def run(config: Config, results: Results) -> None:
    columns, boundary = config.dataset.columns, results["metrics/boundary.json"]
    names = [name for name in boundary["features"] if columns[name].timing == "booking"]
    rows = before_test(results["data/parts.parquet"].iloc[:, 0])
    found = leaks(results["data/known.parquet"], config.dataset, names, rows)
    lines = [
        f'  "{name}" [{finding.code}]: {finding.finding}'
        for name, finding in found.items()
        if not (columns[name].keep or "").strip()
    ]
    if lines:
        raise UserError(
            f"Nothing was trained. The description {config.dataset.name} says that these columns "
            "are written at booking, but their values leak the outcome:\n" + "\n".join(lines)
            + "\nGive each a later `timing` (lifetime, check_in or outcome). If it is indeed known "
            "at booking, add `keep: YOUR REASON` to it. `innsight audit` shows all the evidence."
        )  # fmt: skip
    results["metrics/gate.json"] = {
        "about": about(config),
        "checks": LEAK_CHECKS,
        "rows": rows.sum(),
        "columns": names,
        "kept": {name: {"reason": columns[name].keep, "evidence": found[name]} for name in found},
    }
