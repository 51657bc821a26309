"""What a stage is. Its declaration is the one place that says what it reads and writes.

dvc.yaml, the settings that it sees, what a sweep shares, the report and MLflow's runs all follow
from it. Code is named as "module:function", so that reading the declarations imports no pandas.
"""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pkgutil import resolve_name
from typing import Any

from innsight.base.artifacts import Artifact, Results
from innsight.base.settings import Settings


@dataclass(frozen=True)
class Summary:
    """What a stage adds to the account of a run, wherever that is given."""

    verdict: Sequence[str] = ()  # said before all else, in the terminal and in MLflow
    lines: Sequence[str] = ()  # for the terminal
    note: Sequence[str] = ()  # for the description of the MLflow run
    metrics: Mapping[str, float] = field(default_factory=dict)  # of the MLflow run
    tags: Mapping[str, str] = field(default_factory=dict)  # likewise
    headline: Mapping[str, Any] = field(default_factory=dict)  # for `dvc metrics show`
    row: Mapping[str, Any] = field(default_factory=dict)  # of a sweep's table

    def __add__(self, other: "Summary") -> "Summary":
        both = ((name, own, getattr(other, name)) for name, own in vars(self).items())
        joined: dict[str, Any] = {
            name: {**own, **more} if isinstance(own, Mapping) else list(filter(None, [*own, *more]))
            for name, own, more in both
        }
        return Summary(**joined)

    def __str__(self) -> str:
        """Return what the terminal shows."""
        return "\n\n".join(filter(None, map("\n".join, (self.verdict, self.lines))))


@dataclass(frozen=True, eq=False)
class Stage:
    function: str  # run_NAME(config, results) reads its inputs from `results`, and sets its outputs
    description: str
    settings: Sequence[str] = ()  # keys, or a group's own, such as `features.own`
    inputs: Sequence[Artifact[Any]] = ()
    outputs: Sequence[Artifact[Any]] = ()
    reuses: Sequence[Artifact[Any]] = ()  # inputs that only save it work, so nothing runs for them
    calls: Sequence["Stage"] = ()  # which it runs on branches of its own, so their code counts
    persist: bool = False  # it judges the user's input, so DVC keeps its outputs if it fails
    on_request: bool = False  # a command runs it, and DVC does not
    # Of the report, by their place on the page: section(results) -> Section.
    sections: Mapping[int, str] = field(default_factory=dict)
    summary: str | None = None  # summary(results) -> Summary
    runs: str | None = None  # further MLflow runs: runs(config, results) -> Iterable[Family]
    plots: Sequence[Any] = ()  # for `dvc plots`, as dvc.yaml lists them

    @property
    def name(self) -> str:
        return self.function.partition(":run_")[2]

    def modules(self) -> set[str]:
        """Return the modules that hold its code."""
        return {self.function.partition(":")[0]}.union(*(stage.modules() for stage in self.calls))

    def has_run(self, results: Results) -> bool:
        return all(artifact in results for artifact in self.outputs)

    def run(self, config: Settings, results: Results) -> None:
        """Add its outputs to `results`. It sees its declared settings and inputs, and no others."""
        own = results.branch([*self.inputs, *self.reuses])
        function = resolve_name(self.function)
        started = time.monotonic()
        function(config.only(self.settings), own)
        results.seconds[self.name] = time.monotonic() - started
        results.seconds |= {k: n for k, n in own.seconds.items() if k.startswith(f"{self.name}/")}
        for artifact in self.outputs:
            results[artifact] = own.values[artifact.path]
        for artifact in self.inputs:
            if not artifact.suffix:
                results.drop(artifact)
