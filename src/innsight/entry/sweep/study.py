"""The cancellation study as a sweep: its cells, its table and its leaderboard."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from pathlib import Path
from typing import Any

from innsight.entry.code import code_digests
from innsight.entry.config import configured, fingerprint
from innsight.entry.pipeline import NEEDS, STUDY, step_module
from innsight.entry.processes import context, follow_parent
from innsight.entry.results import Results
from innsight.entry.sweep.cells import Cell, route
from innsight.entry.sweep.grid import grid
from innsight.entry.sweep.ranking import ALIKE, ranked
from innsight.entry.tracking.record import ARTIFACTS, MODEL, Record, study_record

_AT = STUDY.index("train")
STEPS = {step: NEEDS[step] for step in STUDY[:_AT]} | {"encode": ("features",)}
STEPS |= {step: NEEDS[step] for step in STUDY[_AT:]}
# A cell's cost curve is kept as a table: drawing it would take longer than choosing the threshold.
KEPT = (*(name for name in ARTIFACTS if name != "metrics/threshold.png"), MODEL)
SHOWN = {"validation_roc_auc": "validation AUC", "roc_auc": "test AUC", "log_loss": "log loss"}


def study_cells(words: Mapping[str, str], out: Path) -> list[Cell]:
    """Return the cells of the grid. Every cell's settings are checked before any runs."""
    keys, combinations = grid(words)
    code = code_digests(map(step_module, STEPS))
    cells = []
    for typed in combinations:
        config = configured(typed)
        steps = route(config, STEPS, step_module)
        folder = out / "data" / "sweep" / fingerprint([steps, code])
        timings = [column.timing for column in config.dataset.columns.values()]
        width = sum(timing in config.boundary.timings for timing in timings)
        effort = width * (config.split.folds + config.split.refit + config.training.trials)
        cells.append(Cell({k: typed[k] for k in keys}, config, steps, KEPT, folder, effort))
    return cells


def cells_while_importing(words: Mapping[str, str], out: Path) -> list[Cell]:
    """Return `study_cells`, composed in another process while this one imports the steps."""
    with ProcessPoolExecutor(1, context(), follow_parent) as pool:
        cells = pool.submit(study_cells, words, out)
        for step in STEPS:
            import_module(step_module(step))
        return cells.result()


def cell_record(cell: Cell) -> Record:
    return study_record(cell.config, Results(cell.folder), cell.folder)


def sweep_table(cells: Sequence[Cell], failures: Mapping[str, str], fixed: str) -> Any:
    """Return a DataFrame of the cells, `ranked` by validation AUC."""
    import pandas as pd

    def row(cell: Cell) -> dict[str, Any]:
        if cell.name in failures:
            return {**cell.choices, "error": failures[cell.name]}
        results = Results(cell.folder)
        scores, threshold = results["metrics/scores.json"], results["metrics/threshold.json"]
        return {
            **cell.choices,
            **({} if "dataset" in cell.choices else {"dataset": scores["about"]["dataset"]}),
            "leaky": scores["leaky"],
            "validation_roc_auc": scores["validation"]["roc_auc"],
            "validation_log_loss": scores["validation"]["log_loss"],
            **scores["test"],
            "test_rows": scores["rows"]["test"],
            "scored_rows": scores["scored_rows"],
            "threshold": threshold["threshold"],
            "cost": threshold["test"]["cost"]["chosen"],
            "cost_one_value": threshold["test"]["cost"].get("one_value"),
            "digest": scores["about"]["digest"],
            "cell": cell.folder.name,
        }

    table = pd.DataFrame([row(cell) for cell in cells])
    columns = [*table.columns.drop("error", errors="ignore"), *ALIKE, *SHOWN, "error"]
    table = table.reindex(columns=list(dict.fromkeys(columns)))
    return ranked(table, "validation_roc_auc").assign(fixed=fixed)
