"""The recommender as a sweep: its cells, and their table."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from innsight.entry.code import code_digests
from innsight.entry.config import fingerprint
from innsight.entry.recommend import paths
from innsight.entry.recommend.config import NEEDS, STUDY, configured, step_module
from innsight.entry.recommend.records import ARTIFACTS, run_record
from innsight.entry.recommend.summary import SCORES
from innsight.entry.results import Results
from innsight.entry.sweep.cells import Cell, route
from innsight.entry.sweep.cluster import chosen_launcher
from innsight.entry.sweep.grid import grid
from innsight.entry.sweep.ranking import leaderboard, ranked
from innsight.entry.sweep.running import fixed_settings, require_success, swept
from innsight.entry.tracking.publisher import Publisher
from innsight.entry.tracking.record import Record

STEPS = {step: NEEDS[step] for step in STUDY} | {"validate": NEEDS["train"]}
SHOWN = {"validation_map_at_5": "validation MAP@5", "map_at_5": "test MAP@5"}


def _cells(words: Mapping[str, str], out: Path) -> list[Cell]:
    """Return the cells of the grid. Every cell's settings are checked before any runs."""
    (keys, combinations), code = grid(words), code_digests(map(step_module, STEPS))

    def cell(typed: Mapping[str, str]) -> Cell:
        config, kept = configured(typed), (*ARTIFACTS, paths.VALIDATION)
        steps = route(config, STEPS, step_module)
        folder = out / paths.CELLS / fingerprint([steps, code])
        return Cell({key: typed[key] for key in keys}, config, steps, kept, folder)

    return list(map(cell, combinations))


def _record(cell: Cell) -> Record:
    return run_record(cell.config, Results(cell.folder), cell.folder)


def _table(cells: Sequence[Cell]) -> Any:
    """Return a DataFrame of finished cells, `ranked` by validation MAP@5."""
    import pandas as pd

    def row(cell: Cell) -> dict[str, Any]:
        results = Results(cell.folder)
        scores, validation = results[paths.SCORES], results[paths.VALIDATION]
        return {
            "dataset": scores["about"]["dataset"],
            **cell.choices,
            "leaky": scores["leaky"],
            "validation_map_at_5": validation["map_at_5"],
            **{name: scores["test"][name] for name in SCORES},
            **{f"{kind}_map_at_5": users["map_at_5"] for kind, users in scores["users"].items()},
            "test_rows": scores["rows"]["test"],
            "scored_rows": validation["scored_rows"],
            "cell": cell.folder.name,
        }

    return ranked(pd.DataFrame(map(row, cells)), "validation_map_at_5")


def sweep(words: dict[str, str], out: Path) -> None:
    """Run, publish and rank a cell for each combination. Test scores never decide the order."""
    launcher = chosen_launcher(words, out, _cells)
    cells = _cells(words, out)
    fixed = fixed_settings(cells, words)
    with Publisher() as publisher:
        failures = swept(cells, fixed, step_module("train"), _record, publisher, launcher)
    if finished := [cell for cell in cells if cell.name not in failures]:
        results = Results()
        results[paths.SWEEP] = table = _table(finished).assign(fixed=fixed)
        results.save(out)
        print(leaderboard(table, list(cells[0].choices), SHOWN))
        print(f"\nAll scores are in {os.path.relpath(out / paths.SWEEP)}.")
    require_success(cells, failures)
