"""Run the public tables, and rewrite the measured blocks of README.md and docs/results.md.

INNSIGHT_DATA names the tables' folder.
"""

import os
import subprocess
import tempfile
from pathlib import Path

from pages import CHECKOUT, markdown, rewrite

from innsight.ablation import report as ablation
from innsight.base.artifacts import Results
from innsight.base.sections import Table
from innsight.overbooking import report as backtest
from innsight.recommend import report as recommend
from innsight.study import report as scores
from innsight.study.audit import report as audit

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


def tables(module, results, *starts):
    """Return the report's tables whose captions start so."""
    return "\n\n".join(
        f"{table.caption}:\n\n{markdown(table.header, table.rows)}"
        for table in module.section(results).evidence
        if isinstance(table, Table) and table.caption.startswith(starts) and table.rows
    )


def study_row(results):
    found = results["metrics/scores.json"]
    counts = (f"{found['rows'][key]:,}" for key in ("read", "kept", "test"))
    figures = (
        found["test"]["roc_auc"],
        found["test"]["log_loss"],
        found["baselines"]["column"]["roc_auc"],
    )
    start = results["metrics/split.json"]["test_from"]
    return [found["about"]["dataset"], *counts, start, *(f"{figure:.4f}" for figure in figures)]


def blocks(scratch):
    commands = ([name, "dataset=portugal"] for name in ("run", "ablate", "audit", "backtest"))
    portugal = results_of(scratch / "portugal", *commands)
    others = [
        results_of(scratch / name, ["run", f"dataset={name}"]) for name in ("reservations", "agoda")
    ]
    searches = results_of(scratch / "searches", ["recommend", *SEARCHES, "--ablate"])
    (CHECKOUT / "docs" / "waterfall.png").write_bytes(portugal["metrics/ablation.png"])
    header = ["Table", "Rows", "Kept", "Tested", "From", "AUC", "Log loss", "Best column's AUC"]
    findings = [
        *scores.scores_section(portugal).findings,
        *audit.audit_section(portugal).findings[:1],
        *backtest.backtest_section(portugal).findings,
    ]
    return {
        "headline": "\n".join(f"- {finding}" for finding in findings),
        "studies": markdown(header, map(study_row, [portugal, *others])),
        "ablation": tables(ablation, portugal, "From", "One column"),
        "backtest": tables(
            backtest,
            portugal,
            "Rooms",
            "Cost of a sold-out night at one property, counting its stays",
        ),
        "recommend": tables(recommend, searches, "Scores"),
    }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        rewrite(blocks(Path(name)))
