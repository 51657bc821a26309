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
from innsight.recommend import report as recommend
from innsight.study import report as scores
from innsight.study.audit import report as audit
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


def blocks(scratch):
    commands = ([name, "dataset=portugal"] for name in ("run", "ablate", "audit", "backtest"))
    portugal = results_of(scratch / "portugal", *commands)
    others = [
        results_of(scratch / name, ["run", f"dataset={name}"]) for name in ("reservations", "agoda")
    ]
    searches = results_of(scratch / "searches", ["recommend", *SEARCHES, "--ablate"])
    (CHECKOUT / "docs" / "waterfall.png").write_bytes(bytes(portugal[ABLATION_FIGURE]))
    header = ["Table", "Rows", "Kept", "Tested", "From", "AUC", "Log loss", "Best column's AUC"]
    findings = [
        *scores.scores_section(portugal).findings,
        *audit.audit_section(portugal).findings[:1],
        *backtest.backtest_section(portugal).findings[:2],
    ]
    return {
        "headline": "\n".join(f"- {finding}" for finding in findings),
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
