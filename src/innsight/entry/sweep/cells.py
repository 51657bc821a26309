"""Running a sweep's cells. Cells whose first stages have equal settings share those stages."""

import traceback
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from innsight.base.artifacts import Artifact, Results
from innsight.base.settings import Settings, fingerprint
from innsight.base.stages import Stage
from innsight.entry.sweep.grid import Point
from innsight.errors import UserError

DONE, SECONDS = Artifact("done.json", dict), Artifact("seconds.json", dict)
Route = tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class Cell(Point):
    config: Settings
    stages: Sequence[Stage]
    outputs: Sequence[Artifact[Any]]  # the results to keep
    folder: Path  # named for the settings, data and code, so a finished cell is never run again

    @cached_property
    def route(self) -> Route:
        return route(self.config, self.stages)

    @property
    def name(self) -> str:
        return " ".join(f"{key}={value}" for key, value in self.choices.items())

    @property
    def done(self) -> bool:
        return all((self.folder / name).is_file() for name in (*self.outputs, DONE))


Note = Callable[[Cell], None]
Outcome = tuple[Cell, str | None]  # with why it failed, or None
Launcher = Callable[[Sequence[Cell], Note], Generator[Outcome, None, None]]

# Results by the stages that led to them. Forked workers inherit what the parent put here.
_reached: dict[Route, Results] = {}


def route(config: Settings, stages: Sequence[Stage]) -> Route:
    """Return each stage with a hash of its settings. A table counts by its digest, not its path."""
    return tuple(
        (stage.name, fingerprint(config.values(*set(stage.settings) - {"data", "destinations"})))
        for stage in stages
    )


def reach(cell: Cell, depth: int) -> Results:
    """Return the results of the cell's first `depth` stages, running only those not yet run."""
    if depth == 0:
        return Results()
    stages = cell.route[:depth]
    if stages not in _reached:
        results = reach(cell, depth - 1).branch()
        cell.stages[depth - 1].run(cell.config, results)
        _reached[stages] = results
    return _reached[stages]


def held_bytes() -> int:
    """Return the size of the tables among the results reached."""
    values = {id(v): v for results in _reached.values() for v in results.values.values()}
    return sum(int(v.memory_usage().sum()) for v in values.values() if hasattr(v, "memory_usage"))


def forget(deeper_than: int, but: Cell | None = None) -> None:
    """Free the results of later stages, except those on the way to `but`."""
    for stages in list(_reached):
        if len(stages) > deeper_than and not (but and but.route[: len(stages)] == stages):
            del _reached[stages]


def cause(error: Exception) -> str:
    """Return why a cell failed, in a line. An error that is not the user's is printed in full."""
    if isinstance(error, UserError | OSError):
        return str(error)
    traceback.print_exception(error)
    return f"{type(error).__name__}: {error}"


def run_cells(cells: Sequence[Cell], note: Note, shared_depth: int = 0) -> list[str | None]:
    """Run and save each cell, and return why it failed, or None.

    A cell counts as done only once `note` has seen its files.
    """
    failures: list[str | None] = []
    for cell in cells:
        forget(shared_depth, but=cell)
        try:
            if not cell.done:
                results = reach(cell, len(cell.route))
                results[SECONDS] = results.seconds
                results.save(cell.folder, [*cell.outputs, SECONDS])
                note(cell)
                results[DONE] = cell.choices
                results.save(cell.folder, [DONE])
            failures.append(None)
        except Exception as error:
            failures.append(cause(error))
    forget(shared_depth)
    return failures
