"""ROC, precision-recall and reliability of the test rows."""

from typing import Any

import pandas as pd

from innsight.entry.figures.style import BLUE, GREY, ORANGE, drawing, png


def scores_figure(
    scores: dict[str, Any], curve: pd.DataFrame, column_curve: pd.DataFrame, deciles: pd.DataFrame
) -> bytes:
    test, column = scores["test"], scores["baselines"]["column"]
    title = (
        f"The model ranks a cancellation above a stay {test['roc_auc']:.1%} of the time; "
        f"{column['name'][:30]} alone, {column['roc_auc']:.1%}"
    )
    with drawing(title, scores["about"], 11, 4.2) as figure:
        margins = {"left": 0.055, "right": 0.985, "top": 0.83, "bottom": 0.17, "wspace": 0.24}
        roc, precision, reliability = figure.subplots(1, 3, gridspec_kw=margins)
        for rows, style in (
            (curve, {"color": BLUE}),
            (column_curve, {"color": ORANGE, "ls": "--"}),
        ):
            roc.plot([0, *rows["false_alarm_rate"]], [0, *rows["recall"]], **style)
            precision.plot(rows["recall"], rows["precision"], **style)
        roc.plot([0, 1], [0, 1], ":", color=GREY)
        roc.legend(["model", "best single column", "constant rate"], loc="lower right")
        precision.axhline(test["observed"], ls=":", color=GREY)
        reliability.plot([0, 1], [0, 1], ":", color=GREY)
        reliability.vlines(deciles["predicted"], deciles["low"], deciles["high"], color=BLUE)
        reliability.plot(deciles["predicted"], deciles["observed"], "o-", color=BLUE, ms=3, lw=1)
        means = f"Predicted {test['mean_predicted']:.1%}, observed {test['observed']:.1%}"
        for axes, heading, across, up in (
            (
                roc,
                f"ROC: AUC {test['roc_auc']:.3f}",
                "Share of stays flagged",
                "Share of cancellations caught",
            ),
            (
                precision,
                f"Precision and recall: PR-AUC {test['pr_auc']:.3f}",
                "Share of cancellations caught",
                "Share of flagged that cancel",
            ),
            (
                reliability,
                means,
                "Predicted probability, by tenth of the rows",
                "Share that cancelled (95% interval)",
            ),
        ):
            axes.set(xlim=(0, 1), ylim=(0, 1), title=heading, xlabel=across, ylabel=up)
        return png(figure)
