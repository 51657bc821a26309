"""Which of a sweep's cells may be ranked together: those scored on the same rows, leaky or not.

A score depends on its rows as much as on its model. Keeping the copies, for one, adds easy rows.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

ALIKE = ["leaky", "scored_rows"]
INCOMPARABLE = "Scores on different rows cannot be compared: some rows are easier than others."
NO_CONTEST = "No two cells without a leak were scored on the same rows, so none wins."
VERDICTS = (
    "A cell is best only if it beats every other beyond the noise of rows and seeds. Those that "
    "cannot be told from the first are the same, as are those that differ only in seed."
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


def unseeded(keys: Iterable[str]) -> list[str]:
    """Return the keys that make a rival. A seed only repeats one."""
    return [key for key in keys if not key.endswith(("seed", "random_state"))]


def judged(table: Any, keys: Iterable[str], predictions: Callable[[str], Any]) -> Any:
    """Return a `ranked` table with each cell's `verdict` on the validation rows, among its like.

    It is `worse` than the first beyond noise, or else the `same`. A first that beats all is `best`.
    Cells that differ only in seed share a verdict, and their spread is the noise of seeds.
    """
    import numpy as np

    from innsight.study.verdicts import DECIDING, changes, contributions, verdict

    def validated(cell: str) -> Any:
        return predictions(cell).query("part == 'validation'").sort_values("row")

    def scored(repeats: Any) -> list[Any]:
        rows = map(validated, repeats.sort_index()["cell"])  # in the grid's order, not by score
        return [contributions(each["y"].to_numpy(), each["p"].to_numpy()) for each in rows]

    table, keys = table.assign(verdict=None), [*ALIKE, *unseeded(keys)]
    for _, cells in table[table["rank"].notna()].groupby(ALIKE):
        first, *rivals = (repeats for _, repeats in cells.groupby(keys, sort=False, dropna=False))
        leading, cluster = scored(first), validated(first["cell"].iloc[0])["cluster"].to_numpy()
        table.loc[cells.index, "verdict"] = "same"
        for rival in rivals:
            gains = [new - old for new, old in zip(scored(rival), leading, strict=False)]
            if len(gains) == 2:  # too few to measure a spread on
                gains = [np.mean(gains, axis=0)]
            if verdict(changes(gains, cluster)[DECIDING]) == "worse":
                table.loc[rival.index, "verdict"] = "worse"
        if rivals and table.loc[cells.index.difference(first.index), "verdict"].eq("worse").all():
            table.loc[first.index, "verdict"] = "best"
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
    one_honest_set &= "doubts" not in table or table["doubts"].isna().all()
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
