"""A sweep from its cells to its MLflow runs, whatever the task."""

import os
import sys
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from dataclasses import dataclass, replace
from importlib import import_module
from itertools import chain
from pathlib import Path
from typing import Any

from innsight.base.artifacts import Artifact, Frame, Results
from innsight.base.processes import context, follow_parent
from innsight.base.progress import ticking
from innsight.base.runs import Record
from innsight.base.settings import Settings, fingerprint, refuse_idle
from innsight.base.stages import Stage
from innsight.decisions.stages import THRESHOLD_FIGURE
from innsight.entry import config, recommend
from innsight.entry.pipelines import CANCELLATIONS, RECOMMENDATIONS, SWEEP, Pipeline
from innsight.entry.stage import code_digests
from innsight.entry.sweep.cells import Cell, Launcher, Outcome, route
from innsight.entry.sweep.cluster import chosen_launcher
from innsight.entry.sweep.engine import on_cores
from innsight.entry.sweep.grid import PATHS, grid
from innsight.entry.sweep.ranking import ALIKE, leaderboard, ranked
from innsight.entry.tracking import journal
from innsight.entry.tracking.sending import Publisher
from innsight.errors import UserError
from innsight.recommend import stages as recommender

FAMILY_TAGS = ("dataset", "dataset_digest", "simulated", "git_commit", "dvc_experiment")
CHOICES = ("dataset", "dedupe", "boundary", "split", "model")
NOTE = "Fixed in every cell: {}. Rank only cells with the same tags scored_rows and leaky."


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
    key, tables = fingerprint(sorted(c.route for c in cells)), {c.route[0] for c in cells}
    sweep = Sweep(key, lists, fixed, len(tables) == 1, record, publisher.uri)
    states = [(cell, cell.done) for cell in cells]  # asked once, as another sweep may be at work
    done: list[Outcome] = [(cell, None) for cell, is_done in states if is_done]
    waiting, failures = [cell for cell, is_done in states if not is_done], {}
    if done:
        print(f"{len(done)} of {len(cells)} cells are done already.", file=sys.stderr)
    with (
        ticking("Sweep", total=len(cells), unit="cell") as progress,
        closing(launcher(waiting, sweep.note)) as ending,  # which stops its workers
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


@dataclass(frozen=True)
class Plan:
    """How a pipeline is swept."""

    pipeline: Pipeline
    configured: Callable[[Mapping[str, Any]], Settings]
    cells_in: str  # the folder of finished cells
    table: Frame
    shown: Mapping[str, str]  # headings of the scores in a leaderboard. The first ranks the cells
    further: Sequence[Stage] = ()  # beyond the pipeline's main ones
    undrawn: Sequence[Artifact[Any]] = ()  # figures that would take longer than their stage

    def stages(self) -> list[Stage]:
        return self.pipeline.needed([*self.pipeline.main, *self.further])

    def idle(self, overrides: Mapping[str, Any]) -> dict[str, str]:
        """Return a cell's idle settings, with those that only the pipeline's other stages read."""
        read = {key for stage in self.stages() for key in stage.settings}
        unread = {
            key: f"a sweep does not run the stage {stage.name}"
            for stage in reversed(self.pipeline.stages)
            for key in set(stage.settings) - read
        }
        return self.configured(overrides).idle(main_only=True) | unread

    def cells(self, words: Mapping[str, Any], out: Path) -> list[Cell]:
        """Return the cells of the grid. Every cell's settings are checked before any runs."""
        (keys, combinations), stages = grid(words, self.pipeline.config), self.stages()
        code, cells = code_digests(stages), []
        kept = [
            output
            for stage in stages
            for output in stage.outputs
            if output.logged or output.suffix == ".json" or output == self.pipeline.model
            if output not in self.undrawn
        ]
        for typed in combinations:
            config = self.configured(typed)
            folder = out / self.cells_in / fingerprint([route(config, stages), code])
            cells.append(Cell({key: typed[key] for key in keys}, config, stages, kept, folder))
        return cells

    def cells_while_importing(self, words: Mapping[str, Any], out: Path) -> list[Cell]:
        """Return `cells`, composed in another process while this one imports the stages."""
        with ProcessPoolExecutor(1, context(), follow_parent) as pool:
            cells = pool.submit(self.cells, words, out)
            for stage in self.stages():
                for module in stage.modules():
                    import_module(module)
            return cells.result()

    def record(self, cell: Cell) -> Record:
        return self.pipeline.main_run(cell.config, Results(cell.folder))

    def ranked(self, cells: Sequence[Cell], failures: Mapping[str, str]) -> Any:
        """Return a DataFrame of the cells, ranked by their validation score."""
        import pandas as pd

        def row(cell: Cell) -> dict[str, Any]:
            if cell.name in failures:
                return {**cell.choices, "error": failures[cell.name]}
            scores = self.pipeline.summary(Results(cell.folder)).row
            return {**cell.choices, **scores, "cell": cell.folder.name} | cell.choices

        table = pd.DataFrame(map(row, cells))
        columns = [*table.columns.drop("error", errors="ignore"), *ALIKE, *self.shown, "error"]
        return ranked(table.reindex(columns=list(dict.fromkeys(columns))), next(iter(self.shown)))


STUDIES = Plan(
    CANCELLATIONS,
    config.configured,
    "data/sweep",
    SWEEP,
    {"validation_roc_auc": "validation AUC", "roc_auc": "test AUC", "log_loss": "log loss"},
    undrawn=[THRESHOLD_FIGURE],
)
RECOMMENDERS = Plan(
    RECOMMENDATIONS,
    recommend.configured,
    recommender.CELLS,
    recommender.SWEEP,
    {"validation_map_at_5": "validation MAP@5", "map_at_5": "test MAP@5"},
    further=[recommender.validate],
)


def sweep_command(plan: Plan, words: dict[str, str], out: Path) -> None:
    """Run, publish and rank a cell for each combination. Test scores never decide the order."""
    launcher = chosen_launcher(words, out, plan.cells)
    # A mistyped key is answered here too, before anything heavy is imported.
    refuse_idle(words, map(plan.idle, grid(words, plan.pipeline.config)[1]))
    with Publisher() as publisher:
        cells = plan.cells_while_importing(words, out)
        fixed = fixed_settings(cells, words)
        failures = swept(cells, fixed, plan.record, publisher, launcher)
        if len(failures) < len(cells):
            results = Results()
            results[plan.table] = table = plan.ranked(cells, failures).assign(fixed=fixed)
            results.save(out)
            print(leaderboard(table, list(cells[0].choices), plan.shown))
            path = os.path.relpath(out / plan.table)
            print(f"\nAll scores are in {path}; `innsight ui` compares them.")
    require_success(cells, failures)
