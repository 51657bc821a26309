"""Sweeps as jobs of Hydra's submitit launcher. The nodes must share the workspace's file system."""

import logging
import time
from collections.abc import Callable, Generator, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from tempfile import mkdtemp
from threading import Thread
from typing import Any

from innsight.entry.processes import cores
from innsight.entry.results import Results
from innsight.entry.sweep.cells import Cell, Note, Outcome, cause, run_cells
from innsight.entry.sweep.engine import fits, on_cores
from innsight.entry.sweep.jobs import Jobs, hydra_launcher
from innsight.entry.sweep.running import Launcher
from innsight.errors import UserError

MOST_JOBS = 500  # Slurm refuses an array of over 1,000 unless it is told otherwise
LOOK_EVERY = 0.5  # seconds
CHANGED = "the table, settings or code changed while its job waited. Run the sweep again"

Plan = Callable[[Mapping[str, str], Path], list[Cell]]  # the cells of these words, for this folder


def chosen_launcher(words: dict[str, str], out: Path, plan: Plan) -> Launcher:
    """Take Hydra's own keys from `words`, and return what will run the cells."""
    keys = [key for key in words if key.lstrip("+").startswith(("hydra/", "hydra."))]
    hydra = [f"{key}={words.pop(key)}" for key in keys]
    if not hydra:
        return on_cores
    if find_spec("submitit") is None:
        raise UserError(
            "Cluster sweeps need the `cluster` extra: pip install '.[cluster]' in a clone of "
            "innsight, or pip install hydra-submitit-launcher."
        )
    hydra_launcher(hydra, out, print)  # so that a mistyped key is refused before any work
    return Cluster(hydra, dict(words), out.absolute(), plan)


@dataclass(frozen=True)
class Job:
    """What a node runs. It plans its cells anew, as it may start long after it was queued."""

    cluster: "Cluster"
    queued: list[list[tuple[dict[str, str], str]]]  # for each job, its cells' choices and folders
    note: Note
    folder: Path

    def __call__(self, config: Any) -> None:
        failures: dict[str, str | None] = {}
        cells = []
        for choices, name in self.queued[config.job]:
            try:
                [cell] = self.cluster.plan(self.cluster.words | choices, self.cluster.out)
                if cell.folder.name != name:
                    raise UserError(CHANGED)
                cells.append(Cell(choices, cell.config, cell.steps, cell.outputs, cell.folder))
            except Exception as error:
                failures[name] = cause(error)
        ended = run_cells(cells, self.note)
        failures |= {cell.folder.name: why for cell, why in zip(cells, ended, strict=True)}
        results = Results()
        results[f"{config.job}.json"] = failures
        results.save(self.folder)


@dataclass(frozen=True)
class Cluster:
    hydra: list[str]
    words: dict[str, str]
    out: Path
    plan: Plan

    def __call__(
        self, cells: Sequence[Cell], fitting_step: str, note: Note
    ) -> Generator[Outcome, None, None]:
        """Run a job for each fit, and yield each cell as its job ends. Closing cancels the rest."""
        logging.getLogger("submitit").setLevel(logging.ERROR)
        (logs := self.out / "data" / "sweep" / "jobs").mkdir(parents=True, exist_ok=True)
        folder = Path(mkdtemp(prefix=time.strftime("%Y-%m-%d-%H%M-"), dir=logs))
        queued: list[list[tuple[dict[str, str], str]]] = []
        launcher = hydra_launcher(self.hydra, folder, Job(self, queued, note, folder))
        jobs, groups = Jobs(launcher, folder), fits(cells, fitting_step)
        count = min(len(groups), MOST_JOBS if jobs.on_slurm else cores())
        left = {n: [cell for group in groups[n::count] for cell in group] for n in range(count)}
        queued += [[(cell.choices, cell.folder.name) for cell in left[n]] for n in left]
        launched = _in_background(launcher.launch, [[f"+job={n}"] for n in left], 0)
        try:
            while left:
                time.sleep(LOOK_EVERY)
                if launched.done() and launched.exception() and not jobs.submitted():
                    raise UserError(f"No job could be started: {launched.exception()}")
                over = (launched.done() or jobs.submitted(count)) and not jobs.alive()
                reports, died = Results(folder), f"its job ended early; the log is under {folder}"
                for n in [n for n in left if over or f"{n}.json" in reports]:
                    report = reports[f"{n}.json"] if f"{n}.json" in reports else {}  # noqa: SIM401
                    for cell in left.pop(n):
                        yield cell, None if cell.done else report.get(cell.folder.name) or died
        finally:
            if left:
                jobs.cancel()


def _in_background(function: Callable[..., Any], *arguments: Any) -> Future[Any]:
    """Call it in a thread that does not hold up the exit. The launcher waits for all its jobs, and
    for ever on a dead one where Slurm keeps no accounts."""
    future: Future[Any] = Future()

    def call() -> None:
        try:
            future.set_result(function(*arguments))
        except Exception as error:
            future.set_exception(error)

    Thread(target=call, daemon=True).start()
    return future
