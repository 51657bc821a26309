"""The last sweep's cells on this table."""

import pandas as pd

from innsight.entry.report.section import Section, Table
from innsight.entry.results import Results

READS = ("metrics/sweep.csv", "metrics/ingest.json")
SCORES = {"validation_roc_auc": "Validation AUC", "roc_auc": "Test AUC", "log_loss": "Log loss"}


def _findings(cells: pd.DataFrame, keys: list[str]) -> list[str]:
    honest = cells[~cells["leaky"].astype(bool)].dropna(subset="validation_roc_auc")
    if honest.empty or not keys:
        return []
    best = honest.loc[honest["validation_roc_auc"].idxmax()]
    return [
        f"Of the honest cells, {' '.join(f'{key}={best[key]}' for key in keys)} does best on the "
        f"validation rows. Its test AUC is {best['roc_auc']:.3f}."
    ]


def section(results: Results) -> Section | None:
    if not all(name in results for name in READS):
        return None
    table, ingest = (results[name] for name in READS)
    cells = table[table["digest"] == ingest["about"]["digest"]]
    keys = [key for key in table.columns[: table.columns.get_loc("leaky")] if key != "dataset"]
    boards = [
        Table(
            "Leaky cells" if leaky else "Honest cells",
            [*keys, *SCORES.values()],
            [
                [*(str(row[key]) for key in keys), *(f"{row[score]:.3f}" for score in SCORES)]
                for row in rows.to_dict("records")
            ],
        )
        for leaky, rows in cells.groupby("leaky")
    ]
    order = "Cells are ranked by their validation score, so that the test score chooses nothing."
    return Section("The sweep", _findings(cells, keys), [order, *boards]) if boards else None
