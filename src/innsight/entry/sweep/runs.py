"""A sweep in MLflow: a run for each cell, under one that states what the sweep found."""

import math
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from innsight.base.artifacts import Artifact, Results
from innsight.base.results import Interval, Line, Provenance
from innsight.base.runs import SOURCE_TAG, Record, note
from innsight.base.sections import Drawing, Table
from innsight.base.settings import fingerprint
from innsight.entry.pipelines import SWEEP, Pipeline
from innsight.entry.sweep.cells import SECONDS, Cell
from innsight.entry.sweep.ranking import INCOMPARABLE, NO_CONTEST, Board, boards, choices, unseeded
from innsight.entry.tracking import journal

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FAMILY_TAGS = ("dataset", "dataset_digest", "simulated", "git_commit", "dvc_experiment")
FIGURE = Artifact("sweep.png", Drawing)
MOST_BOARDS, MOST_CELLS = 6, 12  # in the figure


class Tracker:
    """Turns a cell into a run, in a worker too. A sweep is known by its cells' settings and data,
    so repeating it adds only changed results."""

    def __init__(self, pipeline: Pipeline, cells: Sequence[Cell], fixed: str, uri: str) -> None:
        self.pipeline, self.uri, self.started = pipeline, uri, time.monotonic()
        self.fixed = f"Fixed in every cell: {fixed}."
        self.key = fingerprint(sorted(cell.route for cell in cells))
        self.one_table = len({cell.route[0] for cell in cells}) == 1
        self.lists = {
            key: ",".join(dict.fromkeys(c.choices[key] for c in cells)) for key in cells[0].choices
        }

    def family(self, cell: Cell) -> tuple[Record, Record]:
        """Return the cell's run as a child of the sweep, and the sweep's own run."""
        results = Results(cell.folder)
        results.seconds = results.get(SECONDS) or {}
        record = self.pipeline.main_run(cell.config, results)
        tags = {n: record.tags[n] for n in FAMILY_TAGS if self.one_table and n in record.tags}
        by = f"by {' x '.join(self.lists)}" if self.lists else None
        waiting = note("The sweep has not finished, so its cells are not ranked yet.", self.fixed)
        parent = Record(
            self.key,
            " ".join(filter(None, ["sweep", tags.get("dataset"), by])),
            params={name.lstrip("+"): values for name, values in self.lists.items()},
            tags=tags | {"kind": "sweep", SOURCE_TAG: "innsight"} | waiting,
            experiment=record.experiment,
            rows=record.rows,
            columns=record.columns,
        )
        name = _label(cell.choices) + (" (leaky)" if record.tags.get("leaky") == "true" else "")
        key = fingerprint([self.key, record.key])
        return replace(record, key=key, name=name if cell.choices else record.name), parent

    def note(self, cell: Cell) -> None:
        """Put the cell in the journal, so that it is sent even if the sweep never hears of it."""
        child, parent = self.family(cell)
        journal.keep(child, parent)
        journal.mark_unsent(child.key, self.uri)

    def concluded(self, cell: Cell, table: Any, shown: Mapping[str, str]) -> Record:
        """Return the sweep's own run with its ranked `table`. `cell` is any that has finished."""
        keys, parent = list(self.lists), self.family(cell)[1]
        parts, failed = boards(table, keys), int(table["error"].notna().sum())
        contests = [board for board in parts if board.scored_rows and not board.leaky]
        findings = [_finding(board, keys, shown) for board in contests] or [NO_CONTEST]
        remarks = [
            INCOMPARABLE * (table["scored_rows"].nunique() > 1),
            f"Failed: {failed} of {len(table)} cells. sweep.csv says why." * bool(failed),
            self.fixed,
        ]
        own = Results(cell.folder)[self.pipeline.main[0].outputs[0]].provenance
        tables = ", ".join(table["dataset"].dropna().unique())
        provenance = Provenance(format=own.format, dataset=tables, simulated=own.simulated)
        files = Results()
        files[SWEEP] = table
        title = _winner(contests[0], keys) if len(contests) == 1 else parent.name
        files[FIGURE] = Drawing(_figure, title, provenance, parts, keys, shown)
        return replace(
            parent,
            tags=parent.tags | note(*findings, " ".join(remarks), *_tables(parts, keys, shown)),
            artifacts=(SWEEP, FIGURE),
            results=files,
            seconds=time.monotonic() - self.started,
        )


def _label(chosen: Mapping[str, Any]) -> str:
    words = ((key.split(".")[-1], str(value)) for key, value in chosen.items())
    return " ".join(word if word.isidentifier() else f"{key}={word}" for key, word in words)


def _winner(board: Board, keys: Sequence[str]) -> str:
    best = board.cells.iloc[0]
    if "verdict" not in best:
        return f"{choices(best, keys)} comes first"
    if same := board.cells["verdict"].eq("same").sum():
        return f"None wins: {same} are the same within noise. The first is {choices(best, keys)}"
    return f"{choices(best, unseeded(keys))} is best, beyond noise"


def _finding(board: Board, keys: Sequence[str], shown: Mapping[str, str]) -> str:
    best, (ranking, testing, *_) = board.cells.iloc[0], shown
    return (
        f"{_winner(board, keys)}. Its {shown[ranking]} is {best[ranking]:.3f} and its "
        f"{shown[testing]} {best[testing]:.3f}. It was ranked among {len(board.cells)} cells "
        "without a leak, on the same rows."
    )


def _caption(board: Board) -> str:
    return f"{'Leaky cells' if board.leaky else 'Cells'} {board.title}"


def _tables(parts: list[Board], keys: list[str], shown: Mapping[str, str]) -> Iterator[Table]:
    for board in parts:
        judged = ["verdict"] if board.scored_rows and "verdict" in board.cells else []
        rows = [
            [
                *(str(cell[key]) for key in keys),
                *(f"{cell[score]:.3f}" for score in shown),
                *(cell[name] for name in judged),
            ]
            for cell in board.cells.to_dict("records")
        ]
        yield Table(_caption(board), [*keys, *shown.values(), *judged], rows)


def _figure(
    title: str, origin: Provenance, parts: list[Board], keys: list[str], shown: Mapping[str, str]
) -> "Figure":
    """Draw the first cells of each board by the score that ranks them, all on one scale."""
    from innsight.base.figures import bars, drawing

    ranking, drawn = next(iter(shown)), parts[:MOST_BOARDS]
    scores = [score for board in drawn for score in board.cells[ranking].dropna()]
    floor = min([0.5, *scores]) if "auc" in ranking else 0.0
    with drawing(title, origin) as figure:
        for board in drawn:
            lines = [
                Line(
                    _label({key: cell[key] for key in keys}),
                    Interval(value=cell[ranking], low=math.nan, high=math.nan),
                )
                for cell in board.cells.head(MOST_CELLS).to_dict("records")
            ]
            some = f": {len(lines)} of {len(board.cells)}" * (len(lines) < len(board.cells))
            axes = bars(figure, lines, floor, [board.leaky] * len(lines))
            axes.set(title=_caption(board) + some, xlabel=shown[ranking])
            axes.set_xlim(floor, max([floor, *scores]) + 0.02)
        return figure
