"""Running a sweep's cells. Cells whose first steps have equal settings share those steps."""

import traceback
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

from innsight.entry.config import Settings, fingerprint
from innsight.entry.results import Results
from innsight.errors import UserError

DONE = "done.json"
Route = tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class Cell:
    choices: dict[str, str]  # the swept keys' values
    config: Any
    steps: Route  # each step's module, with a hash of the settings that it sees
    outputs: tuple[str, ...]  # the results to keep
    folder: Path  # named for the settings, data and code, so a finished cell is never run again
    effort: float = 1  # a guess at its time, beside other cells of as many rows

    @property
    def name(self) -> str:
        return " ".join(f"{key}={value}" for key, value in self.choices.items())

    @property
    def done(self) -> bool:
        return all((self.folder / name).is_file() for name in (*self.outputs, DONE))


def route(
    config: Settings, steps: Mapping[str, tuple[str, ...]], module: Callable[[str], str]
) -> Route:
    """Return a cell's `steps`. A table counts by its digest, wherever the file lies."""
    return tuple(
        (module(step), fingerprint(config.values(*set(needs) - {"data", "destinations"})))
        for step, needs in steps.items()
    )


Note = Callable[[Cell], None]
Outcome = tuple[Cell, str | None]  # with why it failed, or None

# Results by the steps that led to them. Forked workers inherit what the parent put here.
_reached: dict[Route, Results] = {}


def reach(cell: Cell, depth: int) -> Results:
    """Return the results of the cell's first `depth` steps, running only those not yet run."""
    if depth == 0:
        return Results()
    steps = cell.steps[:depth]
    if steps not in _reached:
        results = reach(cell, depth - 1).branch()
        import_module(steps[-1][0]).run(cell.config, results)
        _reached[steps] = results
    return _reached[steps]


def held_bytes() -> int:
    """Return the size of the tables among the results reached."""
    values = {id(v): v for results in _reached.values() for v in results.values.values()}
    return sum(int(v.memory_usage().sum()) for v in values.values() if hasattr(v, "memory_usage"))


def forget(deeper_than: int, but: Cell | None = None) -> None:
    """Free the results of later steps, except those on the way to `but`."""
    for steps in list(_reached):
        if len(steps) > deeper_than and not (but and but.steps[: len(steps)] == steps):
            del _reached[steps]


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
                results = reach(cell, len(cell.steps))
                results.save(cell.folder, cell.outputs)
                note(cell)
                results[DONE] = cell.choices
                results.save(cell.folder, [DONE])
            failures.append(None)
        except Exception as error:
            failures.append(cause(error))
    forget(shared_depth)
    return failures
