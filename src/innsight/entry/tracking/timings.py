"""How long stages took under DVC, from their processes to the one that publishes.

DVC's outputs must not hold times, so they lie beside the journal, by each stage's settings. A stage
that comes from DVC's cache has the time that it last took here with those settings.
"""

from collections.abc import Iterable
from typing import Any

from innsight.base import workspace
from innsight.base.artifacts import Artifact, Results
from innsight.base.settings import Settings, fingerprint
from innsight.base.stages import Stage
from innsight.entry.pipelines import Pipeline
from innsight.entry.tracking import journal

FOLDER = "seconds"


def _file(stage: Stage, config: Settings) -> Artifact[dict[str, Any]]:
    settings = config.values(*(key for key in stage.settings if key != "rungs"))
    return Artifact(f"{stage.name}-{fingerprint([stage.function, settings])}.json", dict)


def keep_times(stages: Iterable[Stage], config: Settings, results: Results) -> None:
    files = Results()
    for stage in stages:
        own = {key: n for key, n in results.seconds.items() if key.partition("/")[0] == stage.name}
        files[_file(stage, config)] = own
    files.save(journal.home() / FOLDER)


def timed(pipeline: Pipeline, config: Settings, results: Results) -> Results:
    """Return `results`, now with the times that were kept for the stages behind them."""
    files = Results(workspace.main_root() / journal.HOME / FOLDER)
    for stage in pipeline.stages:
        results.seconds |= files.get(_file(stage, config)) or {}
    return results
