"""Run the public tables, and rewrite the measured blocks of README.md and docs/results.md.

A block lies between `<!-- NAME -->` and `<!-- /NAME -->`. INNSIGHT_DATA names the tables' folder.
"""

import os
import re
import subprocess
import tempfile
from pathlib import Path

from innsight.entry.report.section import Table
from innsight.entry.report.sections import ablation, audit, backtest, recommend, scores
from innsight.entry.results import Results

CHECKOUT = Path(__file__).resolve().parents[1]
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


def markdown(header, rows):
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (header, ["---"] * len(header), *rows))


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
        *scores.section(portugal).findings,
        *audit.section(portugal).findings[:1],
        *backtest.section(portugal).findings,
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
        measured = blocks(Path(name))
    for page in (CHECKOUT / "README.md", CHECKOUT / "docs" / "results.md"):
        text = re.sub(
            r"(<!-- (\w+) -->\n).*?(<!-- /\2 -->)",
            lambda found: f"{found[1]}{measured[found[2]]}\n{found[3]}",
            page.read_text("utf-8"),
            flags=re.DOTALL,
        )
        page.write_text(text, "utf-8")
