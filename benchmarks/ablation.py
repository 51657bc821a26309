"""Whether the ablation finds a planted leak's worth, and how often noise is taken for a gain.

python benchmarks/ablation.py [--tables N] [--rows N] [KEY=VALUE ...]
"""

import argparse

import numpy as np
import pandas as pd
from scipy.special import logit
from tqdm import tqdm

from innsight import Study
from innsight.base.settings import pairs
from innsight.study.scores import Ranking
from innsight.study.stages import BOOKINGS
from innsight.table import schema
from innsight.table.description import Column
from innsight.table.simulate import simulate
from innsight.table.source import load_description

SHIFT = 0.8  # of the planted column's mean among the cancelled, in standard deviations
ADDED = {"leak": "number", "normal": "number", "count": "number", "letter": "category"}


def trial(overrides: dict[str, str], rows: int, seed: int) -> list[dict[str, object]]:
    """Return each added column's measured change in AUC, beside its true worth."""
    simulation, rng = simulate(rows, seed), np.random.default_rng([seed, 1])
    y, party = simulation.table["is_canceled"].to_numpy(), simulation.party
    table = simulation.table.assign(
        leak=rng.normal(size=rows)[party] + SHIFT * y,
        normal=rng.normal(size=rows)[party],
        count=rng.poisson(0.8, rows)[party],
        letter=rng.choice(list("abcdef"), rows)[party],
    )
    # The simulator's own late columns count as the outcome's, so that they are not tried.
    simulated = load_description("simulated")
    columns = {
        name: column.model_copy(update={} if column.timing == "booking" else {"timing": "outcome"})
        for name, column in simulated.columns.items()
    }
    columns |= {name: Column(kind=kind, timing="lifetime") for name, kind in ADDED.items()}
    description = simulated.model_copy(update={"columns": columns, "simulate": None})
    study = Study(**overrides, dataset=description, data=table)
    cells, bookings = study.ablate().cells, study.result(BOOKINGS)

    # What the leak adds to a model that knows each party's true probability.
    test = (bookings[schema.ARRIVAL].dt.date >= description.test_from) & ~table.duplicated()
    odds = logit(simulation.probability)
    before, after = (
        Ranking(y[test], s[test]).roc_auc() for s in (odds, odds + SHIFT * table["leak"])
    )
    return [
        {"column": cell.subject, "truth": (after - before) * (cell.subject == "leak")}
        | dict(cell.change.roc_auc)
        for cell in cells
        if cell.kind == "put back"
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("settings", nargs="*")
    parser.add_argument("--tables", type=int, default=60)
    parser.add_argument("--rows", type=int, default=10_000)
    args = parser.parse_args()
    overrides, seeds = pairs(args.settings), tqdm(range(args.tables))
    trials = [row for seed in seeds for row in trial(overrides, args.rows, seed)]
    changes = pd.DataFrame(trials).eval("covered = low <= truth <= high\nabove_zero = low > 0")
    shown = ["truth", "value", "covered", "above_zero"]
    print(changes.groupby("column")[shown].mean().round(4))
    noise = changes.loc[changes["column"] != "leak", "covered"]
    print(f"The 95% interval of a noise column covered zero {noise.sum()} times of {len(noise)}.")


if __name__ == "__main__":
    main()
