"""The two pipelines. A new stage is listed here, and declared in its capability's stages.py."""

import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pkgutil import resolve_name
from typing import Any

from innsight.ablation import stages as ablation
from innsight.base.artifacts import Artifact, Frame, Results
from innsight.base.progress import working
from innsight.base.runs import Family, Record
from innsight.base.settings import Settings
from innsight.base.stages import Stage, Summary
from innsight.decisions import stages as decisions
from innsight.explore import stages as explore
from innsight.overbooking import stages as overbooking
from innsight.recommend import stages as recommend
from innsight.recommend.settings import RecommendConfig
from innsight.study import stages as study

HEADLINE = Artifact("metrics/summary.json", dict)
REPORT = Artifact("metrics/report.html", str)
SWEEP = Frame("metrics/sweep.csv")


class Config(ablation.AblationConfig, overbooking.OverbookingConfig):
    """Everything that decides a result of the cancellation pipeline."""


@dataclass(frozen=True)
class Pipeline:
    config: type[Settings]
    stages: Sequence[Stage]  # each after those that it reads from
    main: Sequence[Stage]  # what a single run, or a sweep's cell, is made for
    record: str  # its main MLflow run: record(config, results, summary) -> Record
    verdict: str  # what opens its report and its summary: verdict(results, edits) -> Verdict | None
    model: Artifact[Any] | None = None  # logged with that run

    def __getitem__(self, name: str) -> Stage:
        return next(stage for stage in self.stages if stage.name == name)

    def needed(self, targets: Iterable[Stage], results: Results | None = None) -> list[Stage]:
        """Return, in order, the stages to run for the outputs of `targets` that `results` lack."""
        results = results or Results()
        wanted = {artifact for stage in targets for artifact in stage.outputs}
        stages: list[Stage] = []
        for stage in reversed(self.stages):
            if any(output in wanted and output not in results for output in stage.outputs):
                stages.insert(0, stage)
                wanted.update(stage.inputs)
        return stages

    def run(
        self, targets: Iterable[Stage], config: Settings, results: Results, verbose: bool = False
    ) -> None:
        """Run what `targets` need. A slow stage shows its time, and if `verbose` each its name."""
        for stage in self.needed(targets, results):
            if verbose and stage.outputs[0].suffix:
                print(f"{stage.name}...", file=sys.stderr, flush=True)
            with working(stage.name):
                stage.run(config, results)

    def logged(self) -> list[Artifact[Any]]:
        """Return the files of the main MLflow run."""
        return [output for stage in self.stages for output in stage.outputs if output.logged]

    def summary(self, results: Results) -> Summary:
        """Return the account of a run, from each stage whose main result is there."""
        parts = (s.summary for s in self.stages if s.summary and s.outputs[0] in results)
        verdict = resolve_name(self.verdict)(results)
        opening = Summary(verdict=list(verdict.lines()) if verdict else [])
        summary = sum((resolve_name(part)(results) for part in parts), opening)
        if not (scores := results.get(self.main[0].outputs[0])):
            return summary
        said = scores.provenance.wording.lines
        return replace(summary, lines=said(summary.lines), note=said(summary.note))

    def main_run(self, config: Settings, results: Results) -> Record:
        summary = self.summary(results)
        record: Record = resolve_name(self.record)(config, results, summary)
        note = "\n\n".join([*summary.verdict, *summary.note])
        return replace(
            record,
            tags={**record.tags, **summary.tags, **({"mlflow.note.content": note} if note else {})},
            artifacts=tuple(artifact for artifact in self.logged() if artifact in results),
            model=self.model,
            results=results,
        )

    def runs(self, config: Settings, results: Results) -> list[Family]:
        """Return the MLflow runs of the stages that have run, each with its parent."""
        if all(stage.has_run(results) for stage in self.main):
            return [(self.main_run(config, results), None), *self.further_runs(config, results)]
        return self.further_runs(config, results)

    def further_runs(self, config: Settings, results: Results) -> list[Family]:
        """Return those beside the main one, such as an ablation's."""
        runs: list[Family] = []
        for stage in self.stages:
            if stage.runs and stage.has_run(results):
                runs += resolve_name(stage.runs)(config, results)
        return runs


CANCELLATIONS = Pipeline(
    Config,
    stages=[
        *(study.ingest, study.dedupe, study.features, study.boundary, study.split, study.gate),
        *(study.encode, study.train, study.evaluate, decisions.threshold, study.refit),
        *(decisions.blind, decisions.groups, study.audit, ablation.ablate, ablation.importance),
        *(overbooking.forecast, overbooking.backtest, explore.explore),
    ],
    main=[study.evaluate, decisions.threshold],
    record="innsight.study.report:study_record",
    verdict="innsight.entry.verdict:study_verdict",
    model=study.MODEL,
)
RECOMMENDATIONS = Pipeline(
    RecommendConfig,
    stages=[
        *(recommend.ingest, recommend.prepare, recommend.train, recommend.evaluate),
        *(recommend.refit, recommend.validate, recommend.ablate),
    ],
    main=[recommend.evaluate],
    record="innsight.recommend.report:run_record",
    verdict="innsight.recommend.report:recommender_verdict",
    model=recommend.MODEL,
)
