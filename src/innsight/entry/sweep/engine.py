"""Spreading cells over this machine's cores."""

import gc
import multiprocessing
import os
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path
from tempfile import TemporaryDirectory

from threadpoolctl import threadpool_limits

from innsight.base.once import share_in
from innsight.base.processes import ROWS_IN_WORK, context, cores, follow_parent
from innsight.entry.sweep import cells as sharing
from innsight.entry.sweep.cells import Cell, Note, Outcome, Route, cause, run_cells

TASKS_A_CORE = 4  # enough for the cores to finish at about the same time
MOST_HELD = 2 * 10**9  # bytes of shared results, past which the prepared cells go first
DIED = "its worker process died, perhaps for lack of memory"

Sized = tuple[list[int], list[Cell]]  # a task, with the lengths of the tables that it starts from


def tasks(cells: Sequence[Cell], depth: int) -> list[list[Cell]]:
    """Return the cells grouped by their first `depth` stages, those that share most adjacent."""
    groups: dict[Route, list[Cell]] = {}
    for cell in sorted(cells, key=lambda cell: cell.route):
        groups.setdefault(cell.route[:depth], []).append(cell)
    return list(groups.values())


def fits(cells: Sequence[Cell]) -> list[list[Cell]]:
    """Return the cells in groups that agree up to their training, and so share a fit."""
    return tasks(cells, [name for name, _ in cells[0].route].index("train") + 1)


def on_cores(waiting: Sequence[Cell], note: Note) -> Generator[Outcome, None, None]:
    """Run the cells, and yield each as it ends.

    This process runs the early stages that many cells share, and then forks workers that inherit
    their results. Cells that share a fit stay together.
    """
    stages = waiting[0].stages
    wanted = min(len(fits(waiting)), TASKS_A_CORE * cores())
    depth = next(d for d in range(1, len(stages) + 1) if len(tasks(waiting, d)) >= wanted)
    queue = deque(tasks(waiting, depth))
    try:
        while queue:
            sharing.forget(0, but=queue[0][0])
            sized: list[Sized] = []
            with threadpool_limits(1):  # no idle OpenMP threads beside the workers
                while queue and (not sized or sharing.held_bytes() < MOST_HELD):
                    task = queue.popleft()
                    try:
                        held = sharing.reach(task[0], depth - 1).values.values()
                        sized.append(([len(v) for v in held if hasattr(v, "shape")] or [1], task))
                    except Exception as error:
                        why = cause(error)
                        yield from ((cell, why) for cell in task)
            yield from _finished(sized, depth - 1, note)
    finally:
        sharing.forget(0)


def _finished(sized: list[Sized], shared_depth: int, note: Note) -> Iterator[Outcome]:
    """Run the largest tasks first, so that no core is left alone with a long one at the end."""
    ready = [task for _, task in sorted(sized, key=_work, reverse=True)]
    rows = max((max(lengths) for lengths, _ in sized), default=1) or 1
    workers = max(1, min(cores(), len(ready), ROWS_IN_WORK // rows))
    for cell, failure in _in_workers(ready, workers, shared_depth, note):
        # One death breaks the whole pool, so each cell that it held gets a try by itself.
        alone = failure == DIED
        yield from _in_workers([[cell]], 1, shared_depth, note) if alone else [(cell, failure)]


def _work(sized: Sized) -> float:
    lengths, task = sized
    return sum(lengths) * sum(cell.config.effort() for cell in task)


def _start_worker(threads: int, shared: str) -> None:
    follow_parent()
    share_in(Path(shared))
    os.environ["LOKY_MAX_CPU_COUNT"] = os.environ["OMP_NUM_THREADS"] = str(threads)


def _run_task(task: list[Cell], note: Note, shared_depth: int) -> list[str | None]:
    """Run it in a new thread. The forked one would wait for ever on OpenMP threads that it had in
    the parent, as after a study in the same notebook."""
    threads = int(os.environ["OMP_NUM_THREADS"])
    with ThreadPoolExecutor(1, initializer=threadpool_limits, initargs=(threads,)) as fresh:
        return fresh.submit(run_cells, task, note, shared_depth).result()


def _in_workers(
    ready: list[list[Cell]], workers: int, shared_depth: int, note: Note
) -> Iterator[Outcome]:
    gc.freeze()  # or each worker's collector would touch, and so copy, every inherited object
    others = set(multiprocessing.active_children())
    with (
        TemporaryDirectory() as shared,
        ProcessPoolExecutor(
            workers, context(), _start_worker, (cores() // workers, shared)
        ) as pool,
    ):
        try:
            running = {pool.submit(_run_task, task, note, shared_depth): task for task in ready}
            for future in as_completed(running):
                task = running[future]
                died = isinstance(future.exception(), BrokenProcessPool)
                yield from zip(task, [DIED] * len(task) if died else future.result(), strict=True)
        except BaseException:
            for worker in set(multiprocessing.active_children()) - others:
                worker.kill()
            raise
        finally:
            gc.unfreeze()
