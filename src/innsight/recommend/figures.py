"""The recommender's figures: the training trips, the scores and the ablation."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from innsight.base.figures import BLUE, GREY, INK, bars, drawing, shortened
from innsight.base.results import Line, Provenance
from innsight.recommend.results import Fit, RecommenderAblation, RecommenderScores

MOST_INPUTS = 10
MAP = "MAP@5: 1 if the booked cluster always comes first (95% interval)"


def plain_name(name: str) -> str:
    return shortened(name.removeprefix("@"), 32)


def profile_figure(matrix: pd.DataFrame, clusters: pd.DataFrame, provenance: Provenance) -> Figure:
    booked = clusters["bookings"].to_numpy() / max(clusters["bookings"].sum(), 1)
    with_cluster = matrix.iloc[:-1, -1].abs().fillna(0).max()
    title = (
        f"The five most booked of {len(clusters)} clusters take {booked[:5].sum():.0%} of "
        f"bookings; no column's correlation with the cluster exceeds {with_cluster:.2f}"
    )
    with drawing(title, provenance, 13, 7.4) as figure:
        heat = figure.add_axes((0.14, 0.25, 0.41, 0.65))
        image = heat.imshow(matrix.abs(), cmap="Blues", vmin=0, vmax=1, aspect="auto")
        for row, column in np.argwhere(matrix.to_numpy() < -0.1):
            colour = "white" if matrix.iat[row, column] < -0.5 else INK
            heat.text(column, row, "\N{MINUS SIGN}", ha="center", va="center", color=colour)
        names = [plain_name(name) for name in matrix]
        heat.set_xticks(range(len(names)), names, rotation=90, size=8)
        heat.set_yticks(range(len(names)), names, size=8)
        heat.set_title("Correlations, with labels as numbers; a minus marks r below -0.1")
        figure.colorbar(image, figure.add_axes((0.56, 0.25, 0.01, 0.65)), label="Size of r")
        ranks = figure.add_axes((0.69, 0.25, 0.3, 0.65))
        ranks.stairs(
            100 * booked, np.arange(len(booked) + 1) + 0.5, fill=True, color=BLUE, alpha=0.75
        )
        ranks.axhline(100 / len(booked), ls=":", color=INK, label="an even share")
        ranks.legend()
        first = ", ".join(str(label)[:8] for label in clusters["cluster"].head(5))
        ranks.set(title=f"Most booked: {first}", xlabel="Cluster, by rank", ylabel="% of bookings")
        return figure


def scores_figure(scores: RecommenderScores, fit: Fit) -> Figure:
    usual = scores.baselines["destination"].map_at_5
    title = (
        f"Model {scores.model} reaches MAP@5 {scores.test.map_at_5:.3f} on later "
        f"bookings; popular at the destination, {usual:.3f}"
    )
    inputs, rows = list(fit.importance.items())[:MOST_INPUTS], scores.compared()
    with drawing(title, scores.provenance, 11, 4) as figure:
        axes = figure.add_axes((0.19, 0.18, 0.23 if inputs else 0.62, 0.65))
        lines = [Line(name, each.interval("map_at_5")) for name, each in rows.items()]
        bars(axes, lines, leaky=[*[scores.leaky] * 3, False, False, True])
        axes.set(title="Hatched bars use the leak", xlabel=MAP, xlim=(0, None))
        if inputs:
            axes = figure.add_axes((0.8, 0.18, 0.18, 0.65))
            names, shares = zip(*reversed(inputs), strict=True)
            axes.barh(range(len(names)), 100 * np.array(shares), 0.65, color=GREY)
            axes.set_yticks(range(len(names)), map(plain_name, names))
            axes.set(title="What the trees split on", xlabel="% of the gain in training")
        return figure


def ablation_figure(ablation: RecommenderAblation) -> Figure:
    forests, published = ablation.forests, ablation.published_accuracy
    title = (
        f"The forest is right {forests[0].accuracy:.1%} of the time on later trips, and up to "
        f"{max(row.accuracy for row in forests):.1%} under flawed protocols"
    )
    with drawing(title, ablation.provenance, 11, 5.4) as figure:
        top = figure.add_axes((0.34, 0.43, 0.48, 0.44))
        bottom = figure.add_axes((0.34, 0.13, 0.48, 0.15))
        for axes, rows, score in (
            (top, forests, "accuracy"),
            (bottom, ablation.boundaries, "map_at_5"),
        ):
            lines = [Line(row.variant, row.interval(score)) for row in rows]
            bars(axes, lines, leaky=[row.leaky for row in rows], letters=56)
        top.axvline(published, ls=":", color=INK)
        top.text(published + 0.01, 0, f"published for the\nfull log: {published}", va="center")
        top.set(title="Forest, by protocol; hatched bars are flawed", xlim=(0, 1.05))
        top.set(xlabel="Accuracy (95% interval)")
        bottom.set(title=f"Model {ablation.model}, by boundary", xlabel=MAP, xlim=(0, None))
        return figure
