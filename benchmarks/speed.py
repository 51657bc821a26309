"""Time every command beside a plain script that does the same study, in one run.

    python benchmarks/speed.py [--baseline plain_workflow.py] [PART ...]

The parts are `ratios` (Portugal, against the baseline), `small`, `real`, `wide`, `1.2m` and `12m`.
INNSIGHT_DATA names the folder of public tables. Run it on an idle machine. Memory is the peak, over
the whole process tree, of the proportional set size, so that forked workers share their pages.
"""

import argparse
import os
import shutil
import statistics
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil

from innsight.table.simulate import simulate

CHECKOUT = Path(__file__).resolve().parents[1]
DATA = Path(os.environ.get("INNSIGHT_DATA", CHECKOUT / "data" / "raw")).resolve()
PORTUGAL = DATA / "portugal" / "hotel_bookings.csv"
GRID = [
    "model=logistic,forest,lightgbm",
    "split=random,chronological",
    "dedupe=keep,drop",
    "boundary=booking,check_in",
]
SIZES = {"small": 12_000, "real": None, "wide": 1_200_000, "1.2m": 1_200_000, "12m": 12_000_000}


def measured(folder, *words):
    """Return the command's wall seconds and peak gigabytes."""
    with tempfile.TemporaryFile() as log:
        start, peak = time.perf_counter(), 0
        process = psutil.Popen([str(word) for word in words], cwd=folder, stdout=log, stderr=log)
        while True:
            with suppress(psutil.TimeoutExpired):
                status = process.wait(0.5)
                break
            with suppress(psutil.Error):
                tree = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_full_info().pss for member in tree))
        seconds = time.perf_counter() - start
        if status:
            log.seek(0)
            sys.exit(f"{words} failed:\n{log.read().decode()[-3000:]}")
    return seconds, peak / 1e9


def workspace(folder, data=None):
    """Return a new workspace whose dataset has Portugal's description."""
    measured(folder.parent, "innsight", "init", folder)
    params = (folder / "params.yaml").read_text().replace("dataset: simulated", "dataset: portugal")
    (folder / "params.yaml").write_text(params.replace("data: null", f"data: {data or 'null'}"))
    return folder


def ratios(scratch, baseline, repeats):
    times = {}

    def take(name, *words, folder=None):
        folder = folder or Path(tempfile.mkdtemp(dir=scratch))
        times.setdefault(name, []).append(measured(folder, *words))

    for repeat in range(repeats):
        take("plain pipeline", sys.executable, baseline, "pipeline", PORTUGAL, ".")
        take("innsight run", "innsight", "run", "dataset=portugal")
        take("innsight audit", "innsight", "audit", "dataset=portugal")
        take("plain sweep", sys.executable, baseline, "sweep", PORTUGAL, ".")
        take("innsight sweep", "innsight", "sweep", "dataset=portugal", *GRID)
        folder = workspace(scratch / f"pipeline-{repeat}")
        take("dvc repro, cold", "dvc", "repro", folder=folder)
        take("dvc repro, nothing changed", "dvc", "repro", folder=folder)
        params = folder / "params.yaml"
        params.write_text(params.read_text().replace("walk: 300", "walk: 200"))
        take("dvc repro, new costs", "dvc", "repro", folder=folder)
    median = {name: statistics.median(s for s, _ in runs) for name, runs in times.items()}
    print("\n| Portugal | seconds | GB | times as fast |\n| --- | --- | --- | --- |")
    for name, runs in times.items():
        plain = "plain sweep" if "sweep" in name or "cold" in name else "plain pipeline"
        ratio = "" if name == plain else f"{median[plain] / median[name]:.1f} ({plain})"
        print(f"| {name} | {median[name]:.1f} | {max(gb for _, gb in runs):.2f} | {ratio} |")


def table_file(scratch, size):
    if SIZES[size] is None:
        return PORTUGAL
    table = simulate(SIZES[size], seed=7).table
    if size == "wide":  # 3,000 properties and 5,000 agents, a few large and most small
        rng = np.random.default_rng(7)
        table["hotel"] = np.char.add(
            "Hotel ", (rng.random(len(table)) ** 4 * 3000).astype("int").astype(str)
        )
        table["agent"] = (rng.random(len(table)) ** 3 * 5000).astype(int)
    table.to_csv(scratch / "table.csv", index=False)
    return scratch / "table.csv"


def commands(scratch, size, skipped):
    table = table_file(scratch, size)
    folder = workspace(scratch / size, table)
    jobs = [
        ["dvc", "repro"],
        ["innsight", "run"],
        ["innsight", "sweep", "model=logistic,lightgbm"],
        *(["innsight", name] for name in ("audit", "explore", "ablate", "importance", "backtest")),
        ["innsight", "predict", table, "--output", "scored.csv"],
        ["innsight", "review", "scored.csv", table],
        ["innsight", "overbook", table, "--as-of", "2017-06-01"],
        ["innsight", "report"],
        ["innsight", "publish"],
        ["innsight", "init", scratch / "drafted", "--from", table, "--target", "is_canceled"],
    ]
    print(f"\n| {size} | seconds | GB |\n| --- | --- | --- |")
    for words in (job for job in jobs if job[1] not in skipped):
        seconds, gigabytes = measured(folder, *words)
        print(f"| {words[0]} {words[1]} | {seconds:.1f} | {gigabytes:.2f} |", flush=True)
    for made in (folder, scratch / "drafted"):
        shutil.rmtree(made, ignore_errors=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("parts", nargs="*", default=["ratios", *SIZES])
    parser.add_argument(
        "--baseline", type=Path, default=DATA.parent / "baselines" / "plain_workflow.py"
    )
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--skip", nargs="*", default=[], metavar="COMMAND", help="such as repro")
    args = parser.parse_args()
    os.environ["INNSIGHT_DATA"] = str(DATA)
    with tempfile.TemporaryDirectory() as name:
        for part in args.parts:
            if part in ("ratios", "real") and not PORTUGAL.exists():
                print(f"Skipping {part}: {PORTUGAL} is not there.")
            elif part != "ratios":
                commands(Path(name), part, args.skip)
            elif args.baseline.exists():
                ratios(Path(name), args.baseline.resolve(), args.repeats)
            else:
                print(f"Skipping the ratios: {args.baseline} is not there.")
