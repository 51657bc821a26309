"""What one MLflow run holds, as plain values. Building it needs neither MLflow nor pandas."""

import os
import subprocess
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from innsight.entry import workspace
from innsight.entry.composing import as_word, flattened
from innsight.entry.config import Config, fingerprint
from innsight.entry.results import Results

KEY_TAG = "innsight.key"
MODEL = "data/model.skops"
SETTINGS = ("dedupe", "boundary", "split", "features", "model", "training", "costs", "seed")
ARTIFACTS = (
    "metrics/scores.json",
    "metrics/threshold.json",
    "metrics/model.json",
    "metrics/withheld.csv",
    "metrics/deciles.csv",
    "metrics/scores.png",
    "metrics/threshold.png",
    "data/predictions.parquet",
)


@dataclass(frozen=True)
class Record:
    key: str  # equal keys mean the same result, which is published once
    name: str
    params: dict[str, str] = field(default_factory=dict)
    metrics: dict[str, float] = field(default_factory=dict)
    tags: dict[str, str] = field(default_factory=dict)
    artifacts: tuple[Path, ...] = ()
    model: Path | None = None
    experiment: str = "innsight"


def parameters(config: Config) -> dict[str, str]:
    """Return the settings under the keys that set them on the command line."""
    settings = flattened(config.values(*SETTINGS))
    words = {key.removesuffix(".name"): as_word(value) for key, value in settings}
    return {"dataset": config.dataset.name, **words}


def origin_tags(about: dict[str, Any]) -> dict[str, str]:
    """Return the tags that say where a result came from, and whether it is leaky."""
    tags = {
        "dataset": about["dataset"],
        "dataset_digest": about["digest"],
        "simulated": as_word(about["simulated"]),
        "leaky": as_word(about["leaky"]) if "leaky" in about else None,
        "leaks": "; ".join(about.get("leaks", ())),
        "trained_on": " to ".join(about.get("trained_on") or ()),
        "git_commit": git_commit(),
        "mlflow.source.git.commit": git_commit(),
        "mlflow.source.name": "innsight",
        "dvc_experiment": os.environ.get("DVC_EXP_NAME"),
    }
    return {name: value for name, value in tags.items() if value}


@cache
def git_commit() -> str | None:
    """Return the commit that the work is based on, if there is one."""
    if baseline := os.environ.get("DVC_EXP_BASELINE_REV"):
        return baseline
    try:
        asked = ["git", "rev-parse", "--verify", "--quiet", "HEAD"]
        answer = subprocess.run(asked, cwd=workspace.root(), capture_output=True, text=True)
    except FileNotFoundError:
        return None
    return answer.stdout.strip() or None


def study_record(config: Config, results: Results, folder: Path) -> Record:
    """Return the run of a finished study whose files are under `folder`."""
    scores, threshold = results["metrics/scores.json"], results["metrics/threshold.json"]
    about, params = scores["about"], parameters(config)
    numbers = {
        **scores["test"],
        **dict(flattened({key: scores[key] for key in ("rows", "baselines")})),
        **{f"validation_{name}": value for name, value in scores["validation"].items()},
        **{f"cost.{rule}": value for rule, value in threshold["test"]["cost"].items()},
        "threshold": threshold["threshold"],
        "theory": threshold["theory"],
        "leaky": int(about["leaky"]),
    }
    metrics = {name: float(n) for name, n in numbers.items() if isinstance(n, int | float)}
    choices = " ".join(params[key] for key in ("model", "split", "dedupe", "boundary"))
    return Record(
        # The scores stand for the code: an edit that changes no number is the same result.
        key=fingerprint(
            [about, params, scores["features"], {k: round(n, 9) for k, n in metrics.items()}]
        ),
        name=f"{about['dataset']} {choices}" + (" (leaky)" if about["leaky"] else ""),
        params=params,
        metrics=metrics,
        tags=origin_tags(about),
        artifacts=tuple(folder.resolve() / name for name in ARTIFACTS),
        model=folder.resolve() / MODEL,
    )
