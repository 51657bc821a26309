"""Time every command, and a plain script that does the same study, in one run.

    python benchmarks/speed.py [--baseline plain_workflow.py] [--write] [PART ...]

The parts are `ratios` (Portugal, against the baseline), `small`, `real`, `wide`, `1.2m` and `12m`.
INNSIGHT_DATA names the folder of public tables. Run it on an idle machine with 14 GB free. It ends
with the targets that were missed, and then with status 1.
"""

import argparse
import os
import shutil
import statistics
import sys
import tempfile
from itertools import islice
from pathlib import Path

import tables
from cost import measured
from pages import CHECKOUT, markdown, rewrite

DATA = Path(os.environ.get("INNSIGHT_DATA", CHECKOUT / "data" / "raw")).resolve()
PORTUGAL = DATA / "portugal" / "hotel_bookings.csv"
EXPEDIA = (DATA / "expedia" / "train_sample.csv.gz", DATA / "expedia" / "destinations_pca5.csv.gz")
GRID = [
    "model=logistic,forest,lightgbm",
    "split=random,chronological",
    "dedupe=keep,drop",
    "boundary=booking,check_in",
]
SIZES = {"small": 12_000, "real": None, "wide": 1_200_000, "1.2m": 1_200_000, "12m": 12_000_000}
NEW_ROWS = 300
# How many times as fast as which plain script each must be.
TARGETS = {
    "`innsight run`": (2, "plain pipeline"),
    "`dvc repro`, nothing changed": (8, "plain pipeline"),
    "`dvc repro`, new costs": (1, "plain pipeline"),
    "`innsight sweep`, 24 cells": (3, "plain sweep"),
    "`dvc repro`, cold": (1, "plain sweep"),
}
MOST_GROWTH, MOST_GIGABYTES, MOST_SILENCE = 12, 12, 6


def workspace(folder, data=None):
    """Return a new workspace whose dataset has Portugal's description."""
    measured(folder.parent, "innsight", "init", folder)
    params = (folder / "params.yaml").read_text().replace("dataset: simulated", "dataset: portugal")
    (folder / "params.yaml").write_text(params.replace("data: null", f"data: {data or 'null'}"))
    return folder


def ratios(scratch, baseline, repeats):
    """Return the table of median times, and the targets missed."""
    costs = {}

    def take(name, *words, folder=None):
        folder = folder or Path(tempfile.mkdtemp(dir=scratch))
        costs.setdefault(name, []).append(cost := measured(folder, *words))
        print(f"{name}: {cost.seconds:.1f} s", file=sys.stderr)

    for repeat in range(repeats):
        take("plain pipeline", sys.executable, baseline, "pipeline", PORTUGAL, ".")
        take("`innsight run`", "innsight", "run", "dataset=portugal")
        take("plain sweep", sys.executable, baseline, "sweep", PORTUGAL, ".")
        take("`innsight sweep`, 24 cells", "innsight", "sweep", "dataset=portugal", *GRID)
        folder = workspace(scratch / f"pipeline-{repeat}")
        take("`dvc repro`, cold", "dvc", "repro", folder=folder)
        take("`dvc repro`, nothing changed", "dvc", "repro", folder=folder)
        params = folder / "params.yaml"
        params.write_text(params.read_text().replace("walk: 300", "walk: 200"))
        take("`dvc repro`, new costs", "dvc", "repro", folder=folder)
    median = {name: statistics.median(c.seconds for c in runs) for name, runs in costs.items()}
    rows, missed = [], []
    for name, runs in costs.items():
        least, plain = TARGETS.get(name, (1, name))
        ratio, peak = median[plain] / median[name], max(cost.gigabytes for cost in runs)
        said = f"{ratio:.1f} ({plain})" * (name in TARGETS)
        rows.append([name, f"{median[name]:.1f}", f"{peak:.2f}", said])
        missed += [f"{name} is {said} times as fast, not {least}"] * (ratio < least)
    return markdown(["Portugal", "Seconds", "GB", "Times as fast"], rows), missed


def jobs(scratch, size, skipped):
    """Write the inputs of this size, and return each command in an order in which they can run."""
    table, (log, places) = PORTUGAL, EXPEDIA
    if SIZES[size]:
        table, log, places = (scratch / f"{n}.csv" for n in ("table", "train", "destinations"))
        tables.apart(tables.bookings, SIZES[size], table, size == "wide")
    with table.open("rb") as lines:
        (scratch / "new.csv").write_bytes(b"".join(islice(lines, 1 + NEW_ROWS)))
    words_of = {
        "`dvc repro`": ["dvc", "repro"],
        "`run`": ["innsight", "run"],
        "`sweep`, two cells": ["innsight", "sweep", "model=logistic,lightgbm"],
        **{
            f"`{name}`": ["innsight", name]
            for name in ("audit", "explore", "ablate", "importance", "backtest", "report")
        },
        f"`predict`, {NEW_ROWS} rows": ["innsight", "predict", scratch / "new.csv"],
        "`predict`, all rows": ["innsight", "predict", table, "--out", "scored.csv"],
        "`review`": ["innsight", "review", "scored.csv", table],
        "`overbook`": ["innsight", "overbook", table, "--as-of", "2017-06-01"],
        "`compare`": ["innsight", "compare", "."],
        "`publish`": ["innsight", "publish"],
        "`register`": ["innsight", "register"],
        "`init --from`": ["innsight", "init", "new", "--from", table, "--target", "is_canceled"],
    }
    if size == "real":
        words_of["`reproduce`"] = ["innsight", "reproduce"]
    elif size != "wide" and "recommend" not in skipped:
        tables.apart(tables.searches, SIZES[size], scratch)
    if size != "wide":
        paths = (f"data={log}", f"destinations={places}")
        words_of["`recommend`"] = ["innsight", "recommend", *paths, "cutoff=2014-10-01"]
    return table, words_of


def commands(scratch, size, skipped):
    """Return each command's cost on inputs of this size."""
    scratch.mkdir()
    table, words_of = jobs(scratch, size, skipped)
    folder, costs = workspace(scratch / "workspace", table), {}
    for name, words in words_of.items():
        if words[1] not in skipped:
            costs[name] = cost = measured(folder, *words)
            print(size, name, *(f"{n} {v:.1f}" for n, v in cost._asdict().items()), file=sys.stderr)
    shutil.rmtree(scratch)
    return costs


def scale(costs):
    """Return the table of commands by size, and the targets missed."""
    rows, missed = [], []
    for name in dict.fromkeys(name for by_name in costs.values() for name in by_name):
        its = {size: by_name[name] for size, by_name in costs.items() if name in by_name}
        cells = {size: f"{cost.seconds:.1f} ({cost.gigabytes:.1f})" for size, cost in its.items()}
        growth = its["12m"].seconds / its["1.2m"].seconds if {"1.2m", "12m"} <= set(its) else 0
        peak, silence = (max(values) for values in list(zip(*its.values(), strict=True))[1:])
        ends = [f"{growth:.1f}" if growth else "", f"{silence:.0f}"]
        rows.append([name, *(cells.get(size, "") for size in costs), *ends])
        missed += [f"{name} grows {growth:.1f} times"] * (growth > MOST_GROWTH)
        missed += [f"{name} takes {peak:.1f} GB"] * (peak > MOST_GIGABYTES)
        missed += [f"{name} is silent for {silence:.0f} s"] * (silence > MOST_SILENCE)
    return markdown(["Seconds (GB)", *costs, "12m / 1.2m", "Longest silence"], rows), missed


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("parts", nargs="*", default=["ratios", *SIZES])
    parser.add_argument(
        "--baseline", type=Path, default=DATA.parent / "baselines" / "plain_workflow.py"
    )
    parser.add_argument("--repeats", type=int, default=3, help="of the ratios")
    parser.add_argument("--skip", nargs="*", default=[], metavar="COMMAND", help="such as repro")
    parser.add_argument("--write", action="store_true", help="put the tables in docs/results.md")
    args = parser.parse_args()
    os.environ["INNSIGHT_DATA"] = str(DATA)
    needs = {"ratios": (PORTUGAL, args.baseline), "real": (PORTUGAL, *EXPEDIA)}
    blocks, costs = {}, {}
    with tempfile.TemporaryDirectory() as name:
        for part in args.parts:
            if lacking := [path for path in needs.get(part, ()) if not path.exists()]:
                print(f"Skipping {part}: {lacking[0]} is not there.", file=sys.stderr)
            elif part == "ratios":
                blocks["ratios"] = ratios(Path(name), args.baseline.resolve(), args.repeats)
            else:
                costs[part] = commands(Path(name) / part, part, args.skip)
                blocks["scale"] = scale(costs)
    print(*(table for table, _ in blocks.values()), sep="\n\n")
    if args.write and blocks:
        rewrite({name: table for name, (table, _) in blocks.items()})
    sys.exit("\n".join(f"Missed: {line}" for _, missed in blocks.values() for line in missed) or 0)
