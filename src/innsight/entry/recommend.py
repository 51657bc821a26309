"""The recommender's pipeline: its settings from files, its Python API and its DVC stages."""

import os
import shutil
import subprocess
import sys
from collections.abc import Mapping
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from innsight.base import workspace
from innsight.base.artifacts import Results
from innsight.base.settings import as_word, fingerprint, read_yaml, refuse_idle, validated
from innsight.entry.config import as_overrides, composed, params_words
from innsight.entry.experiment import Experiment
from innsight.entry.pipelines import RECOMMENDATIONS
from innsight.entry.stage import DvcPipeline, track_stage
from innsight.errors import UserError
from innsight.recommend import stages
from innsight.recommend.results import Advice, RecommenderAblation, RecommenderScores
from innsight.recommend.settings import READERS, RecommendConfig
from innsight.table.searches.description import LogDescription
from innsight.table.source import InMemory, file_digest, given

if TYPE_CHECKING:
    import pandas as pd

    from innsight.recommend.serving import Advisor

# Paths are users' text, and the others name groups of the main configuration: Hydra sees neither.
PLAIN = ("data", "destinations", "dataset", "model", "boundary", "cutoff")


def _workspace_overrides() -> dict[str, str]:
    path = workspace.root() / "recommend" / "params.yaml"
    if workspace.settings_folder() != workspace.root() or not path.is_file():
        return {}
    choices, deeper = params_words(path, RecommendConfig)
    return choices | deeper


def _description(dataset: Any) -> LogDescription:
    if isinstance(dataset, LogDescription):
        return dataset
    named = workspace.settings_folder() / "conf" / "recommend" / f"{dataset}.yaml"
    path = named if named.is_file() else given("dataset", str(dataset))
    return validated(LogDescription, {"name": path.stem} | read_yaml(path), str(path))


def _digest(config: RecommendConfig) -> str:
    if config.simulate is None:
        tables = {k: v for k in ("data", "destinations") if (v := getattr(config, k))}.items()
        return fingerprint(
            [v.digest if isinstance(v, InMemory) else file_digest(given(k, v)) for k, v in tables]
        )
    if config.destinations:
        raise UserError(f"destinations={config.destinations}: add data=PATH, the log it describes.")
    code = workspace.PACKAGE / Path("table", "searches", "simulate.py")
    return fingerprint([config.values("simulate"), file_digest(code)])


def configured(typed: Mapping[str, Any]) -> RecommendConfig:
    """Return the validated settings, with `typed` ones over the workspace's own."""
    overrides: dict[str, Any] = _workspace_overrides() | as_overrides(typed)
    plain = {key: overrides.pop(key) for key in PLAIN if key in overrides}
    values = composed("recommend", overrides, RecommendConfig)
    values |= {key: None if word == "null" else word for key, word in plain.items()}
    values |= {"dataset": _description(values["dataset"]), "digest": ""}
    if values["data"] is not None:
        values["simulate"] = None
    config = validated(RecommendConfig, values, "settings")
    return config.model_copy(update={"digest": _digest(config)})


def checked(typed: Mapping[str, Any]) -> RecommendConfig:
    """Return the `configured` settings, unless one of them would have no effect.

    recommend/params.yaml may keep the settings of every model, to switch between them.
    """
    config = configured(typed)
    own = {k: word for k, word in _workspace_overrides().items() if k.split(".")[0] not in READERS}
    refuse_idle(typed or own, [config.idle()])
    return config


class Recommender(Experiment[RecommendConfig]):
    """Hotel recommendations from a search log, held in memory. It writes nothing until asked to.

    It takes any key of `innsight recommend`, with Python values. `data` and `destinations` are
    paths or DataFrames. A mistake raises `UserError` at once.
    """

    pipeline = RECOMMENDATIONS

    def _checked(self, overrides: Mapping[str, Any]) -> RecommendConfig:
        return checked(overrides)

    @property
    def scores(self) -> RecommenderScores:
        """The scores on the bookings from the cutoff on, beside the baselines and the leak."""
        return self.result(stages.SCORES)

    @property
    def recommendations(self) -> "pd.DataFrame":
        """Each of those bookings: its `row` in the log (from 0), and five `clusters`."""
        return self.result(stages.RECOMMENDATIONS).copy(deep=False)

    def ablate(self) -> RecommenderAblation:
        """Measure each boundary, and what a random split and the leaks give a forest."""
        from innsight.recommend.report import ablation_section

        return self.result(stages.ABLATION).shown_as(partial(ablation_section, self._results))

    def recommend(self, user: Any = None, search: Mapping[str, Any] | None = None) -> Advice:
        """Return five clusters, with reasons, for a user's id, a search's fields, or both.

        Like `submission`, it learns from the whole log, unless a `cutoff` was given.
        """
        fields = {**(search or {})} | (
            {} if user is None else {self.config.dataset.roles.user: user}
        )
        return self._advisor.advice({k: as_word(v) for k, v in fields.items() if v is not None})

    def submission(self, searches: str | os.PathLike[str]) -> "pd.DataFrame":
        """Return Kaggle's submission for a file of searches."""
        return self._advisor.submission(given("searches", os.fspath(searches)))

    @cached_property
    def _advisor(self) -> "Advisor":
        from innsight.recommend.serving import Advisor

        def ingest() -> Results:
            RECOMMENDATIONS.run([stages.ingest], self.config, results := self._results.branch())
            return results

        return Advisor(self.config, ingest, self._overrides.get("cutoff", "null") == "null")

    @staticmethod
    def is_sweep(settings: Mapping[str, Any]) -> bool:
        """Return whether these settings hold a list to sweep, or choose a cluster for one."""
        from innsight.entry.sweep.grid import grid, is_hydras

        return any(map(is_hydras, settings)) or len(grid(settings, RecommendConfig)) > 1

    @staticmethod
    def sweep(settings: Mapping[str, Any] | None = None, /, **more: Any) -> "pd.DataFrame":
        """Do as `innsight.sweep` for recommenders, ranked by their validation MAP@5."""
        from innsight.entry.sweep.running import RECOMMENDERS

        return RECOMMENDERS.run(settings, **more)

    def __repr__(self) -> str:
        if stages.SCORES in self._results:
            return self.summary()
        return f"Recommender {self.config.model} on {self.config.provenance().dataset}: not run yet"


class RecommenderPipeline(DvcPipeline):
    def start(self) -> None:
        """Put the stages in recommend/dvc.yaml and run them. If one fails, take them out."""
        folder, status = workspace.root() / "recommend", 1
        shutil.copyfile(folder / "stages.yaml", folder / "dvc.yaml")
        try:
            status = subprocess.call([sys.executable, "-m", "dvc", "repro", folder / "dvc.yaml"])
        finally:
            if status:
                shutil.copyfile(folder / "start.yaml", folder / "dvc.yaml")
        sys.exit(status)


stage = RecommenderPipeline(
    RECOMMENDATIONS,
    lambda: checked({}),
    [track_stage(RECOMMENDATIONS, "innsight.entry.tracking.track:run_track")],
    "recommend",
    "from innsight.entry.recommend import stage",
    "recommend/",
    metrics=[stages.SCORES],
)
