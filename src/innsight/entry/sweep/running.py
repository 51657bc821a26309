"""A sweep of either pipeline, from its settings to its ranked table and its MLflow runs."""

import os
import sys
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass
from importlib import import_module
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from innsight.base.artifacts import Artifact, Frame, Results
from innsight.base.processes import context, follow_parent
from innsight.base.progress import ticking
from innsight.base.settings import Settings, as_word, fingerprint, flattened, refuse_idle
from innsight.base.stages import Stage
from innsight.decisions.stages import THRESHOLD_FIGURE
from innsight.entry import config, recommend
from innsight.entry.pipelines import CANCELLATIONS, RECOMMENDATIONS, SWEEP, Pipeline
from innsight.entry.stage import code_digests
from innsight.entry.sweep.cells import Cell, Launcher, Note, Outcome, route
from innsight.entry.sweep.cluster import cluster
from innsight.entry.sweep.engine import on_cores
from innsight.entry.sweep.grid import PATHS, Point, grid, is_hydras
from innsight.entry.sweep.ranking import ALIKE, judged, leaderboard, ranked
from innsight.entry.sweep.runs import Tracker
from innsight.entry.tracking.sending import Publisher
from innsight.errors import UserError
from innsight.recommend import stages as recommender
from innsight.study.stages import PREDICTIONS

if TYPE_CHECKING:
    import pandas as pd

CHOICES = ("dataset", "dedupe", "boundary", "split", "model")


def _overrides(points: Sequence[Point]) -> dict[str, Any]:
    """Return each key that any of the points sets, with one of its values that is not null."""
    pairs = [pair for point in points for pair in config.as_overrides(point.settings).items()]
    return dict(pairs) | {key: word for key, word in pairs if word != "null"}


def _fixed(cells: Sequence[Cell]) -> str:
    """Return the main choices on which all cells agree, and the other settings of one value."""
    fixed = {}
    for key in CHOICES:
        chosen = (getattr(cell.config, key, None) for cell in cells)
        names = {getattr(choice, "name", choice) for choice in chosen}
        if len(names) == 1 and None not in names and key not in cells[0].choices:
            fixed[key] = names.pop()
    unnamed = (*CHOICES, *PATHS, *cells[0].choices)
    fixed |= {key: as_word(value) for key, value in cells[0].settings.items() if key not in unnamed}
    return " ".join(f"{key}={word}" for key, word in fixed.items()) or "nothing"


def _unnoted(cell: Cell) -> None:
    """Stand for `Tracker.note` in a sweep that is not logged."""


def _run_all(
    cells: Sequence[Cell], launcher: Launcher, note: Note, publish: Note
) -> dict[str, str]:
    """Run the cells, publish each as it finishes, and return why any failed, by its name."""
    states = [(cell, cell.done) for cell in cells]  # asked once, as another sweep may be at work
    done: list[Outcome] = [(cell, None) for cell, is_done in states if is_done]
    waiting, failures = [cell for cell, is_done in states if not is_done], {}
    if done:
        print(f"{len(done)} of {len(cells)} cells are done already.", file=sys.stderr)
    with (
        ticking("Sweep", total=len(cells), unit="cell") as progress,
        closing(launcher(waiting, note)) as ending,  # which stops its workers
    ):
        for cell, failure in chain(done, ending if waiting else ()):
            if failure is None:
                publish(cell)
            else:
                failures[cell.name] = failure
                progress.write(f"{cell.name} failed: {failure}", sys.stderr)
            progress.update()
    return failures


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

    def cells(self, points: Sequence[Point], out: Path) -> list[Cell]:
        """Return the cells of these points. Every cell's settings are checked before any runs."""
        stages = self.stages()
        code, cells = code_digests(stages), []
        kept = [
            output
            for stage in stages
            for output in stage.outputs
            if output.logged or output.suffix == ".json" or output == self.pipeline.model
            if output not in self.undrawn
        ]
        for point in points:
            settings = self.configured(point.settings)
            folder = out / self.cells_in / fingerprint([route(settings, stages), code])
            cells.append(Cell(point.choices, point.settings, settings, stages, kept, folder))
        return cells

    def cells_while_importing(self, points: Sequence[Point], out: Path) -> list[Cell]:
        """Return `cells`, composed in another process if this one has the stages yet to import."""
        if "pandas" in sys.modules:
            return self.cells(points, out)
        with ProcessPoolExecutor(1, context(), follow_parent) as pool:
            cells = pool.submit(self.cells, points, out)
            for stage in self.stages():
                for module in stage.modules():
                    import_module(module)
            if self.pipeline is CANCELLATIONS:
                import_module("skops.io")  # or each worker would, to save its first model
            return cells.result()

    def ranked(self, cells: Sequence[Cell], failures: Mapping[str, str]) -> "pd.DataFrame":
        """Return a DataFrame of the cells, ranked by their validation score."""
        import pandas as pd

        def row(cell: Cell) -> dict[str, Any]:
            if cell.name in failures:
                return {**cell.choices, "error": failures[cell.name]}
            scores = self.pipeline.summary(Results(cell.folder)).row
            return {**cell.choices, **scores, "cell": cell.folder.name} | cell.choices

        table = pd.DataFrame(map(row, cells))
        columns = [*table.columns.drop("error", errors="ignore"), *ALIKE, *self.shown, "error"]
        table = ranked(table.reindex(columns=list(dict.fromkeys(columns))), next(iter(self.shown)))
        if PREDICTIONS not in cells[0].outputs:
            return table
        keys, folder = cells[0].choices, cells[0].folder
        return judged(table, keys, lambda name: Results(folder.with_name(name))[PREDICTIONS])

    def run(
        self,
        settings: Mapping[str, Any] | None = None,
        /,
        *,
        out: str | os.PathLike[str] | None = None,
        log: bool = False,
        verbose: bool = False,
        strict: bool = False,
        **more: Any,
    ) -> "pd.DataFrame":
        """Run every combination of the settings, and return them ranked by their validation score.

        A list or range is swept, or a list of lists where the key takes a list. Text is read as on
        the command line. A failed cell has an `error`, and raises `UserError` at the end if all
        fail or if `strict`. `out` is a folder that keeps the table and the cells, to resume from.
        `log` sends them to MLflow, and `verbose` prints a leaderboard.
        """
        values = dict(flattened({**(settings or {}), **more}))
        hydra = [f"{key}={as_word(values.pop(key))}" for key in list(values) if is_hydras(key)]
        if hydra and out is None:
            raise UserError("A sweep on a cluster needs out=, a folder that the nodes share.")
        with ExitStack() as stack:
            folder = Path(out or stack.enter_context(TemporaryDirectory())).expanduser()
            launcher = cluster(hydra, folder, self.cells) if hydra else on_cores
            points = grid(values, self.pipeline.config)
            # A mistyped key is answered here too, before anything heavy is imported.
            refuse_idle(_overrides(points), (self.idle(point.settings) for point in points))
            publisher = stack.enter_context(Publisher()) if log else None
            fixed = _fixed(cells := self.cells_while_importing(points, folder))
            if publisher:
                tracker = Tracker(self.pipeline, cells, fixed, publisher.uri)
                failures = _run_all(
                    cells, launcher, tracker.note, lambda c: publisher.publish(*tracker.family(c))
                )
            else:
                failures = _run_all(cells, launcher, _unnoted, _unnoted)
            if len(failures) < len(cells):
                results = Results()
                results[self.table] = table = self.ranked(cells, failures).assign(fixed=fixed)
                results.save(folder)
                if publisher:
                    finished = next(cell for cell in cells if cell.name not in failures)
                    publisher.publish(tracker.concluded(finished, table, self.shown))
                if verbose:
                    print(leaderboard(table, list(cells[0].choices), self.shown))
                if verbose and out and log:
                    path = os.path.relpath(folder / self.table)
                    print(f"\nAll scores are in {path}; `innsight ui` compares them.")
        if len(failures) == len(cells) or (failures and strict):
            lines = "".join(f"\n  {name}: {why}" for name, why in failures.items())
            raise UserError(f"{len(failures)} of {len(cells)} cells failed:{lines}")
        for key in cells[0].choices:  # numbers come back as numbers
            if all(isinstance(cell.settings[key], int | float) for cell in cells):
                table[key] = table[key].map({c.choices[key]: c.settings[key] for c in cells})
        return table.reset_index(drop=True)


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
    "data/recommend/sweep",
    recommender.SWEEP,
    {"validation_map_at_5": "validation MAP@5", "map_at_5": "test MAP@5"},
    further=[recommender.validate],
    undrawn=[recommender.PROFILE_FIGURE],
)
sweep = STUDIES.run
