"""The recommender's figures: the training trips, the scores and the ablation."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from innsight.entry.figures.style import BLUE, GREY, INK, ORANGE, drawing, png
from innsight.entry.recommend.summary import compared

MOST_INPUTS = 10


def plain_name(name: str) -> str:
    return name.removeprefix("@")[:38]


def _bars(axes: Any, rows: Mapping[str, dict[str, Any]], score: str, leaky: list[bool]) -> None:
    """Draw a score of each row with its interval. Leaky rows are hatched."""
    for at, (scores, leaks) in enumerate(zip(rows.values(), leaky, strict=True)):
        if scores[score] is None:
            continue
        look = {"color": ORANGE, "hatch": "//", "edgecolor": "white"} if leaks else {"color": BLUE}
        axes.barh(at, scores[score], 0.65, **look)
        low, high = (scores[score] if end is None else end for end in scores["intervals"][score])
        axes.hlines(at, low, high, color=INK, lw=2)
        axes.annotate(
            f"{scores[score]:.3f}", (high, at), (4, 0), textcoords="offset points", va="center"
        )
    axes.set_yticks(range(len(rows)), list(rows))
    axes.set(ylim=(len(rows) - 0.5, -0.5))
    axes.margins(x=0.15)


def profile_figure(matrix: pd.DataFrame, clusters: pd.DataFrame, origin: dict[str, Any]) -> bytes:
    booked = clusters["bookings"].to_numpy() / max(clusters["bookings"].sum(), 1)
    with_cluster = matrix.iloc[:-1, -1].abs().fillna(0).max()
    title = (
        f"The five most booked of {len(clusters)} clusters take {booked[:5].sum():.0%} of "
        f"bookings; no column's correlation with the cluster exceeds {with_cluster:.2f}"
    )
    with drawing(title, origin, 13, 7.4) as figure:
        heat = figure.add_axes((0.14, 0.25, 0.41, 0.65))
        image = heat.imshow(matrix.abs(), cmap="Blues", vmin=0, vmax=1, aspect="auto")
        for row, column in np.argwhere(matrix.to_numpy() < -0.1):
            heat.text(column, row, "\N{MINUS SIGN}", ha="center", va="center")
        names = [plain_name(name) for name in matrix]
        heat.set_xticks(range(len(names)), names, rotation=90, size=8)
        heat.set_yticks(range(len(names)), names, size=8)
        heat.set_title("Correlations, with labels as numbers; a minus marks r below -0.1")
        figure.colorbar(image, figure.add_axes((0.56, 0.25, 0.01, 0.65)), label="Size of r")
        bars = figure.add_axes((0.69, 0.25, 0.3, 0.65))
        bars.bar(np.arange(1, len(booked) + 1), 100 * booked, 1, color=BLUE)
        bars.axhline(100 / len(booked), ls=":", color=INK, label="an even share")
        bars.legend()
        first = ", ".join(str(label)[:8] for label in clusters["cluster"].head(5))
        bars.set(title=f"Most booked: {first}", xlabel="Cluster, by rank", ylabel="% of bookings")
        return png(figure)


def scores_figure(scores: dict[str, Any], model: dict[str, Any]) -> bytes:
    usual = scores["baselines"]["destination"]["map_at_5"]
    title = (
        f"Model {scores['model']} reaches MAP@5 {scores['test']['map_at_5']:.3f} on later "
        f"bookings; popular at the destination, {usual:.3f}"
    )
    inputs, rows = list(model["importance"].items())[:MOST_INPUTS], compared(scores)
    with drawing(title, scores["about"], 11, 4) as figure:
        axes = figure.add_axes((0.19, 0.18, 0.31 if inputs else 0.75, 0.65))
        _bars(axes, rows, "map_at_5", [*[scores["leaky"]] * 3, False, False, True])
        axes.set(title="Hatched bars use the leak", xlabel="MAP@5 (95% interval)")
        if inputs:
            axes = figure.add_axes((0.74, 0.18, 0.24, 0.65))
            names, shares = zip(*reversed(inputs), strict=True)
            axes.barh(range(len(names)), 100 * np.array(shares), 0.65, color=GREY)
            axes.set_yticks(range(len(names)), map(plain_name, names))
            axes.set(title="What the trees split on", xlabel="% of the gain in training")
        return png(figure)


def ablation_figure(ablation: dict[str, Any]) -> bytes:
    forests, published = ablation["forests"], ablation["published_accuracy"]
    title = (
        f"The forest is right {forests[0]['accuracy']:.1%} of the time on later trips, and up to "
        f"{max(row['accuracy'] for row in forests):.1%} under flawed protocols"
    )
    with drawing(title, ablation["about"], 11, 5.4) as figure:
        top = figure.add_axes((0.34, 0.43, 0.63, 0.44))
        bottom = figure.add_axes((0.34, 0.13, 0.63, 0.15))
        for axes, rows, score in (
            (top, forests, "accuracy"),
            (bottom, ablation["boundaries"], "map_at_5"),
        ):
            _bars(axes, {row["variant"]: row for row in rows}, score, [r["leaky"] for r in rows])
        top.axvline(published, ls=":", color=INK, label=f"published for the full log: {published}")
        top.legend(loc="upper right", frameon=True, framealpha=1, edgecolor="white")
        top.set(title="Forest, by protocol; hatched bars are flawed", xlim=(0, 1.05))
        top.set(xlabel="Accuracy (95% interval)")
        bottom.set(title=f"Model {ablation['model']}, by boundary", xlabel="MAP@5 (95% interval)")
        return png(figure)
