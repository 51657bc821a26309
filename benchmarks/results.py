"""Run the public tables, and rewrite the measured blocks of README.md and docs/results.md.

INNSIGHT_DATA names the tables' folder.
"""

import os
import subprocess
import tempfile
from pathlib import Path

from pages import CHECKOUT, markdown, rewrite

from innsight.ablation import report as ablation
from innsight.ablation.stages import ABLATION_FIGURE
from innsight.base.artifacts import Results
from innsight.base.sections import Table
from innsight.overbooking import report as backtest
from innsight.overbooking.stages import BACKTEST
from innsight.recommend import report as recommend
from innsight.study.stages import SCORES, SPLIT

DATA = Path(os.environ["INNSIGHT_DATA"]).resolve()
SEARCHES = (
    f"data={DATA}/expedia/train_sample.csv.gz",
    f"destinations={DATA}/expedia/destinations_pca5.csv.gz",
    "cutoff=2014-10-01",
)


def results_of(folder, *commands):
    folder.mkdir()
    for words in commands:
        subprocess.run(["innsight", *words], cwd=folder, check=True, stdout=subprocess.DEVNULL)
    return Results(folder)


def tables(section, *starts):
    """Return the report's tables whose captions start so."""
    return "\n\n".join(
        f"{table.caption}:\n\n{markdown(table.header, table.rows)}"
        for table in section.evidence
        if isinstance(table, Table) and table.caption.startswith(starts) and table.rows
    )


def study_row(results):
    scored, start = results[SCORES], results[SPLIT].test_from
    counts = (f"{count:,}" for count in (scored.rows.read, scored.rows.kept, scored.rows.test))
    figures = (scored.test.roc_auc, scored.test.log_loss, scored.baselines.column.roc_auc)
    return [scored.provenance.dataset, *counts, start, *(f"{figure:.4f}" for figure in figures)]


def headline(results):
    """Return the README's figures, in sentences for someone who has read nothing else."""
    scored, replay = results[SCORES], results[BACKTEST]
    small, full = (replay.selling.sizes[size]["forecast"] for size in (80, 100))
    occupancy = replay.scores["stays"][30].occupancy
    return (
        f"- The model scores an AUC of {scored.test.roc_auc:.3f}, against "
        f"{scored.baselines.column.roc_auc:.3f} for the best single column and 0.5 for guessing.\n"
        f"- Its overbooking advice cuts the cost of empty rooms and walked guests by "
        f"{1 - small.share_of_never.value:.0%} in a hotel with rooms for 80% of peak demand, and "
        f"by {1 - full.share_of_never.value:.0%} in one with rooms for all. The smaller hotel "
        f"walks a guest on {small.nights_with_a_walk:.0%} of nights.\n"
        f"- Thirty days ahead, its occupancy forecast is off by {occupancy.mae.value:.0f} rooms on "
        f"average, against {occupancy.pickup_mae.value:.0f} for the usual pickup method."
    )


def blocks(scratch):
    commands = ([name, "dataset=portugal"] for name in ("run", "ablate", "backtest"))
    portugal = results_of(scratch / "portugal", *commands)
    others = [
        results_of(scratch / name, ["run", f"dataset={name}"]) for name in ("reservations", "agoda")
    ]
    searches = results_of(scratch / "searches", ["recommend", *SEARCHES, "--ablate"])
    (CHECKOUT / "docs" / "waterfall.png").write_bytes(bytes(portugal[ABLATION_FIGURE]))
    header = ["Table", "Rows", "Kept", "Tested", "From", "AUC", "Log loss", "Best column's AUC"]
    return {
        "headline": headline(portugal),
        "studies": markdown(header, map(study_row, [portugal, *others])),
        "ablation": tables(ablation.ablation_section(portugal), "From", "One column"),
        "backtest": tables(
            backtest.backtest_section(portugal),
            "Rooms",
            "Cost of a night",
            "Occupancy",
        ),
        "recommend": tables(recommend.recommend_section(searches), "Scores"),
    }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        rewrite(blocks(Path(name)))
