"""The published figures of conf/reference.yaml, beside those that ordinary studies measure."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, reduce
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from pydantic import Field
from tqdm import tqdm

from innsight.base import workspace
from innsight.base.artifacts import Artifact
from innsight.base.sections import Table, table_text
from innsight.base.settings import Strict, fingerprint, read_yaml, validated
from innsight.decisions import threshold
from innsight.decisions.groups import by_group
from innsight.desk.pricing import theory
from innsight.errors import UserError
from innsight.explore import stages as explore
from innsight.study import calibration, rates, stages
from innsight.study.baselines import rate_by
from innsight.study.dedupe import COPIES
from innsight.study.encoding import categories_of
from innsight.study.estimators import Mahalanobis
from innsight.study.scores import Ranking, scores
from innsight.table import schema

if TYPE_CHECKING:
    from innsight import Study

COLUMNS = ["figure", "published", "measured", "agrees", "allowance", "protocol", "known_gap"]
FACTS: dict[str, Artifact[Any]] = {
    "ingest": stages.INGESTION,
    "twins": stages.TWINS,
    "split": stages.SPLIT,
}


class Figure(Strict):
    measure: tuple[Any, ...] = Field(min_length=1)  # a method of `Measures`, then its arguments
    published: float
    allow: float | None = Field(None, ge=0)
    known_gap: str = ""  # what is known of a figure that does not reproduce


class Published(Strict):
    study: str
    settings: dict[str, Any]  # naming an experiment keeps params.yaml out of them
    allow: float = Field(ge=0)
    figures: dict[str, Figure]

    def of_the_table(self) -> dict[str, Any]:
        return {k: v for k, v in self.settings.items() if k.startswith(("experiment", "dataset"))}


class Reference(Strict):
    protocols: dict[str, list[Published]]


class Measures:
    """Figures of one study. A model is fitted only if one needs it."""

    def __init__(self, study: "Study") -> None:
        self.study, self.costs = study, study.config.costs
        self.bookings = study.result(stages.BOOKINGS)
        # The published figures count each studied row once.
        self.known = study.result(stages.KNOWN).assign(**{COPIES: 1})

    def _part(self, part: str) -> pd.DataFrame:
        predictions = self.study.result(stages.PREDICTIONS)
        return predictions[predictions["part"] == part]

    @cached_property
    def _test(self) -> threshold.Payoffs:
        return threshold.payoffs(self._part("test"), self.known, self.costs)

    def fact(self, name: str, *keys: str) -> Any:
        return reduce(getattr, keys, self.study.result(FACTS[name]))

    def score(self, name: str) -> Any:
        return getattr(self.study.scores.test, name)

    def constant(self, name: str) -> Any:
        return getattr(self.study.scores.baselines.constant, name)

    def of_model(self, name: str) -> Any:
        return getattr(self.study.result(stages.FIT), name)

    def alone(self, column: str) -> float:
        """Return the test AUC of a number as it stands, or of a category by its training rate."""
        fold, y = self.study.result(stages.FOLDS)[0], self.known[schema.OUTCOME].to_numpy()
        values = fold.codes[column].to_numpy()
        if column in categories_of(fold.codes):
            values = rate_by(fold.codes, column, y, fold.train)
        return Ranking(y[fold.test], values[fold.test]).roc_auc()

    def odds_ratio(self, column: str) -> Any:
        return next(r.odds_ratio for r in self.of_model("odds_ratios") if r.feature == column)

    def coefficient(self, column: str) -> Any:
        return np.log(self.odds_ratio(column))

    def isotonic_helps(self) -> bool:
        validation, test = self._part("validation"), self._part("test")
        repair = calibration.fitted("isotonic", *(validation[c].to_numpy() for c in ("p", "y")))
        return bool(scores(test["y"], repair(test["p"].to_numpy())).brier < self.score("brier"))

    def break_even(self, costs: dict[str, Any]) -> float:
        return theory(self.costs.model_copy(update=costs))

    def cheapest(self, costs: dict[str, Any]) -> Any:
        """Return the threshold that costs least on the validation rows."""
        changed = self.costs.model_copy(update=costs)
        validation = threshold.payoffs(self._part("validation"), self.known, changed)
        return threshold.choice(validation).validation["cheapest"].threshold

    def acting(self, name: str, at: float) -> Any:
        return self._test.curve().set_index("threshold").loc[at, name]

    def cost(self, at: float) -> Any:
        return self._test.costs(at).sum()

    def confusion(self, cell: str) -> int:
        return int(getattr(self._test.confusion(0.5), cell))

    def group(self, grouping: str, group: str, name: str, at: float) -> Any:
        table = by_group(self._part("test"), self.known, grouping, at, self.costs)
        return table.set_index("group").loc[group, name]

    def share_stayed(self) -> Any:
        return 1 - self.fact("ingest", "cancel_rate")

    def median(self, column: str) -> float:
        return next(row.median for row in self.study.explore().summary if row.column == column)

    def pearson(self, among: str, first: str, second: str) -> Any:
        table = self.study.result(explore.TABLES["correlations"])
        keys = ["among", "method", "first", "second"]
        return table.set_index(keys).loc[(among, "pearson", first, second), "r"]

    def chi_square_of_any(self, column: str) -> float:
        """Return the statistic for whether `column` is above 0, against the outcome."""
        some, y = (self.bookings[column] > 0).astype("category"), self.bookings[schema.OUTCOME]
        table = rates.cancel_rates(some, y.to_numpy(), np.arange(len(y)))
        return rates.independence(table)["chi_square"]

    def discriminant_accuracy(self, plan: dict[str, Any]) -> float:
        """Return the mean over many draws. A category counts as its rank in sorted order."""
        columns = self.study.result(stages.COLUMNS).admitted
        table, y = self.bookings[columns].copy(), self.bookings[schema.OUTCOME].to_numpy()
        for name in table.select_dtypes("category"):
            table[name] = pd.factorize(table[name].astype("str"), sort=True)[0]
        X, fitted = table.to_numpy("float64"), round(plan["fit_share"] * len(y))
        rng, right = np.random.default_rng(self.study.config.seed), []
        for _ in range(plan["draws"]):
            fit, test = np.split(rng.choice(len(y), fitted + plan["test_rows"], False), [fitted])
            if 1 < y[fit].sum() < fitted - 1:  # a covariance needs two rows of each outcome
                p = Mahalanobis(shrinkage=0).fit(X[fit], y[fit]).predict_proba(X[test])[:, 1]
                right.append(np.mean((p > 0.5) == y[test]))
        return float(np.mean(right))


def _protocols(names: Sequence[str]) -> dict[str, list[Published]]:
    """Return the studies of the named protocols, or of all."""
    path = workspace.settings_folder() / "conf" / "reference.yaml"
    known = validated(Reference, {"protocols": read_yaml(path)}, str(path)).protocols
    for name in names:
        if name.upper() not in known:
            raise UserError(f"protocol={name}: no such protocol. Choose among {', '.join(known)}.")
    return {name.upper(): known[name.upper()] for name in names or known}


def _rows(protocol: str, study: Published, measures: Measures) -> Iterator[list[Any]]:
    for name, figure in study.figures.items():
        method, *arguments = figure.measure
        if not hasattr(Measures, method):
            raise UserError(f'conf/reference.yaml: "{name}" names no measure: {method}.')
        measured = float(getattr(measures, method)(*arguments))
        allowed = study.allow if figure.allow is None else figure.allow
        agrees = round(abs(measured - figure.published), 12) <= allowed
        title = f"{protocol}, {study.study}: {name}"
        yield [title, figure.published, measured, agrees, allowed, protocol, figure.known_gap]


def compared(names: Sequence[str], new: Callable[..., "Study"]) -> tuple[pd.DataFrame, list[str]]:
    """Return a row for each figure of these protocols, or of all that can run, and why not."""
    tables: dict[str, Study] = {}  # so that each is read once
    studies, lacking = [], []
    for protocol, its_studies in _protocols(names).items():
        try:
            for published in its_studies:
                if (key := fingerprint(published.of_the_table())) not in tables:
                    tables[key] = new(**published.of_the_table())
                studies.append((protocol, published, tables[key]))
        except UserError as error:
            lacking.append(f"Protocol {protocol} cannot run. {error}")
    if lacking and (names or not studies):
        raise UserError("\n".join(lacking))
    rows: list[list[Any]] = []
    for protocol, published, table in tqdm(studies, "Studies", leave=False, delay=2):
        study = table.run(stages.ingest).vary(**published.settings).run(stages.gate)
        rows += _rows(protocol, published, Measures(study))
    return pd.DataFrame(rows, columns=COLUMNS), lacking


def comparison_text(table: pd.DataFrame) -> str:
    rows, gaps = [], []
    for row in table.itertuples():
        measured = format(row.measured, "g" if row.published > 1 else ".4f")
        agrees = "yes" if row.agrees else "no, as known" if row.known_gap else "NO"
        rows.append([row.figure, f"{row.published:g}", measured, agrees])
        if not row.agrees:
            why = row.known_gap or f"Allowed: {row.allowance:g}."
            gaps.append(f"Does not reproduce: {row.figure}. {why}")
    figures = table_text(Table("Figures", ["", "Published", "Measured", "Agrees"], rows))
    return "\n".join([figures, f"\n{len(rows) - len(gaps)} of {len(rows)} figures agree.", *gaps])
