"""What one MLflow run holds, as plain values. Building it needs neither MLflow nor pandas."""

import os
import subprocess
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

from innsight.entry import workspace
from innsight.entry.composing import as_word, flattened
from innsight.entry.config import Config, fingerprint
from innsight.entry.results import Results
from innsight.entry.summary import note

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
    "metrics/threshold_curve.csv",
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
    # Where the files are still in memory, if anywhere: a concurrent run may replace them on disk.
    results: Results | None = field(default=None, compare=False, repr=False)


def parameters(config: Config) -> dict[str, str]:
    """Return the settings under the keys that set them on the command line."""
    return setting_words(config.dataset.name, config.values(*SETTINGS))


def setting_words(dataset: str, values: dict[str, Any]) -> dict[str, str]:
    words = {key.removesuffix(".name"): as_word(value) for key, value in flattened(values)}
    return {"dataset": dataset, **words}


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


def rows_tag(scores: dict[str, Any]) -> dict[str, str]:
    """Return the tag that runs share if they were scored on the same rows, and so compare."""
    return {"scored_rows": scores["scored_rows"]} if "scored_rows" in scores else {}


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


def scores_record(
    params: dict[str, str], scores: dict[str, Any], further: dict[str, float] | None = None
) -> Record:
    """Return the run, without files, of these settings and their metrics/scores.json."""
    about = scores["about"]
    numbers = {
        **scores["test"],
        **{f"validation_{name}": value for name, value in scores["validation"].items()},
        **dict(flattened({"rows": scores["rows"]})),
        **{
            f"baseline_{baseline}_{name}": found[name]
            for baseline, found in scores["baselines"].items()
            for name in ("roc_auc", "pr_auc", "log_loss", "brier")
        },
        "leaky": int(about["leaky"]),
        **(further or {}),
    }
    metrics = {name: float(number) for name, number in numbers.items() if number is not None}
    # The scores stand for the code: an edit that changes no number is the same result.
    result = [about, params, scores["features"], {k: round(n, 9) for k, n in metrics.items()}]
    choices = " ".join(params[key] for key in ("model", "split", "dedupe", "boundary"))
    name = f"{about['dataset']} {choices}" + (" (leaky)" if about["leaky"] else "")
    return Record(fingerprint(result), name, params, metrics, origin_tags(about) | rows_tag(scores))


def study_record(config: Config, results: Results, folder: Path) -> Record:
    """Return the run of a finished study whose files are under `folder`."""
    threshold = results["metrics/threshold.json"]
    decided = {
        "threshold": threshold["threshold"],
        "theory": threshold["theory"],
        **{f"cost_{rule}": cost for rule, cost in threshold["test"]["cost"].items()},
    }
    record = scores_record(parameters(config), results["metrics/scores.json"], decided)
    return replace(
        record,
        tags=record.tags | {"mlflow.note.content": note(results)},
        artifacts=tuple(folder.resolve() / name for name in ARTIFACTS if name in results),
        model=folder.resolve() / MODEL,
        results=results,
    )
