"""What one MLflow run holds, as plain values. Building it needs neither MLflow nor pandas."""

import os
import re
import subprocess
from dataclasses import dataclass, field, replace
from functools import cache

from innsight.base import workspace
from innsight.base.artifacts import Results
from innsight.base.results import Provenance, number
from innsight.base.sections import Table, table_text
from innsight.base.settings import as_word
from innsight.base.verdict import Verdict

KEY_TAG, NOTE_TAG, SOURCE_TAG = "innsight.key", "mlflow.note.content", "mlflow.source.name"
AUDITED_TAGS = ("leaky", "leaks", "doubts")  # which an audit may change after the run is logged
NOTE_LETTERS = 7500  # MLflow keeps 8,000 of a tag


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
    rows: int | None = None  # of the table behind it
    columns: dict[str, str] = field(default_factory=dict)  # the described ones, with their kinds
    seconds: float | None = None  # that its stages took, if they ran here
    place: int | None = None  # among its parent's runs, from 1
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


def _literal(text: str) -> str:
    return re.sub(r"[][\\*|`]", r"\\\g<0>", " ".join(text.split())).replace("<", "&lt;")


def _markdown(part: str | Table | Verdict) -> str:
    if isinstance(part, Verdict):
        return "\n\n".join(
            f"**{question} {_literal(answer.short)}** {_markdown(' '.join(answer.reasons))}"
            for question, answer in part
        )
    if isinstance(part, str):
        # A word or command in backticks stays code, unless it could be anything more.
        return re.sub(r"\\`([\w .:=-]+)\\`", r"`\1`", _literal(part))
    # As indented code, since MLflow leaves no space between the columns of a table.
    lines = table_text(replace(part, caption="")).splitlines()[1:]
    return "\n    ".join([f"**{_literal(part.caption)}**\n", *(line.strip() for line in lines)])


def note(*parts: str | Table | Verdict | None) -> dict[str, str]:
    """Return the tag that describes a run, which MLflow shows as Markdown. Text stays text."""
    text = "\n\n".join(_markdown(part) for part in parts if part)
    if len(text) > NOTE_LETTERS:
        text = text[:NOTE_LETTERS].rsplit("\n", 1)[0] + "\n\nThe rest is among the artifacts."
    return {NOTE_TAG: text} if text else {}


def provenance_tags(provenance: Provenance, scored_rows: str | None = None) -> dict[str, str]:
    """Return the tags that say where a result came from, and whether it is leaky.

    Runs with equal `scored_rows` were scored on the same rows, and so compare.
    """
    doubts = provenance.doubts
    without = doubts and number(doubts.roc_auc_without, ".3f")
    tags = {
        "dataset": provenance.dataset,
        "dataset_digest": provenance.digest,
        "simulated": as_word(provenance.simulated),
        "leaky": as_word(provenance.leaky) if "leaky" in provenance.model_fields_set else None,
        "leaks": provenance.wording.phrase("; ".join(provenance.leaks)),
        "event": provenance.event,
        "doubts": doubts and "; ".join(doubts.columns),
        "roc_auc_without_doubts": None if without == "n/a" else without,
        "trained_on": " to ".join(provenance.trained_on or ()),
        "scored_rows": scored_rows,
        "git_commit": git_commit(),
        "mlflow.source.git.commit": git_commit(),
        SOURCE_TAG: "innsight",
        "dvc_experiment": os.environ.get("DVC_EXP_NAME"),
    }
    return {name: value for name, value in tags.items() if value}
