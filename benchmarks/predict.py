"""Time `innsight predict` on one row, 100,000 and a million, from the file to the sheet.

python benchmarks/predict.py [KEY=VALUE ...]    settings of the study, such as model=logistic
"""

import os
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

SIZES = (1, 100_000, 1_000_000)


def write_files(folder: Path) -> None:
    from innsight.table.simulate import simulate

    table = simulate(max(SIZES), seed=1).table.drop(columns="is_canceled")
    for rows in SIZES:
        table[:rows].to_csv(folder / f"{rows}.csv", index=False)


def timed(folder: Path, *words: str) -> tuple[float, float, float]:
    """Return a command's wall seconds, CPU seconds and peak gigabytes."""
    start, command = time.perf_counter(), [sys.executable, "-m", "innsight", *words]
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"innsight {' '.join(words)} failed.")
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1e6


def main() -> None:
    with TemporaryDirectory() as name:
        with ProcessPoolExecutor(1) as pool:  # a child's peak memory starts at its parent's
            pool.submit(write_files, Path(name)).result()
        timed(Path(name), "run", *sys.argv[1:])
        found = {rows: timed(Path(name), "predict", f"{rows}.csv") for rows in SIZES}
    for rows, (wall, cpu, memory) in found.items():
        print(f"{rows:>9,} rows: {wall:5.1f} s, {cpu:5.1f} CPU-s, {memory:.2f} GB")
    growth = found[SIZES[2]][0] / found[SIZES[1]][0]
    print(f"Ten times the rows take {growth:.1f} times as long; the limit is 10.")
    sys.exit(growth >= 10)


if __name__ == "__main__":
    main()
