"""Which of a sweep's cells may be ranked together: those scored on the same rows, leaky or not.

A score depends on its rows as much as on its model. Keeping the copies, for one, adds easy rows.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

ALIKE = ["leaky", "scored_rows"]
INCOMPARABLE = "Scores on different rows cannot be compared: some rows are easier than others."
VERDICTS = (
    "A cell is best only if it beats every other beyond the noise of rows and seeds. Those that "
    "cannot be told from the first are the same."
)


@dataclass(frozen=True)
class Board:
    cells: Any  # a DataFrame, best first
    leaky: bool
    scored_rows: str | None  # None for the cells that share their rows with no other
    title: str  # what follows the word "cells"


def ranked(table: Any, score: str) -> Any:
    """Return the cells with a `rank` by `score` among their like: honest, leaky, then failed.

    Sets of rows keep the order of the grid, and a cell that is alone on its rows has no rank.
    """
    alike = table.groupby(ALIKE, sort=False)
    rank = alike[score].rank(method="min", ascending=False)
    rank = rank.where(alike[score].transform("size") > 1).astype("Int64")
    table = table.assign(rank=rank, board=alike.ngroup())
    return table.sort_values(["leaky", "board", "rank"]).drop(columns="board")


def judged(table: Any, predictions: Callable[[str], Any]) -> Any:
    """Return a `ranked` table with each cell's `verdict` on the validation rows, among its like.

    It is `worse` than the first beyond noise, or else the `same`. A first that beats all is `best`.
    """
    from innsight.study.verdicts import DECIDING, changes, contributions, verdict

    def validated(cell: str) -> tuple[Any, Any]:
        rows = predictions(cell).query("part == 'validation'").sort_values("row")
        return contributions(rows["y"].to_numpy(), rows["p"].to_numpy()), rows["cluster"].to_numpy()

    table = table.assign(verdict=None)
    for _, rivals in table[table["rank"].notna()].groupby(ALIKE):
        first, cluster = validated(rivals["cell"].iloc[0])
        others = [
            verdict(changes([validated(cell)[0] - first], cluster)[DECIDING])
            for cell in rivals["cell"].iloc[1:]
        ]
        table.loc[rivals.index, "verdict"] = ["same" if "same" in others else "best", *others]
    return table


def boards(table: Any, keys: Sequence[str]) -> list[Board]:
    """Return the finished cells of a `ranked` table. Each title names what sets its cells apart."""
    parts = []
    for leaky, cells in table.groupby("leaky"):
        alone = cells["rank"].isna()
        for rows, rivals in cells[~alone].groupby("scored_rows", sort=False):
            shared = [key for key in keys if rivals[key].nunique() == 1 < table[key].nunique()]
            best = rivals.iloc[0]
            title = f"with {choices(best, shared)}, " * bool(shared)
            title += f"on the same {best['test_rows']:,.0f} test rows, by validation score"
            parts.append(Board(rivals, bool(leaky), rows, title))
        if alone.any():
            title = "that share their rows with no other, not ranked"
            parts.append(Board(cells[alone], bool(leaky), None, title))
    return parts


def choices(cell: Any, keys: Sequence[str]) -> str:
    return " ".join(f"{key}={cell[key]}" for key in keys)


def leaderboard(table: Any, keys: Sequence[str], shown: Mapping[str, str]) -> str:
    """Return the finished cells as text. Test scores are shown, and never decide the order."""
    columns, texts = {**shown, "test_rows": "test rows"}, []
    judging = "verdict" in table and bool(table["verdict"].notna().any())
    one_honest_set = table.loc[table["leaky"].eq(False), "scored_rows"].nunique() == 1
    for board in boards(table, keys):
        kind = "Leaky cells" if board.leaky else "Honest cells" if one_honest_set else "Cells"
        cells = board.cells[[*keys, *columns]].astype({"test_rows": int}).rename(columns=columns)
        if judging and board.scored_rows:
            cells["verdict"] = board.cells["verdict"]
        texts.append(f"{kind} {board.title}:\n{cells.to_string(index=False, float_format='%.3f')}")
    notes = [
        f"Fixed in every cell: {table['fixed'].iloc[0]}.",
        VERDICTS * judging,
        INCOMPARABLE * (table["scored_rows"].nunique() > 1),
        "New bookings will not score as well as leaky cells." * bool(table["leaky"].eq(True).any()),
    ]
    return "\n\n".join([*texts, "\n".join(filter(None, notes))])
