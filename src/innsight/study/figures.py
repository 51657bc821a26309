"""ROC, precision-recall and reliability of the test rows."""

from functools import cache
from typing import Any

import matplotlib
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from innsight.base import figures
from innsight.base.figures import BLUE, GREY, ORANGE, STYLE, Chart
from innsight.base.lettering import BOLD, find_fonts, fitted
from innsight.base.results import FORMAT, Provenance
from innsight.base.sections import Drawing
from innsight.study.results import Scores

MODEL: dict[str, Any] = {"color": BLUE}
COLUMN: dict[str, Any] = {"color": ORANGE, "ls": "--"}
CONSTANT: dict[str, Any] = {"color": GREY, "ls": ":"}
AXES = (
    ("Share of stays flagged", "Share of cancellations caught"),
    ("Share of cancellations caught", "Share of flagged that cancel"),
    ("Predicted probability, by tenth of the rows", "Share that cancelled (95% interval)"),
)


class ScoresDrawing(Drawing):
    """The empty axes are most of the work, so a sweep's PNG files share their pixels."""

    def __init__(
        self, scores: Scores, curve: pd.DataFrame, column_curve: pd.DataFrame, deciles: pd.DataFrame
    ) -> None:
        self.scores, self.deciles = scores, deciles
        self.curves = ((column_curve, COLUMN), (curve, MODEL))
        super().__init__(self._figure)

    def _figure(self) -> Figure:
        self._fill(figure := _empty_axes(self.scores.provenance.event))
        return figure

    def __bytes__(self) -> bytes:
        self.png = self.png or self._on_shared_axes()
        return self.png

    def _on_shared_axes(self) -> bytes:
        figure, background = _shared_axes(self.scores.provenance.event)
        figure.canvas.restore_region(background)
        texts, marks = self._fill(figure)
        with matplotlib.rc_context(STYLE):
            for artist in (*texts, *marks):
                figure.draw_artist(artist)
        for mark in marks:
            mark.remove()
        return figures.encoded(figure)

    @matplotlib.rc_context(STYLE)
    def _fill(self, figure: Chart) -> tuple[list[Artist], list[Artist]]:
        """Put the scores on empty axes. Return the texts that it set, and the marks it added."""
        test, column, deciles = self.scores.test, self.scores.baselines.column, self.deciles
        (roc, precision, reliability), (title, foot) = figure.axes, figure.texts
        provenance = self.scores.provenance
        finding = (
            provenance.wording.phrase("The model ranks a cancellation above a stay")
            + f" {test.roc_auc:.1%} of the time; "
            f"{fitted(column.name, 2)} alone, {column.roc_auc:.1%}"
        )
        caption = provenance.wording.phrase(provenance.caption())
        figure.layout = figure.layout.model_copy(update={"title": finding, "foot": caption})
        room = len(AXES) * figures.PANEL - 2 * figures.EDGE
        title.set_text(fitted(finding, room, BOLD * figures.TITLE_SIZE))
        foot.set_text(fitted(caption, room))
        for text in (title, foot):
            find_fonts(text)
        headings = [
            roc.set_title(f"ROC: AUC {test.roc_auc:.3f}"),
            precision.set_title(f"Precision and recall: PR-AUC {test.pr_auc:.3f}"),
            reliability.set_title(
                f"Predicted {test.mean_predicted:.1%}, observed {test.observed:.1%}"
            ),
        ]
        marks: list[Artist] = [
            precision.axhline(test.observed, **CONSTANT),
            reliability.vlines(deciles["predicted"], deciles["low"], deciles["high"], **MODEL),
            *reliability.plot(deciles["predicted"], deciles["observed"], "o-", ms=3, lw=1, **MODEL),
        ]
        for rows, style in self.curves:
            marks += roc.plot([0, *rows["false_alarm_rate"]], [0, *rows["recall"]], **style)
            marks += precision.plot(rows["recall"], rows["precision"], **style)
        return [title, foot, *headings], marks


def _empty_axes(event: str | None) -> Chart:
    nameless = Provenance(format=FORMAT, dataset="", simulated=False, event=event)
    with figures.drawing("", nameless, across=len(AXES)) as figure:
        figure.texts[1].set_text("")
        shares = {"xlim": (0, 1), "ylim": (0, 1), "title": "Test rows"}
        for across, up in AXES:
            axes = figure.panel(2.7, xlabel=across, ylabel=up, **shares)
            figures.in_percent(axes.xaxis, axes.yaxis)
        roc, _, reliability = figure.axes
        for axes in (roc, reliability):
            axes.plot([0, 1], [0, 1], **CONSTANT)
        keys = [Line2D([], [], **style) for style in (MODEL, COLUMN, CONSTANT)]
        roc.legend(keys, ["model", "best single column", "constant rate"], loc="lower right")
        reliability.legend(reliability.lines, ["exactly right"], loc="lower right")
    for axes in figure.axes:
        axes.set_title("", loc="left")  # it only kept the room
    return figure


@cache
def _shared_axes(event: str | None) -> tuple[Any, Any]:
    """Return a figure of empty axes, and its pixels."""
    figure: Any = _empty_axes(event)
    figure.canvas.draw()
    return figure, figure.canvas.copy_from_bbox(figure.bbox)
