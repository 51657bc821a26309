"""How MLflow's pages list the runs. Left alone they show no score, and cut names short."""

import json

VIEW = "scores"
METRICS = ("roc_auc", "validation_roc_auc", "log_loss", "map_at_5", "validation_map_at_5", "leaky")
_NAME, _SCORES = "attributes.`Run Name`", [f"metrics.`{name}`" for name in METRICS]
_SHOWN = [*_SCORES, "tags.`scored_rows`"]
_STATE = {
    "selectedColumns": _SHOWN,
    "columnOrder": ["1", _NAME, "runDateAndNestInfo", *_SHOWN, "duration"],  # "1": the tick boxes
    "columnWidths": {_NAME: 340} | {score: 160 for score in _SCORES if "validation" in score},
    "runsHiddenMode": "SHOW_ALL",
}
EXPERIMENT_TAGS = {
    "mlflow.note.content": "Scores without a prefix are of the test rows. Choose by validation, "
    "and only among runs with the same tag scored_rows.",
    "mlflow.experimentKind": "custom_model_development",  # or it opens on pages for chat models
    f"mlflow.sharedViewState.{VIEW}": json.dumps(
        {"name": "Scores", "createdAt": 0, "state": json.dumps(_STATE)}
    ),
}


def runs_page(experiment_id: str) -> str:
    """Return the path of the experiment's runs, with their scores."""
    query = f"viewStateShareKey={VIEW}&workflowType=machine_learning"
    return f"/#/experiments/{experiment_id}/runs?{query}"
