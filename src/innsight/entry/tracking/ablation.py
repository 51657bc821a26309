"""An ablation as MLflow runs. Building them needs neither MLflow nor pandas."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from innsight.entry.config import Config, fingerprint
from innsight.entry.intervals import flat
from innsight.entry.results import Results
from innsight.entry.tracking.record import Record, origin_tags, parameters, scores_record
from innsight.entry.waterfall import ABLATION, cells_of, verdict

FILES = (ABLATION, "metrics/ablation.csv", "metrics/ablation.png")


def _child(config: Config, cell: dict[str, Any], name: str) -> Record:
    studied = Config.model_validate(dict(config) | cell["settings"])
    # No cost is priced here, so new costs make no new runs.
    params = {key: word for key, word in parameters(studied).items() if not key.startswith("costs")}
    ends = flat({"roc_auc": cell["test"]["roc_auc"]})
    if "change" in cell:
        ends |= flat({"roc_auc_change": cell["change"]["roc_auc"]})
    record = scores_record(params, cell["scores"], ends)
    against = {"against": cell["against"]} if "against" in cell else {}
    leaky = " (leaky)" * cell["scores"]["leaky"]
    return replace(record, name=name + leaky, tags=record.tags | against)


def ablation_records(config: Config, results: Results, folder: Path) -> tuple[Record, list[Record]]:
    """Return the parent run of the ablation whose files are under `folder`, and its children."""
    found = results[ABLATION]
    rungs = [cell["name"] for cell in cells_of(found, "rung")]
    numbered = {name: f"{number} {name}" for number, name in enumerate(rungs, 1)}
    children = [_child(config, c, numbered.get(c["name"], c["name"])) for c in found["cells"]]
    key = fingerprint(["ablation", *(child.key for child in children)])
    parent = Record(
        key,
        f"ablation {found['about']['dataset']} {found['model']}",
        params={
            "dataset": config.dataset.name,
            "model": found["model"],
            "ablation.resamples": str(found["resamples"]),
        },
        tags=origin_tags(found["about"])
        | {"kind": "ablation", "mlflow.note.content": verdict(found)},
        artifacts=tuple(folder.resolve() / name for name in FILES),
        results=results,
    )
    return parent, [replace(child, key=fingerprint([key, child.key])) for child in children]
