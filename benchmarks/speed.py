"""Time every command and the Python API, and a plain script that does the same study, in one run.

    python benchmarks/speed.py [--baseline plain_workflow.py] [--write] [PART ...]

The parts are `ratios` (Portugal, against the baseline), `small`, `real`, `wide`, `1.2m` and `12m`.
INNSIGHT_DATA names the folder of public tables. Run it on an idle machine with 14 GB free. It ends
with the targets that were missed, and then with status 1.
"""

import argparse
import os
import re
import shutil
import statistics
import sys
import tempfile
from itertools import islice
from pathlib import Path

import tables
from cost import Cost, measured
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
CALLS = CHECKOUT / "benchmarks" / "calls.py"
# How many times as fast as which plain script each must be.
TARGETS = {
    "`innsight run`": (3.5, "plain pipeline"),
    "`innsight sweep`, 24 cells": (3.5, "plain sweep"),
    "`dvc repro`, cold": (1 / 0.75, "plain sweep"),
    "`dvc repro`, nothing changed": (8, "plain pipeline"),
    "`dvc repro`, new costs": (1, "plain pipeline"),
    "`dvc exp run`, one model setting": (1.2, "plain pipeline"),
    "`dvc exp run quick/dvc.yaml`, likewise": (2, "plain pipeline"),
}
MOST_GROWTH, MOST_GIGABYTES, MOST_SILENCE = 12, 10, 6
# What `init` drafts for the ids of a simulated table. It leaves the names out.
IDS = {
    "\nroles:": "\nroles:\n  booking_id: booking_id\n  guest_id: guest_id",
    "\ncolumns:": "\ncolumns:\n  booking_id: {kind: id, timing: booking}",
}


def edit(path, changes):
    text = path.read_text()
    for old, new in changes.items():
        if old not in text:
            sys.exit(f"{path} no longer has {old!r}.")
        text = text.replace(old, new)
    path.write_text(text)


def workspace(folder, data="null", ids=False):
    """Return a new workspace whose dataset has Portugal's description."""
    measured(folder.parent, "innsight", "init", folder)
    choices = {"dataset: simulated": "dataset: portugal", "data: null": f"data: {data}"}
    edit(folder / "params.yaml", choices)
    edit(folder / "conf" / "dataset" / "portugal.yaml", IDS if ids else {})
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
        edit(folder / "params.yaml", {"walk: 300": "walk: 200"})
        take("`dvc repro`, new costs", "dvc", "repro", folder=folder)
        measured(folder, "git", "add", "--all")
        measured(folder, "git", "commit", "--message", "Study Portugal")
        for name, words in {  # values that no earlier run has cached
            "`dvc exp run`, one model setting": "-S +set.model.num_leaves=16",
            "`dvc exp run quick/dvc.yaml`, likewise": "quick/dvc.yaml -S set.model.num_leaves=17",
        }.items():
            take(name, "dvc", "exp", "run", *words.split(), folder=folder)
    median = {name: statistics.median(c.seconds for c in runs) for name, runs in costs.items()}
    rows, missed = [], []
    for name, runs in costs.items():
        least, plain = TARGETS.get(name, (1, name))
        ratio, peak = median[plain] / median[name], max(cost.gigabytes for cost in runs)
        said = (
            [f"{ratio:.2f} ({plain.split()[1]})", f"{least:.3g}"] if name in TARGETS else [""] * 2
        )
        rows.append([name, f"{median[name]:.1f}", f"{peak:.1f}", *said])
        missed += [f"{name} is {said[0]} times as fast, not {said[1]}"] * (ratio < least)
    return markdown(["Portugal", "Seconds", "GB", "Times as fast", "Target"], rows), missed


def jobs(scratch, table, log, places):
    """Return each command and call, in an order in which they can run."""
    new, drafting = scratch / "new.csv", ["--target", "is_canceled", "--from"]
    query = [f"sqlite:///{scratch / 'table.db'}", "--query", "SELECT * FROM bookings"]
    search = ["--user", 12, "--search", "srch_destination_id=8250"]
    commands = {
        "`update`": ["update", table, "--promote", "--force"],
        "`run`": ["run"],
        "`sweep`, two cells": ["sweep", "model=logistic,lightgbm"],
        **{f"`{name}`": [name] for name in ("audit", "explore", "ablate", "importance")},
        "`helps`": ["helps", "lead_time"],
        **{f"`{name}`": [name] for name in ("backtest", "report")},
        f"`predict`, {NEW_ROWS} rows": ["predict", new],
        "`predict`, all rows": ["predict", table, "--out", "scored.csv"],
        "`review`": ["review", "scored.csv", table],
        "`overbook`": ["overbook", table, "--as-of", "2017-06-01"],
        "`compare`": ["compare", "."],
        **{f"`{name}`": [name] for name in ("publish", "register")},
        "`init`, file": ["init", scratch / "from-file", *drafting, table],
        "`init`, database": ["init", scratch / "from-database", *drafting, *query],
        "`reproduce`": ["reproduce"],
        "`recommend`": ["recommend", f"data={log}", f"destinations={places}", "cutoff=2014-10-01"],
        "`recommend`, one search": ["recommend", "--model", ".", *search],
    }
    return {
        "`dvc repro`": ["dvc", "repro"],
        **{name: ["innsight", *words] for name, words in commands.items()},
        "`Study.run()`": [sys.executable, CALLS, "run", table],
        f"`Study.predict()`, {NEW_ROWS} rows": [sys.executable, CALLS, "predict", new],
        "loaded `.recommend()`": [sys.executable, CALLS, "recommend"],
    }


def commands(scratch, size, skipped):
    """Return the cost on inputs of this size of each job that has no `skipped` word in its name."""
    scratch.mkdir()
    skipped = {*skipped, *["reproduce"] * (size != "real"), *["recommend"] * (size == "wide")}
    table, (log, places) = PORTUGAL, EXPEDIA
    if SIZES[size]:
        table, log, places = (scratch / f"{n}.csv" for n in ("table", "train", "destinations"))
        tables.apart(tables.bookings, SIZES[size], table, size == "wide")
        if "recommend" not in skipped:
            tables.apart(tables.searches, SIZES[size], scratch)
    with table.open("rb") as lines:
        (scratch / "new.csv").write_bytes(b"".join(islice(lines, 1 + NEW_ROWS)))
    if skipped.isdisjoint({"init", "database"}):
        tables.database(table, scratch / "table.db")
    if updating := skipped.isdisjoint({"repro", "update"}):  # it needs a study of an older table
        tables.earlier(table, scratch / "earlier.csv")
    else:
        skipped.add("update")
    first = scratch / "earlier.csv" if updating else table
    folder, costs = workspace(scratch / "workspace", first, ids=table != PORTUGAL), {}
    for name, words in jobs(scratch, table, log, places).items():
        if skipped.isdisjoint(re.findall(r"\w+", name)):
            cost = measured(folder, *words)
            if CALLS in words:  # the API is silent by design
                cost = Cost(float((folder / "seconds.txt").read_text()), cost.gigabytes, 0)
            costs[name] = cost
            print(size, name, *(f"{n} {v:.2f}" for n, v in cost._asdict().items()), file=sys.stderr)
    shutil.rmtree(scratch)
    return costs


def scale(costs):
    """Return the table of commands by size, and the targets missed."""
    rows, missed, tenfold = [], [], {"1.2m", "12m"} <= set(costs)
    for name in dict.fromkeys(name for by_name in costs.values() for name in by_name):
        its = {size: by_name[name] for size, by_name in costs.items() if name in by_name}
        cells = {size: f"{c.seconds:.{1 if c.seconds > 0.2 else 3}f}" for size, c in its.items()}
        growth = its["12m"].seconds / its["1.2m"].seconds if tenfold and "12m" in its else 0
        peak, silence = (max(values) for values in list(zip(*its.values(), strict=True))[1:])
        ends = [f"{peak:.1f}", *[f"{growth:.1f}" if growth else ""] * tenfold]
        rows.append([name, *(cells.get(size, "") for size in costs), *ends])
        missed += [f"{name} grows {growth:.1f} times"] * (growth > MOST_GROWTH)
        missed += [f"{name} takes {peak:.1f} GB"] * (peak >= MOST_GIGABYTES)
        missed += [f"{name} is silent for {silence:.0f} s"] * (silence > MOST_SILENCE)
    return markdown(["Seconds", *costs, "Most GB", *["12m / 1.2m"] * tenfold], rows), missed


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
