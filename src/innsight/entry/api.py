"""The public API. The command line is a thin caller of it, and both run DVC's own stages."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, Self, TypeVar

from innsight.base.artifacts import Artifact, Results
from innsight.base.commands import out_folder
from innsight.base.results import Result
from innsight.base.settings import pairs
from innsight.base.stages import Stage
from innsight.entry.config import as_overrides, checked
from innsight.entry.pipelines import CANCELLATIONS, HEADLINE, REPORT
from innsight.errors import UserError
from innsight.study import stages as study
from innsight.study.results import Scores

if TYPE_CHECKING:
    import pandas as pd

    from innsight.entry.tracking.sending import Publisher

__all__ = ["Study", "UserError"]

T = TypeVar("T")


def onward(folder: Path) -> str:
    """Return what a run prints last."""
    return (
        f"Next: {folder / 'metrics'}/ has the figures and tables. `innsight report` makes one "
        "page of them, `innsight ui` opens MLflow, and `innsight predict FILE` scores bookings."
    )


class Study:
    """A study of cancellations, held in memory. It writes nothing until it is asked to.

    It takes any key of the command line, with Python values: `costs={"walk": 150}` stands for
    `costs.walk=150`. `data` is a path or a DataFrame, and `dataset` a description or its name.
    A mistake raises `UserError` at once. Each stage runs once, when its result is first needed.
    """

    def __init__(self, **settings: Any) -> None:
        self._overrides = as_overrides(settings)
        self.folder = out_folder(self._overrides)  # where `save` writes
        self.config = checked(self._overrides)
        self._results = Results()
        self._verbose = False
        self._publisher: Publisher | None = None

    @classmethod
    def from_words(cls, words: Sequence[str]) -> Self:
        """Return the study of these KEY=VALUE words. It names each stage on standard error."""
        made = cls(**pairs(words))
        made._verbose = True
        return made

    def vary(self, **settings: Any) -> "Study":
        """Return this study with some settings changed. Stages that they do not reach are kept."""
        changes = as_overrides(settings)
        replaced = tuple(f"{key}." for key in changes)
        kept = {k: v for k, v in self._overrides.items() if not k.lstrip("+").startswith(replaced)}
        varied = Study(**{"out": self.folder, **kept, **changes})
        for stage in CANCELLATIONS.stages:
            earlier = CANCELLATIONS.needed([stage])
            keys = {key for each in earlier for key in each.settings}
            if stage.has_run(self._results) and (
                self.config.values(*keys) == varied.config.values(*keys)
            ):
                for artifact in stage.outputs:
                    varied._results[artifact] = self._results[artifact]
        return varied

    def run(self, *stages: Stage) -> Self:
        """Go from the table to scores and a threshold, or else as far as these `stages`."""
        CANCELLATIONS.run(stages or CANCELLATIONS.main, self.config, self._results, self._verbose)
        return self

    def result(self, artifact: Artifact[T]) -> T:
        """Return any stage's output. A typed one displays as the stage's section of the report."""
        stage = next(stage for stage in CANCELLATIONS.stages if artifact in stage.outputs)
        value = self.run(stage)._results[artifact]
        if isinstance(value, Result) and stage.sections:
            section = resolve_name(next(iter(stage.sections.values())))
            return value.shown_as(partial(section, self._results))  # type: ignore[return-value]
        return value

    @property
    def scores(self) -> Scores:
        """The scores on the test and validation rows, beside the baselines."""
        return self.result(study.SCORES)

    @property
    def predictions(self) -> "pd.DataFrame":
        """The validation and test rows: `row` (from 0), `part`, `y` and `p`."""
        return self.result(study.PREDICTIONS)[["row", "part", "y", "p"]]

    def summary(self) -> str:
        """Return the findings in a few lines."""
        summary = CANCELLATIONS.summary(self.run()._results)
        return "\n".join([*summary.warnings, *summary.lines])

    def report(self, path: str | os.PathLike[str] | None = None) -> "Report":
        """Return the page of all that has been computed, and write it if `path` is given."""
        from innsight.entry.report import page

        report = Report(page(self.run()._results).html)
        if path is not None:
            file, results = Path(path).expanduser(), Results()
            results[Artifact(file.name, REPORT.kind)] = report
            results.save(file.parent)
        return report

    def save(self, *stages: Stage) -> Path:
        """Write metrics/ and data/ under `out`, as `innsight run` does, and return that folder.

        With `stages`, write just their outputs.
        """
        from innsight.entry.staleness import record_command

        stages = tuple(stage for stage in stages if stage.outputs[0].suffix)
        results = self.run(*(stages or (*CANCELLATIONS.main, study.refit)))._results.branch()
        if not stages:
            results[HEADLINE] = dict(CANCELLATIONS.summary(results).headline)
            record_command(results, self.config, self._overrides, self.folder)
        results.save(self.folder, [out for stage in stages for out in stage.outputs] or None)
        return self.folder

    def log(self) -> Self:
        """Send MLflow the runs of all that has been computed, unless it has them already."""
        from innsight.entry.tracking.sending import publish_now

        runs = CANCELLATIONS.runs(self.config, self._results)
        runs = runs or CANCELLATIONS.runs(self.config, self.run()._results)
        if self._publisher is None:
            publish_now(runs)
        else:
            for run in runs:
                self._publisher.publish(*run)
        return self

    @contextmanager
    def tracking(self) -> Iterator[None]:
        """Start MLflow in another process while the block computes, for a quicker `log`."""
        from innsight.entry.tracking.sending import Publisher

        try:
            with Publisher() as self._publisher:
                yield
        finally:
            self._publisher = None

    def __repr__(self) -> str:
        if all(stage.has_run(self._results) for stage in CANCELLATIONS.main):
            return self.summary()
        return f"Study of {self.config.dataset.name}, with {self.config.model.name}: not run yet"


class Report(str):
    """One self-contained HTML page, which a notebook displays."""

    def _repr_html_(self) -> str:
        from html import escape

        return f'<iframe sandbox srcdoc="{escape(self)}" width="100%" height="700"></iframe>'
