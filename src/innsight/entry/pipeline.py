"""The steps, the settings that each depends on, and running them in one process."""

import sys
from collections.abc import Callable, Iterable
from importlib import import_module

from innsight.entry.config import Config, Settings
from innsight.entry.progress import working
from innsight.entry.results import Results

TABLE = ("dataset", "digest")
# A step sees these keys of the settings and no others, so DVC can rerun it when just they change.
NEEDS: dict[str, tuple[str, ...]] = {
    "ingest": (*TABLE, "data"),
    "dedupe": (*TABLE, "dedupe"),
    "boundary": (*TABLE, "boundary"),
    "split": (*TABLE, "split", "dedupe", "seed"),
    "gate": TABLE,
    "train": (*TABLE, "split", "features", "model", "training", "seed"),
    "evaluate": (),
    "threshold": ("costs",),
    "refit": ("split", "training"),
    "blind": (*TABLE, "boundary", "split", "features", "model", "training", "seed"),
    "groups": ("dataset", "costs"),
    "audit": (*TABLE, "data", "split", "dedupe", "seed"),
    "ablate": (*TABLE, "boundary", "split", "features", "model", "training", "seed", "ablation"),
    "forecast": (*TABLE, "boundary", "split", "books", "seed"),
    "backtest": ("costs", "walk_cap"),
    "report": (),
    "track": tuple(Config.model_fields),
}
PREPARE = ("ingest", "dedupe", "boundary", "split", "gate")
STUDY = (*PREPARE, "train", "evaluate", "threshold")


def step_module(step: str) -> str:
    return f"innsight.entry.steps.{step}"


def run_steps(
    steps: Iterable[str],
    config: Settings,
    results: Results,
    quiet: bool = False,
    module: Callable[[str], str] = step_module,
) -> None:
    """Run the steps in order, naming each on standard error. A slow one shows its time."""
    for step in steps:
        if not quiet:
            print(f"{step}...", file=sys.stderr, flush=True)
        with working(step):
            import_module(module(step)).run(config, results)
