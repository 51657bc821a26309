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
from innsight.base.progress import working
from innsight.base.settings import fingerprint, read_yaml, refuse_idle, validated
from innsight.entry.config import as_overrides, composed, params_words
from innsight.entry.experiment import Experiment
from innsight.entry.pipelines import RECOMMENDATIONS
from innsight.entry.stage import DvcPipeline, track_stage
from innsight.entry.tracking.addresses import ADDRESSES, archive_at
from innsight.errors import UserError
from innsight.recommend import saved_models, stages
from innsight.recommend.model_file import Saved
from innsight.recommend.results import Advice, RecommenderAblation, RecommenderScores
from innsight.recommend.settings import FITTING, PREPARING, READERS, RecommendConfig
from innsight.table.searches.description import LogDescription
from innsight.table.source import InMemory, file_digest, given

if TYPE_CHECKING:
    import pandas as pd

    from innsight.recommend.serving import Advisor

# Paths are users' text, and the others name groups of the main configuration: Hydra sees neither.
PLAIN = ("data", "destinations", "dataset", "model", "boundary", "cutoff")
OF_THE_LOG = ("data", "destinations", "simulate")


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


def made_from(config: RecommendConfig, typed: Mapping[str, Any]) -> dict[str, Any]:
    """Return what a model for use is to be made from. Only a `typed` cutoff limits its events."""
    cutoff = config.values("cutoff") if "cutoff" in typed else {"cutoff": None}
    return config.made_from(*PREPARING, *FITTING) | cutoff


class Recommender(Experiment[RecommendConfig]):
    """Hotel recommendations from a search log, held in memory. It writes nothing until asked to.

    It takes any key of `innsight recommend`, with Python values. `data` and `destinations` are
    paths or DataFrames. A mistake raises `UserError` at once.
    """

    pipeline = RECOMMENDATIONS
    _for_use: "Saved[Advisor] | None" = None

    @cached_property
    def _on_request(self) -> Results:
        return Results()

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

        Like `submission`, it takes the model of the whole log, unless a `cutoff` was given: the one
        saved under `out` if that has this log and these settings, and else one that is fitted now.
        """
        from innsight.recommend.serving import fields_of, one_search

        description = self.config.dataset
        if self._for_use is None:  # a mistake is to show before any fit
            one_search(description, self.config.boundary, fields_of(description, user, search))
        return self._advisor().recommend(user, search)

    def submission(self, searches: str | os.PathLike[str]) -> "pd.DataFrame":
        """Return Kaggle's submission for a file of searches."""
        from innsight.recommend.serving import numbered_searches

        ids, events = numbered_searches(self.config.dataset, self.config.boundary, searches)
        return self._advisor().submitted(ids, events)

    def _advisor(self) -> "Advisor":
        if self._for_use is None:
            wanted = made_from(self.config, self._overrides)
            held = self._results.get(stages.MODEL if wanted["cutoff"] else stages.MODEL_FOR_USE)
            self._for_use = (
                held or saved_models.suiting(self.folder, wanted) or self._fit(wanted["cutoff"])
            )
        return self._for_use.fitted

    def _fit(self, to_cutoff: bool) -> "Saved[Advisor]":
        from innsight.recommend.running import for_use

        RECOMMENDATIONS.run([stages.ingest], self.config, results := self._results.branch())
        with working("fitting"):
            saved = for_use(self.config, results, self.config.cutoff if to_cutoff else None)
        self._on_request[stages.MODEL_ON_REQUEST] = saved
        return saved

    def keep(self) -> None:
        """Save under `out` any model that `recommend` or `submission` had to fit, for next time."""
        if self._on_request.unsaved:
            self._on_request.save(self.folder)

    def _finished(self) -> Results:
        return self.run(stages.evaluate, stages.refit)._results

    def refit(self) -> Path:
        """Save the model for use, and return its file. The study's results leave memory."""
        self._results = self._results.branch([*stages.ingest.outputs, stages.MODEL_FOR_USE])
        return self.save(stages.refit) / stages.MODEL_FOR_USE

    @staticmethod
    def open(source: str | os.PathLike[str] | None = None, /, **settings: Any) -> "Advisor":
        """Return the model saved in a folder (default: the workspace), a file or MLflow.

        It needs no log. If it is stale for the `settings` given, such as `data`, a warning says so.
        """
        place = os.path.expanduser(source or workspace.root())  # noqa: PTH111
        if place.startswith(ADDRESSES) or not Path(place).is_dir():
            remedy = "Run `innsight recommend` first."
            saved: Saved[Advisor] = Saved.from_bytes(archive_at(place, remedy), place)
        else:
            saved = saved_models.latest(Path(place))
        if typed := as_overrides(settings):
            keys = {"digest" if key.partition(".")[0] in OF_THE_LOG else key for key in typed}
            wanted = made_from(configured(typed), typed)
            if note := saved_models.staleness(saved, {k: wanted[k] for k in wanted if k in keys}):
                saved_models.warn(f"{note} It answers as it was fitted.")
        return saved.fitted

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
    [track_stage(RECOMMENDATIONS, RECOMMENDATIONS.stages)],
    "recommend",
    "from innsight.entry.recommend import stage",
    "recommend/",
    metrics=[stages.SCORES],
)
