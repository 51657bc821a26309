"""The recommender's figures: the training trips, the scores and the ablation."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from innsight.base.figures import BLUE, GREY, INK, bars, drawing, name_rows, number_columns
from innsight.base.lettering import SMALL, fitted
from innsight.base.results import Line, Provenance
from innsight.recommend.results import Fit, RecommenderAblation, RecommenderScores

MOST_INPUTS = 10
MAP = "MAP@5: 1 if the booked cluster always comes first (95% interval)"


def profile_figure(matrix: pd.DataFrame, clusters: pd.DataFrame, provenance: Provenance) -> Figure:
    booked = clusters["bookings"].to_numpy() / max(clusters["bookings"].sum(), 1)
    with_cluster = matrix.iloc[:-1, -1].abs().fillna(0).max()
    title = (
        f"The five most booked of {len(clusters)} clusters take {booked[:5].sum():.0%} of "
        f"bookings; no column's correlation with the cluster exceeds {with_cluster:.2f}"
    )
    with drawing(title, provenance) as figure:
        heat = figure.panel(0.14 * len(matrix))
        heat.imshow(matrix.abs(), cmap="Blues", vmin=0, vmax=1, aspect="auto")
        for row, column in np.argwhere(matrix.to_numpy() < -0.1):
            colour = "white" if matrix.iat[row, column] < -0.5 else INK
            heat.text(column, row, "-", ha="center", va="center", color=colour)
        names = [fitted(name.removeprefix("@"), 1.4, SMALL) for name in matrix]
        name_rows(heat, [f"{name} ({number})" for number, name in enumerate(names, 1)])
        number_columns(heat, len(names))
        heat.set_title("Correlations, from 0 (white) to 1 (dark blue)")
        heat.set_xlabel("Columns by number. Labels count as numbers; a dash marks r below -0.1")
        ranks = figure.panel()
        ranks.stairs(
            100 * booked, np.arange(len(booked) + 1) + 0.5, fill=True, color=BLUE, alpha=0.75
        )
        ranks.axhline(100 / len(booked), ls=":", color=INK, label="an even share")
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
    with drawing(title, scores.provenance) as figure:
        lines = [Line(name, each.interval("map_at_5")) for name, each in rows.items()]
        axes = bars(figure, lines, leaky=[*[scores.leaky] * 3, False, False, True])
        axes.set(title="Hatched bars use the leak", xlabel=MAP, xlim=(0, None))
        if inputs:
            axes = figure.panel(0.2 * len(inputs) + 0.1)
            names, shares = zip(*inputs, strict=True)
            axes.barh(range(len(names)), 100 * np.array(shares), 0.65, color=GREY)
            name_rows(axes, [name.removeprefix("@") for name in names])
            axes.set(title="What the trees split on", xlabel="% of the gain in training")
        return figure


def ablation_figure(ablation: RecommenderAblation) -> Figure:
    forests, published = ablation.forests, ablation.published_accuracy
    title = (
        f"The forest is right {forests[0].accuracy:.1%} of the time on later trips, and up to "
        f"{max(row.accuracy for row in forests):.1%} under flawed protocols"
    )
    with drawing(title, ablation.provenance) as figure:
        top, bottom = (
            bars(
                figure,
                [Line(r.variant, r.interval(score)) for r in rows],
                0,
                [r.leaky for r in rows],
            )
            for rows, score in ((forests, "accuracy"), (ablation.boundaries, "map_at_5"))
        )
        at = np.arange(len(forests))
        label = f"published for the full log: {published}"
        top.plot(0 * at + published, at, "|", color=INK, ms=9, label=label)
        top.set(title="Forest, by protocol; hatched bars are flawed", xlim=(0, 1.05))
        top.set(xlabel="Accuracy (95% interval)")
        bottom.set(title=f"Model {ablation.model}, by boundary", xlabel=MAP, xlim=(0, None))
        return figure
