"""The last sweep's cells on this table."""

from typing import Any

from innsight.base.artifacts import Results
from innsight.base.sections import Section, Table
from innsight.entry.pipelines import SWEEP
from innsight.entry.sweep.ranking import (
    INCOMPARABLE,
    NO_CONTEST,
    VERDICTS,
    Board,
    boards,
    choices,
    unseeded,
)
from innsight.study import stages as study

SCORES = {"validation_roc_auc": "Validation AUC", "roc_auc": "Test AUC", "log_loss": "Log loss"}


def _findings(parts: list[Board], keys: list[str], own_rows: str | None) -> list[str]:
    """Name any winner. Its score stands beside the page's own only if both count the same rows."""
    contests = [board for board in parts if board.scored_rows and not board.leaky]
    if not contests:
        return [NO_CONTEST]
    board = next((board for board in contests if board.scored_rows == own_rows), contests[0])
    best, own = board.cells.iloc[0], board.scored_rows == own_rows
    others = sum(len(part.cells) for part in parts if part is not board and not part.leaky)
    finding = f"{choices(best, unseeded(keys))} does best on the validation rows."
    if "verdict" not in best:
        finding = f"{choices(best, keys)} comes first. Sweep again to tell that from noise."
    elif same := board.cells["verdict"].eq("same").sum():
        finding = (
            f"none wins: {same} are the same within the noise of rows and seeds. The first of them "
            f"is {choices(best, keys)}."
        )
    return [
        f"Of the {len(board.cells)} cells without a leak that were scored on "
        + ("the same rows as the score above" if own else "rows of their own")
        + f", {finding}"
        + f" Its test AUC is {best['roc_auc']:.3f}." * own
        + f" Scored on other rows, and so not compared: {others:,} more." * bool(others)
    ]


def sweep_section(results: Results) -> Section | None:
    """Return it if any cell is of this table. No stage declares it, so it looks for its inputs."""
    if SWEEP not in results or study.INGESTION not in results:
        return None
    table = results[SWEEP]
    cells = table[table["digest"] == results[study.INGESTION].provenance.digest]
    if cells.empty:
        return None
    leading = table.columns[: table.columns.get_loc("leaky")].drop("error", errors="ignore")
    keys = [key for key in leading if key != "dataset" or cells[key].nunique() > 1]

    def shown(leaky: bool, title: str, listed: Any) -> Table:
        judged = ["verdict"] if "verdict" in listed and listed["verdict"].notna().all() else []
        rows = [
            [
                *(str(row[key]) for key in keys),
                *(f"{row[score]:.3f}" for score in SCORES),
                f"{row['test_rows']:,.0f}",
                *(row[name] for name in judged),
            ]
            for row in listed.to_dict("records")
        ]
        caption = f"{'Leaky cells' if leaky else 'Cells'} {title}"
        return Table(caption, [*keys, *SCORES.values(), "Test rows", *map(str.title, judged)], rows)

    if "scored_rows" not in table:
        again = "This sweep does not say which rows it scored. Run it again to rank its cells."
        unranked = cells.sort_values(keys).groupby("leaky")
        tables = [shown(leaky, "in no order of merit", rows) for leaky, rows in unranked]
        return Section("The sweep", [again], [INCOMPARABLE, *tables], "quality")
    parts = boards(cells, keys)
    own_rows = results[study.SCORES].scored_rows if study.SCORES in results else None
    fixed = f"Fixed in every cell: {cells['fixed'].iloc[0]}."
    order = "Cells are ranked by their validation score, so that the test score chooses nothing."
    tables = [shown(board.leaky, board.title, board.cells) for board in parts]
    findings = [*_findings(parts, keys, own_rows), fixed]
    return Section(
        "The sweep", findings, [f"{order} {VERDICTS} {INCOMPARABLE}", *tables], "quality"
    )
