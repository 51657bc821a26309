"""What one MLflow run holds, as plain values. Building it needs neither MLflow nor pandas."""

import os
import subprocess
from dataclasses import dataclass, field
from functools import cache

from innsight.base import workspace
from innsight.base.artifacts import Results
from innsight.base.results import Provenance, number
from innsight.base.settings import as_word

KEY_TAG = "innsight.key"


@dataclass(frozen=True)
class Record:
    key: str  # equal keys mean the same result, which is published once
    name: str
    params: dict[str, str] = field(default_factory=dict)
    metrics: dict[str, float] = field(default_factory=dict)
    tags: dict[str, str] = field(default_factory=dict)
    artifacts: tuple[os.PathLike[str], ...] = ()
    model: os.PathLike[str] | None = None
    experiment: str = "innsight"
    # What holds those artifacts. Without it, they are the paths of the journal's own copies.
    results: Results | None = field(default=None, compare=False, repr=False)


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


Family = tuple[Record, Record | None]  # a run and its parent


def provenance_tags(provenance: Provenance, scored_rows: str | None = None) -> dict[str, str]:
    """Return the tags that say where a result came from, and whether it is leaky.

    Runs with equal `scored_rows` were scored on the same rows, and so compare.
    """
    doubts = provenance.doubts
    tags = {
        "dataset": provenance.dataset,
        "dataset_digest": provenance.digest,
        "simulated": as_word(provenance.simulated),
        "leaky": as_word(provenance.leaky) if "leaky" in provenance.model_fields_set else None,
        "leaks": provenance.wording.phrase("; ".join(provenance.leaks)),
        "event": provenance.event,
        "doubts": doubts and "; ".join(doubts.columns),
        "roc_auc_without_doubts": doubts and number(doubts.roc_auc_without, ".3f"),
        "trained_on": " to ".join(provenance.trained_on or ()),
        "scored_rows": scored_rows,
        "git_commit": git_commit(),
        "mlflow.source.git.commit": git_commit(),
        "mlflow.source.name": "innsight",
        "dvc_experiment": os.environ.get("DVC_EXP_NAME"),
    }
    return {name: value for name, value in tags.items() if value}
