"""Gather the pipeline's results in one page."""

from innsight.entry.config import Config
from innsight.entry.report.page import page
from innsight.entry.report.sections import (
    ablation,
    audit,
    backtest,
    calibration,
    costs,
    groups,
    rows,
    scores,
)
from innsight.entry.results import Results

REPORT = "metrics/report.html"
SECTIONS = (scores, ablation, audit, backtest, rows, calibration, costs, groups)


def run(config: Config, results: Results) -> None:
    results[REPORT], _ = page(results, SECTIONS)
