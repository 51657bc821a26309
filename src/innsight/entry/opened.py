"""A study that was saved, or a model alone, opened for use. Nothing here fits a model."""

import logging
import os
from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import yaml

from innsight.base import workspace
from innsight.base.artifacts import Results
from innsight.base.settings import validated
from innsight.base.stages import Stage
from innsight.decisions.stages import THRESHOLD
from innsight.desk.edits import NOT_REFITTED
from innsight.entry.api import Study
from innsight.entry.config import as_overrides, settings
from innsight.entry.experiment import Report
from innsight.entry.in_use import folder_in_use
from innsight.entry.pipelines import Config
from innsight.entry.report import CAUSES, page, stale, unapplied
from innsight.entry.staleness import PIPELINE, brought_up_to_date, description_today, edits_since
from innsight.entry.tracking.addresses import ADDRESSES, archive_at
from innsight.entry.verdict import study_verdict
from innsight.errors import UserError, suggestion
from innsight.recommend.model_file import Saved, is_recommender
from innsight.study.added.own import Function, word_for
from innsight.study.model_file import SavedModel
from innsight.study.settings import Costs
from innsight.study.stages import MODEL, MODEL_FOR_USE, PREDICTIONS

if TYPE_CHECKING:
    import pandas as pd

    from innsight.desk.model import Desk
    from innsight.study.recipe import CancellationClassifier

REMEDY = "Run `dvc repro` or `innsight run`, or make a new study with innsight.Study(...)."


def _read_any(source: str) -> SavedModel | Saved[Any]:
    archive = archive_at(source, "Run `innsight run` or `dvc repro` first, or give --model.")
    return (Saved if is_recommender(archive) else SavedModel).from_bytes(archive, source)


def _read_model(source: str) -> SavedModel:
    if isinstance(saved := _read_any(source), Saved):
        raise UserError(f"{source} recommends hotels. Give it to `innsight recommend --model`.")
    return saved


def load(
    model: str | os.PathLike[str],
    trust: Collection[str | type] = (),
    own: Collection[Function] = (),
) -> "CancellationClassifier | Any":
    """Return the model in a file, or at a models:/ or runs:/ address, as `Study.model` does.

    `trust` lists classes or packages that it may hold, beyond those that the workspace names, and
    `own` its feature functions, unless the workspace names them. A recommender comes as from
    `Recommender.open`.
    """
    saved = _read_any(os.path.expanduser(model))  # noqa: PTH111
    if isinstance(saved, Saved):
        return saved.fitted
    saved.trust = [n if isinstance(n, str) else f"{n.__module__}.{n.__qualname__}" for n in trust]
    for function in own:
        word_for(function)
    return saved.estimator()


def in_force(
    config: Config, made_with: Mapping[str, Any], given: Mapping[str, Any], keys: Collection[str]
) -> Config:
    """Return a fitted study's settings under the `given` ones, which are costs or among `keys`."""
    costs, others = dict(config.costs), {}
    names = {f"costs.{name}": name for name in Costs.model_fields} | {"costs": "action"}
    for key, word in as_overrides(given).items():
        if key.partition(".")[0] in keys:
            others[key] = word
        elif key not in names:
            raise UserError(
                f'Unknown key "{key}".{suggestion(key, [*names, *keys])} The model is fitted '
                f"already, so only {', '.join(['costs.*', *keys])} and out apply here. The "
                "table's description comes with the model."
            )
        elif Config.holds_text(key):
            costs[names[key]] = Config.parse_text(key, word)
        else:
            try:
                costs[names[key]] = yaml.safe_load(word)
            except yaml.YAMLError:
                raise UserError(f"{key}={word}: cannot be read as a value.") from None
    changed = settings({**made_with, **others}) if others else config
    update = {key: getattr(changed, key) for key in keys}
    return config.model_copy(update={**update, "costs": validated(Costs, costs, "costs")})


class OpenedStudy(Study):
    """What `Study.open` returns. Advice and reports read the files anew, as the commands do."""

    def __init__(
        self, folder: str | os.PathLike[str] | None, model: str | os.PathLike[str] | None
    ) -> None:
        if not model and (str(folder).startswith(ADDRESSES) or str(folder).endswith(".skops")):
            folder, model = None, folder
        self.folder = Path(folder).expanduser().absolute() if folder else workspace.root()
        self._source = os.path.expanduser(model) if model else None  # noqa: PTH111
        self._overrides = {}
        # A model in a data/ folder belongs to the study around it.
        file = Path(self._source or "").absolute()
        is_in_a_study = file.parent.name == "data" and file.is_file()
        self._home = file.parents[1] if is_in_a_study else self.folder

    @cached_property
    def config(self) -> Config:  # type: ignore[override]
        raise UserError(f"An opened study computes nothing anew. {REMEDY}")

    def _model(self, home: Path) -> SavedModel:
        """Return the given model, or else the one for use, unless an earlier study left that."""
        if self._source:
            return _read_model(self._source)
        study = Results(home)
        if MODEL_FOR_USE in study:
            model = _read_model(os.path.relpath(home / MODEL_FOR_USE))
            if MODEL not in study or model.provenance.refitted_from == study[MODEL].digest:
                return model
        return _read_model(os.path.relpath(home / MODEL))

    @property
    def model(self) -> "CancellationClassifier":
        return self._model(self._home).estimator() if self._source else super().model

    @cached_property
    def predictions(self) -> "pd.DataFrame":
        """The saved predictions. They have no ids, as an opened study does not read its table."""
        return self.result(PREDICTIONS)[["row", "part", "y", "p"]]

    def _desk(self) -> "Desk[Config]":
        from innsight.desk.model import Desk

        home = self._home if self._source else folder_in_use(self._home)
        model, study = self._model(home), Results(home)
        trained = model.pipeline["rows"].described()
        edits, config = edits_since(self._home), settings({})
        studied = study[THRESHOLD].costs if THRESHOLD in study else config.costs
        config = config.model_copy(update={"costs": edits.costs or studied})
        today = description_today(trained, model.provenance.digest, edits, config.dataset)
        awaited = MODEL_FOR_USE in study or PIPELINE in study  # as after a quick experiment
        if awaited and not (self._source or model.provenance.refitted_from):
            edits = replace(edits, changes=[*edits.changes, NOT_REFITTED])
        desk = Desk(model, model.source, study, config, edits, today)
        if home == self._home:
            return desk
        return replace(desk, edits=replace(edits, changes=[]), newer=Results(self._home))

    def _up_to_date(self) -> tuple[Results, list[str]]:
        if self._source and not self._desk().is_of_its_study():
            raise UserError(
                f"{self._home} does not hold the results of {self._source}. That model can advise "
                "on new bookings; for its scores, open its study's folder."
            )
        return brought_up_to_date(self._home)

    @cached_property
    def _as_opened(self) -> tuple[Results, list[str]]:
        return self._up_to_date()

    @cached_property
    def _results(self) -> Results:  # type: ignore[override]
        results, notes = self._as_opened
        for note in notes:
            logging.getLogger("innsight").warning(note)
        outputs = {artifact for stage in self.pipeline.stages for artifact in stage.outputs}
        return results.branch(outputs - stale(results).keys())

    def run(self, *stages: Stage) -> Self:
        """Refuse unless the outputs of these stages are saved, and are of this study."""
        for stage in stages or self.pipeline.main:
            if lacking := [output for output in stage.outputs if output not in self._results]:
                raise UserError(
                    f"{self._home / lacking[0]} is missing, or comes from another study. {REMEDY}"
                )
        return self

    def summary(self) -> str:
        results = self.run()._results
        verdict = study_verdict(results, unapplied(self._as_opened[1]))
        opening = list(verdict.lines()) if verdict else []
        return str(replace(self.pipeline.summary(results), verdict=opening))

    def _report(self, latest: bool) -> Report:
        results, notes = self._up_to_date()
        made = page(results, notes)
        if CAUSES["digest"] in made.left_out and not latest:
            raise UserError(
                f"{self._home / 'metrics'} mixes the results of different tables, so no report was "
                f"written. `innsight report --latest` would write one that says: {made.notice}"
            )
        report = Report(made.html)
        report.notes = [*filter(None, [*notes, made.notice])]
        return report

    def __repr__(self) -> str:
        return f"Study opened from {self._source or self.folder}"
