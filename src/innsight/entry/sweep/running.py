"""A sweep from its cells to its MLflow runs, whatever the task."""

import sys
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import chain

from innsight.entry.config import fingerprint
from innsight.entry.progress import ticking
from innsight.entry.sweep.cells import Cell, Note, Outcome
from innsight.entry.sweep.engine import on_cores
from innsight.entry.sweep.grid import PATHS
from innsight.entry.tracking import journal
from innsight.entry.tracking.publisher import Publisher
from innsight.entry.tracking.record import Record
from innsight.errors import UserError

FAMILY_TAGS = ("dataset", "dataset_digest", "simulated", "git_commit", "dvc_experiment")
CHOICES = ("dataset", "dedupe", "boundary", "split", "model")
NOTE = "Fixed in every cell: {}. Rank only cells with the same tags scored_rows and leaky."

Launcher = Callable[[Sequence[Cell], str, Note], Generator[Outcome, None, None]]


@dataclass(frozen=True)
class Sweep:
    """What a worker needs to turn a cell into a run. A sweep is known by its cells' settings and
    data, so repeating it adds only changed results."""

    key: str
    lists: dict[str, str]  # each swept key's values
    fixed: str
    one_table: bool
    record: Callable[[Cell], Record]
    uri: str

    def family(self, cell: Cell) -> tuple[Record, Record]:
        """Return the cell's run as a child of the sweep, and the sweep's own run."""
        record = self.record(cell)
        tags = {n: record.tags[n] for n in FAMILY_TAGS if self.one_table and n in record.tags}
        by = f"by {' x '.join(self.lists)}" if self.lists else None
        parent = Record(
            self.key,
            " ".join(filter(None, ["sweep", tags.get("dataset"), by])),
            params={name.lstrip("+"): values for name, values in self.lists.items()},
            tags=tags | {"kind": "sweep", "mlflow.note.content": NOTE.format(self.fixed)},
            experiment=record.experiment,
        )
        choices = cell.choices.items()
        words = [v if v.isidentifier() else f"{k.split('.')[-1]}={v}" for k, v in choices]
        name = " ".join(words) + (" (leaky)" if record.tags.get("leaky") == "true" else "")
        key = fingerprint([self.key, record.key])
        return replace(record, key=key, name=name if words else record.name), parent

    def note(self, cell: Cell) -> None:
        """Put the cell in the journal, so that it is sent even if the sweep never hears of it."""
        child, parent = self.family(cell)
        journal.keep(child, parent)
        journal.mark_unsent(child.key, self.uri)


def fixed_settings(cells: Sequence[Cell], words: Mapping[str, str]) -> str:
    """Return the main choices on which all cells agree, and the other `words` of one value."""
    fixed = {}
    for key in CHOICES:
        chosen = (getattr(cell.config, key, None) for cell in cells)
        names = {getattr(choice, "name", choice) for choice in chosen}
        if len(names) == 1 and None not in names and key not in cells[0].choices:
            fixed[key] = names.pop()
    unnamed = (*CHOICES, *PATHS, *cells[0].choices)
    fixed |= {key: word for key, word in words.items() if key not in unnamed}
    return " ".join(f"{key}={word}" for key, word in fixed.items()) or "nothing"


def swept(
    cells: Sequence[Cell],
    fixed: str,
    fitting_step: str,
    record: Callable[[Cell], Record],
    publisher: Publisher,
    launcher: Launcher = on_cores,
) -> dict[str, str]:
    """Run the cells, publish each as it finishes, and return why any failed, by its name.

    `record` goes to the workers, so it is a module's function, or a `partial` of one.
    """
    lists = {
        key: ",".join(dict.fromkeys(c.choices[key] for c in cells)) for key in cells[0].choices
    }
    key, tables = fingerprint(sorted(c.steps for c in cells)), {c.steps[0] for c in cells}
    sweep = Sweep(key, lists, fixed, len(tables) == 1, record, publisher.uri)
    states = [(cell, cell.done) for cell in cells]  # asked once, as another sweep may be at work
    done: list[Outcome] = [(cell, None) for cell, is_done in states if is_done]
    waiting, failures = [cell for cell, is_done in states if not is_done], {}
    if done:
        print(f"{len(done)} of {len(cells)} cells are done already.", file=sys.stderr)
    with (
        ticking("Sweep", total=len(cells), unit="cell") as progress,
        closing(launcher(waiting, fitting_step, sweep.note)) as ending,  # which stops its workers
    ):
        for cell, failure in chain(done, ending if waiting else ()):
            if failure is None:
                publisher.publish(*sweep.family(cell))
            else:
                failures[cell.name] = failure
                progress.write(f"{cell.name} failed: {failure}", sys.stderr)
            progress.update()
    return failures


def require_success(cells: Sequence[Cell], failures: dict[str, str]) -> None:
    """Raise a UserError that names each failed cell, and why."""
    if failures:
        lines = "".join(f"\n  {name}: {why}" for name, why in failures.items())
        raise UserError(f"{len(failures)} of {len(cells)} cells failed:{lines}")
