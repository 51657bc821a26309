"""ROC, precision-recall and reliability of the test rows."""

from functools import cache
from typing import Any

import matplotlib
import pandas as pd
from matplotlib.lines import Line2D

from innsight.base.figures import (
    BLUE,
    GREY,
    ORANGE,
    STYLE,
    drawing,
    encoded,
    in_percent,
    retitle,
    shortened,
)
from innsight.base.legacy import caption

MODEL: dict[str, Any] = {"color": BLUE}
COLUMN: dict[str, Any] = {"color": ORANGE, "ls": "--"}
CONSTANT: dict[str, Any] = {"color": GREY, "ls": ":"}
AXES = (
    ("Share of stays flagged", "Share of cancellations caught"),
    ("Share of cancellations caught", "Share of flagged that cancel"),
    ("Predicted probability, by tenth of the rows", "Share that cancelled (95% interval)"),
)


@cache
def _blank() -> tuple[Any, Any]:
    """Return the empty axes and their pixels, which are most of the work. Sweeps reuse them."""
    with drawing("", {"dataset": ""}, 11, 4.2) as figure:
        figure.texts[1].set_text("")
        margins = {"left": 0.065, "right": 0.975, "top": 0.83, "bottom": 0.17, "wspace": 0.28}
        roc, _, reliability = panels = figure.subplots(1, 3, gridspec_kw=margins)
        for axes, (across, up) in zip(panels, AXES, strict=True):
            axes.set(xlim=(0, 1), ylim=(0, 1), xlabel=across, ylabel=up)
            in_percent(axes.xaxis, axes.yaxis)
        for axes in (roc, reliability):
            axes.plot([0, 1], [0, 1], **CONSTANT)
        keys = [Line2D([], [], **style) for style in (MODEL, COLUMN, CONSTANT)]
        roc.legend(keys, ["model", "best single column", "constant rate"], loc="lower right")
        reliability.legend(reliability.lines, ["exactly right"], loc="lower right")
        canvas: Any = figure.canvas
        canvas.draw()
        return figure, canvas.copy_from_bbox(figure.bbox)


def scores_figure(
    scores: dict[str, Any], curve: pd.DataFrame, column_curve: pd.DataFrame, deciles: pd.DataFrame
) -> bytes:
    test, column = scores["test"], scores["baselines"]["column"]
    figure, background = _blank()
    roc, precision, reliability = figure.axes
    with matplotlib.rc_context(STYLE):
        title, foot = figure.texts
        retitle(
            title,
            f"The model ranks a cancellation above a stay {test['roc_auc']:.1%} of the time; "
            f"{shortened(column['name'], 30)} alone, {column['roc_auc']:.1%}",
        )
        foot.set_text(caption(scores["about"]))
        headings = [
            roc.set_title(f"ROC: AUC {test['roc_auc']:.3f}"),
            precision.set_title(f"Precision and recall: PR-AUC {test['pr_auc']:.3f}"),
            reliability.set_title(
                f"Predicted {test['mean_predicted']:.1%}, observed {test['observed']:.1%}"
            ),
        ]
        marks = [
            precision.axhline(test["observed"], **CONSTANT),
            reliability.vlines(deciles["predicted"], deciles["low"], deciles["high"], **MODEL),
            *reliability.plot(deciles["predicted"], deciles["observed"], "o-", ms=3, lw=1, **MODEL),
        ]
        for rows, style in ((column_curve, COLUMN), (curve, MODEL)):
            marks += roc.plot([0, *rows["false_alarm_rate"]], [0, *rows["recall"]], **style)
            marks += precision.plot(rows["recall"], rows["precision"], **style)
        figure.canvas.restore_region(background)
        for artist in (title, foot, *headings, *marks):
            figure.draw_artist(artist)
        for mark in marks:
            mark.remove()
        return encoded(figure.canvas)
