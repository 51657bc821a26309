"""What a result was made from, so that one left by an earlier study is told from a current one."""

import hashlib
from collections.abc import Iterable
from typing import Any

from innsight.entry.config import Config, fingerprint
from innsight.entry.results import Results

# The study's own results. Where another disagrees with these, it is the stale one.
STUDY = tuple(
    f"metrics/{name}.json"
    for name in ("scores", "model", "ingest", "twins", "boundary", "split", "threshold")
)
# What may differ between two results, in words, the plainest cause first.
CAUSES = {
    "digest": "another table",
    "dataset": "another description of the table",
    "description": "another description of the table",
    "boundary": "another boundary",
    "columns": "another boundary",
    "dedupe": "another dedupe",
    "split": "another split",
    "trained_on": "another training period",
    "model": "another model",
    "predictions": "another fit of the model",
    "costs": "other costs",
}
RENAMED = {"dataset": "description", "boundary": "columns"}  # `about` has their names


def made_from(config: Config, *keys: str, predictions: Any = None) -> dict[str, str]:
    """Return a hash of each of these settings, and of the predictions' probabilities."""
    hashes = {RENAMED.get(key, key): fingerprint(config.values(key)) for key in keys}
    if predictions is not None:
        hashes["predictions"] = hashlib.sha256(predictions["p"].to_numpy().tobytes()).hexdigest()
    return hashes


def _facts(result: dict[str, Any]) -> dict[str, Any]:
    facts = dict(result["about"])
    if "made_from" in result:
        facts.pop("trained_on", None)  # importance fits on fewer of the same study's rows
        facts |= result["made_from"]
    return facts | ({"model": result["model"]} if "model" in result else {})


def stale(results: Results, names: Iterable[str]) -> dict[str, str]:
    """Return those of `names` that come from another study than the rest, each with the cause."""
    present = [name for name in names if name.endswith(".json") and name in results]
    said: dict[str, Any] = {}
    found = {}
    for name in sorted(present, key=lambda name: name not in STUDY):
        facts = _facts(results[name])
        if differing := [k for k in CAUSES if k in facts and said.get(k, facts[k]) != facts[k]]:
            found[name] = CAUSES[differing[0]]
        else:
            said |= facts
    return found
