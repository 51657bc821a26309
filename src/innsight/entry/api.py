"""The public API. The command line is a thin caller of it, and both run DVC's own stages."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from innsight.ablation import stages as ablation
from innsight.ablation.results import Ablation, Help, Importance
from innsight.base.artifacts import Results
from innsight.base.settings import refuse_idle
from innsight.base.stages import Stage
from innsight.decisions import stages as decisions
from innsight.decisions.results import Groups, Threshold
from innsight.entry.config import as_overrides, checked
from innsight.entry.experiment import Experiment
from innsight.entry.pipelines import CANCELLATIONS, HEADLINE, REPORT, Config
from innsight.errors import UserError
from innsight.explore.results import Exploration
from innsight.explore.stages import EXPLORATION
from innsight.monitoring.results import Review
from innsight.overbooking.results import Backtest
from innsight.overbooking.stages import BACKTEST, FARTHEST, IDLE_COSTS
from innsight.study import stages as study
from innsight.study.added.own import Function, name_of, pinned, word_for
from innsight.study.results import AuditResult, Scores, Search

if TYPE_CHECKING:
    import pandas as pd

    from innsight.desk.export import Rows
    from innsight.desk.model import Desk
    from innsight.desk.sheets import Sheet
    from innsight.entry.compare.pairing import Comparison
    from innsight.monitoring.saved import Saved
    from innsight.overbooking.sheet import Overbooking
    from innsight.overbooking.workbook import Previous
    from innsight.study.recipe import CancellationClassifier


__all__ = ["Study", "UserError", "audit", "compare"]


def onward(folder: Path, reported: bool = False) -> str:
    """Return what a run prints last."""
    page = f"{REPORT} is" if reported else "`innsight report` makes"
    return (
        f"Next: {folder / 'metrics'}/ has the figures and tables. {page} one page of them, "
        "`innsight ui` opens MLflow, and `innsight predict FILE` scores new rows."
    )


class Study(Experiment[Config]):
    """A study of cancellations, held in memory. It writes nothing until it is asked to.

    It takes any key of the command line, with Python values: `costs={"walk": 150}` stands for
    `costs.walk=150`. `data` is a path or a DataFrame, and `dataset` a description or its name.
    A mistake raises `UserError` at once. Each stage runs once, when its result is first needed.
    """

    pipeline = CANCELLATIONS

    def _checked(self, overrides: Mapping[str, Any]) -> Config:
        return checked(overrides)

    @staticmethod
    def open(
        folder: str | os.PathLike[str] | None = None, model: str | os.PathLike[str] | None = None
    ) -> "Study":
        """Return the study saved in `folder`, by default the workspace's. It refits nothing.

        `model`, which may also come first and alone, is a .skops file or an MLflow address.
        Costs that have been edited since apply, and any other edit is named.
        """
        from innsight.entry.opened import OpenedStudy

        return OpenedStudy(folder, model)

    def run(self, *stages: Stage) -> Self:
        try:
            return super().run(*stages)
        except UserError as error:
            error.args = (self.config.dataset.wording().phrase(str(error)),)
            raise

    @property
    def scores(self) -> Scores:
        """The scores on the test and validation rows, beside the baselines."""
        return self.result(study.SCORES)

    @cached_property
    def predictions(self) -> "pd.DataFrame":
        """The validation and test rows: `row` (from 0), `part`, `y`, `p`, and the table's ids."""
        from innsight.study.preparing import ids_of

        rows = self.result(study.PREDICTIONS)[["row", "part", "y", "p"]]
        ids = ids_of(rows["row"], self.config)
        return rows.join(ids.rename(columns={name: f"{name} (id)" for name in rows}))

    @property
    def model(self) -> "CancellationClassifier":
        """A copy of the evaluated model: a fitted scikit-learn classifier of raw rows."""
        return self.result(study.MODEL).estimator()

    def tuning(self) -> Search:
        """Return the trials of `training.trials`, and whether the best beat the defaults."""
        from innsight.study.trials import tuning_section

        fit = self.result(study.FIT)
        if fit.tuning is None:
            raise UserError('Nothing was tuned. Give training={"trials": 30}.')
        search = Search(provenance=fit.provenance, **dict(fit.tuning))
        section = tuning_section(self._results)
        return search.shown_as(lambda: section) if section else search

    def audit(self) -> AuditResult:
        """Look for leaks and duplicates in the table's values, whatever its description says."""
        return self.result(study.AUDIT)

    def explore(self) -> Exploration:
        """Describe the table: statistics, cancel rates, correlations and tests of independence."""
        return self.result(EXPLORATION)

    def ablate(self) -> Ablation:
        """Pass the leak gate, then measure what each leak, copy and split adds to the score."""
        if not ablation.ablate.has_run(self._results):
            aside = self.run(study.ingest)._results.branch()
            self.pipeline.run([study.gate], self.config.for_gate(), aside, self._verbose)
            del aside  # or its tables would stay in memory throughout
        return self.result(ablation.ABLATION)

    def importance(self) -> Importance:
        """Measure how much the model leans on each column, by shuffling it."""
        return self.result(ablation.IMPORTANCE)

    def helps(self, feature: str | Function, *more: str | Function) -> Help:
        """Say whether a feature helps, or several together, on folds before the test period.

        Each is a described column, a declared feature or an own function, in use or not.
        """
        from innsight.ablation.helping import help_section, helped

        words, boundary = [*map(word_for, (feature, *more))], self.config.boundary
        described = [*self.config.dataset.columns, *self.config.dataset.roles.groups]
        functions = [pinned(w) for w in words if w not in described and {*w} & {".", "@"}]
        names = [word if word in described else name_of(word) for word in words]
        if not {*functions} <= {*self.config.features.own}:
            others = [word for word in self.config.features.own if name_of(word) not in names]
            return self.vary(features={"own": [*others, *functions]}).helps(*names)
        allowed = [name for name in boundary.drop if name not in names]
        withheld = [name for name in names if name in described]
        add = [*dict.fromkeys([*boundary.add, *withheld])]
        including = self.vary(boundary={"add": add, "drop": allowed})
        add = [name for name in boundary.add if name not in names]
        without = self.vary(boundary={"add": add, "drop": [*allowed, *names]})
        without.run(study.split)
        without._results[study.GATE] = including.result(study.GATE)
        answer = helped(names, *((side.config, side._results) for side in (without, including)))
        return answer.shown_as(partial(help_section, answer))

    @property
    def threshold(self) -> Threshold:
        """The probability from which to act at these costs, and what it saves on the test rows."""
        return self.result(decisions.THRESHOLD)

    def groups(self) -> Groups:
        """Return who bears the mistakes. It refits once without each grouping's column."""
        return self.result(decisions.GROUPS)

    def predict(
        self,
        bookings: "Rows",
        history: "Rows | None" = None,
        reasons: int = 3,
        as_of: date | str | None = None,
        **settings: Any,
    ) -> "pd.DataFrame":
        """Return a probability, an action and the main reasons for each booking of a table or file.

        They are as of a day, by default that of the table's last booking or cancellation.
        `history` holds past bookings, by default the study's own. It takes `costs`, `books` and
        `seed`. A DataFrame's index is kept. The notes are logged, and are in `attrs["notes"]`.
        """
        import pandas as pd

        table = self.prediction_sheet(bookings, history, reasons, as_of, **settings).frame()
        if isinstance(bookings, pd.DataFrame):
            table.index = bookings.index.take(table.iloc[:, 0].to_numpy())
        return table

    def prediction_sheet(
        self,
        bookings: "Rows",
        history: "Rows | None" = None,
        reasons: int = 3,
        as_of: date | str | None = None,
        destination: Path | None = None,
        **settings: Any,
    ) -> "Sheet":
        """Return the same as a sheet to `save`. A `destination` too small is refused early."""
        from innsight.decisions.prediction import prediction_sheet

        desk = self.desk("books", "seed", **settings)
        refuse_idle(as_overrides(settings), [desk.settings.costs.idle()])
        return prediction_sheet(desk, bookings, history, reasons, as_of, destination)

    def backtest(self) -> Backtest:
        """Replay the nightly forecast and its overbooking limits on the test period."""
        return self.result(BACKTEST)

    def overbook(
        self,
        bookings: "Rows",
        as_of: date | str | None = None,
        nights: int = FARTHEST,
        capacity: int | Mapping[Any, int] | None = None,
        history: "Rows | None" = None,
        out_of_order: Sequence[Sequence[Any]] = (),
        previous: "Previous | Sequence[Previous]" = (),
        **settings: Any,
    ) -> "Overbooking":
        """Return how many more rooms to sell on the coming nights, and whom to phone first.

        `as_of` is by default the day of the export's last booking or cancellation. `capacity` is a
        number of rooms, or one for each property. It takes `costs`, `walk_cap`, `books` and `seed`.
        `out_of_order` lists ([property,] rooms, first night, last night). `previous` are earlier
        sheets, their files or their folder: they tell what has changed, and who was to be phoned.
        """
        from innsight.overbooking.sheet import overbook

        desk = self.desk("walk_cap", "books", "seed", **settings)
        refuse_idle(as_overrides(settings), [IDLE_COSTS])
        return overbook(desk, bookings, as_of, nights, capacity, history, out_of_order, previous)

    def review(self, saved: "Saved | Sequence[Saved]", later: "Rows") -> Review:
        """Hold what `predict` and `overbook` gave, oldest first, against a later export."""
        from innsight.entry.in_use import earlier_desk
        from innsight.monitoring.saved import review

        desk = self.desk()
        return review(desk, saved, later, partial(earlier_desk, desk, self.folder))

    def desk(self, /, *keys: str, **settings: Any) -> "Desk[Config]":
        """Return the model in use, with `settings` in force: costs, or those that `keys` name."""
        from innsight.entry.opened import in_force

        desk = self._desk()
        return replace(desk, settings=in_force(desk.settings, self._overrides, settings, keys))

    def _desk(self) -> "Desk[Config]":
        from innsight.desk.edits import Edits
        from innsight.desk.model import Desk

        results = self.run(*self.pipeline.main, study.refit)._results
        model, config = results[study.MODEL_FOR_USE], self.config
        return Desk(model, "this study's model", results, config, Edits(), config.dataset)

    def _finished(self) -> Results:
        from innsight.entry.staleness import record_command

        with self.run()._results.packing():
            results = self.run(study.refit)._results.branch()
        results[HEADLINE] = dict(CANCELLATIONS.summary(results).headline)
        record_command(results, self.config, self._overrides, self.folder)
        return results

    def __repr__(self) -> str:
        if all(stage.has_run(self._results) for stage in CANCELLATIONS.main):
            return self.summary()
        return f"Study of {self.config.dataset.name}, with {self.config.model.name}: not run yet"


def audit(
    table: "pd.DataFrame | str | os.PathLike[str]",
    target: str,
    *,
    cancelled: str | Sequence[str] = (),
    stayed: str | Sequence[str] = (),
    open: str | Sequence[str] = (),
) -> AuditResult:
    """Look for leaks and duplicates in any table. The keywords say what a status's values mean."""
    from innsight.study.audit.report import audit_section
    from innsight.study.audit.running import audit_table

    results, statuses = Results(), {"cancelled": cancelled, "stayed": stayed, "open": open}
    results[study.AUDIT] = audit_table(table, target, statuses)
    return results[study.AUDIT].shown_as(partial(audit_section, results))


def compare(
    a: "Study | str | os.PathLike[str]",
    b: "Study | str | os.PathLike[str]" = "workspace",
    on: "Rows | None" = None,
) -> "Comparison":
    """Say whether B is `better` than A, `worse`, the `same` or `not_comparable`, in `.verdict`.

    Each is a study, a git revision, a DVC experiment, an MLflow run's id or a folder of results,
    and they are scored on the test bookings of both. Two models, as models:/ addresses or .skops
    files, are scored `on` a table, by default the workspace's, where neither has learnt from it.
    """
    from innsight.entry.compare.markdown import comparison
    from innsight.entry.compare.models import compared_as_models
    from innsight.entry.compare.sides import side, side_of

    if models := compared_as_models(a, b, on):
        return models
    first, second = (
        side_of(name, each) if isinstance(each, Study) else side(os.fspath(each))
        for name, each in (("first study", a), ("second study", b))
    )
    return comparison(first, second)
