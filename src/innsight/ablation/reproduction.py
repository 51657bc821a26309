"""Published figures beside measured ones. The ordinary stages and functions do the work."""

from collections.abc import Iterator, Sequence
from functools import cached_property, reduce
from operator import getitem
from typing import Any

import numpy as np
import pandas as pd
from tqdm import tqdm

from innsight.ablation.protocols import Study
from innsight.ablation.stages import AblationConfig
from innsight.base.artifacts import Results
from innsight.base.settings import fingerprint
from innsight.decisions import threshold
from innsight.decisions.groups import by_group
from innsight.decisions.pricing import theory
from innsight.errors import UserError
from innsight.explore import statistics as exploring
from innsight.study import calibration, stages
from innsight.study import evaluation as evaluate
from innsight.study import fitting as encode
from innsight.study import fitting as train
from innsight.study import rates as association
from innsight.study.baselines import rate_by
from innsight.study.dedupe import COPIES
from innsight.study.encoding import categories_of
from innsight.study.estimators import Mahalanobis
from innsight.study.scores import Ranking, scores
from innsight.table import schema


class Measures:
    """Figures of one study of an ingested `table`. A model is fitted only if one needs it."""

    def __init__(self, config: AblationConfig, table: Results) -> None:
        self.config, self.results = config, table.branch()
        for stage in (stages.dedupe, stages.boundary, stages.split, stages.gate):
            stage.run(config, self.results)
        self.bookings = self.results["data/bookings.parquet"]
        # The published figures count each studied row once.
        self.known = self.results["data/known.parquet"].assign(**{COPIES: 1})

    @cached_property
    def _trained(self) -> Results:
        train.run_train(self.config, self.results)
        return self.results

    def _part(self, part: str) -> pd.DataFrame:
        predictions = self._trained["data/predictions.parquet"]
        return predictions[predictions["part"] == part]

    @cached_property
    def _test(self) -> threshold.Payoffs:
        return threshold.ledger(self._part("test"), self.known, self.config.costs)

    @cached_property
    def _scores(self) -> dict[str, Any]:
        return evaluate.scored(self._trained)

    def fact(self, step: str, *keys: str) -> Any:
        return reduce(getitem, keys, self.results[f"metrics/{step}.json"])

    def score(self, name: str) -> Any:
        return self._scores["test"][name]

    def constant(self, name: str) -> Any:
        return self._scores["baselines"]["constant"][name]

    def of_model(self, name: str) -> Any:
        return self._trained["metrics/model.json"][name]

    def alone(self, column: str) -> float:
        """Return the test AUC of a number as it stands, or of a category by its training rate."""
        if encode.FOLDS not in self.results:
            encode.run_encode(self.config, self.results)
        fold, y = self.results[encode.FOLDS][0], self.known[schema.OUTCOME].to_numpy()
        values = fold.codes[column].to_numpy()
        if column in categories_of(fold.codes):
            values = rate_by(fold.codes, column, y, fold.train)
        return Ranking(y[fold.test], values[fold.test]).roc_auc()

    def odds_ratio(self, column: str) -> Any:
        return next(r["odds_ratio"] for r in self.of_model("odds_ratios") if r["feature"] == column)

    def coefficient(self, column: str) -> Any:
        return np.log(self.odds_ratio(column))

    def isotonic_helps(self) -> bool:
        validation, test = self._part("validation"), self._part("test")
        repair = calibration.fitted("isotonic", *(validation[c].to_numpy() for c in ("p", "y")))
        return bool(scores(test["y"], repair(test["p"].to_numpy()))["brier"] < self.score("brier"))

    def break_even(self, costs: dict[str, Any]) -> float:
        return theory(self.config.costs.model_copy(update=costs))

    def cheapest(self, costs: dict[str, Any]) -> Any:
        """Return the threshold that costs least on the validation rows."""
        changed = self.config.costs.model_copy(update=costs)
        validation = threshold.ledger(self._part("validation"), self.known, changed)
        return threshold.choice(validation)["validation"]["cheapest"]["threshold"]

    def acting(self, name: str, at: float) -> Any:
        return self._test.curve().set_index("threshold").loc[at, name]

    def cost(self, at: float) -> Any:
        return self._test.costs(at).sum()

    def confusion(self, cell: str) -> int:
        return self._test.confusion(0.5)[cell]

    def group(self, grouping: str, group: str, name: str, at: float) -> Any:
        table = by_group(self._part("test"), self.known, grouping, at, self.config.costs)
        return table.set_index("group").loc[group, name]

    def share_stayed(self) -> Any:
        return 1 - self.fact("ingest", "cancel_rate")

    def median(self, column: str) -> Any:
        summary = exploring.summary(self.bookings, self.config.dataset)
        return summary.set_index("column").loc[column, "median"]

    def pearson(self, among: str, first: str, second: str) -> Any:
        numbers = [name for name in (first, second) if name != exploring.CANCELLED]
        table = exploring.correlations(self.bookings, numbers)
        keys = ["among", "method", "first", "second"]
        return table.set_index(keys).loc[(among, "pearson", first, second), "r"]

    def chi_square_of_any(self, column: str) -> float:
        """Return the statistic for whether `column` is above 0, against the outcome."""
        some, y = (self.bookings[column] > 0).astype("category"), self.bookings[schema.OUTCOME]
        rates = association.cancel_rates(some, y.to_numpy(), np.arange(len(y)))
        return association.independence(rates)["chi_square"]

    def discriminant_accuracy(self, plan: dict[str, Any]) -> float:
        """Return the mean over many draws. A category counts as its rank in sorted order."""
        columns = self.fact("boundary", "admitted")
        table, y = self.bookings[columns].copy(), self.bookings[schema.OUTCOME].to_numpy()
        for name in table.select_dtypes("category"):
            table[name] = pd.factorize(table[name].astype("str"), sort=True)[0]
        X, fitted = table.to_numpy("float64"), round(plan["fit_share"] * len(y))
        rng, right = np.random.default_rng(self.config.seed), []
        for _ in range(plan["draws"]):
            fit, test = np.split(rng.choice(len(y), fitted + plan["test_rows"], False), [fitted])
            if 1 < y[fit].sum() < fitted - 1:  # a covariance needs two rows of each outcome
                p = Mahalanobis(shrinkage=0).fit(X[fit], y[fit]).predict_proba(X[test])[:, 1]
                right.append(np.mean((p > 0.5) == y[test]))
        return float(np.mean(right))


COLUMNS = ["figure", "published", "measured", "agrees", "allowance", "protocol", "known_gap"]


def _rows(protocol: str, study: Study, measures: Measures) -> Iterator[list[Any]]:
    for name, figure in study.figures.items():
        method, *arguments = figure.measure
        if not hasattr(Measures, method):
            raise UserError(f'conf/reference.yaml: "{name}" names no measure: {method}.')
        measured = float(getattr(measures, method)(*arguments))
        allowed = study.allow if figure.allow is None else figure.allow
        agrees = round(abs(measured - figure.published), 12) <= allowed
        title = f"{protocol}, {study.study}: {name}"
        yield [title, figure.published, measured, agrees, allowed, protocol, figure.known_gap]


def compared(studies: Sequence[tuple[str, Study, AblationConfig]]) -> pd.DataFrame:
    """Return a row for each figure of these studies, each given after its protocol's name."""
    tables: dict[str, Results] = {}
    rows: list[list[Any]] = []
    for protocol, study, config in tqdm(studies, "Studies", leave=False, delay=2):
        key = fingerprint(config.values(*stages.ingest.settings))
        if key not in tables:
            tables[key] = Results()
            stages.ingest.run(config, tables[key])
        rows += _rows(protocol, study, Measures(config, tables[key]))
    return pd.DataFrame(rows, columns=COLUMNS)
