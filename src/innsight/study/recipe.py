"""A study's whole recipe, from raw rows to calibrated probabilities, as one estimator."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.pipeline import Pipeline
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d

from innsight.base.results import plain
from innsight.base.settings import validated
from innsight.study.added.kit import Kit
from innsight.study.boundary import known, source_columns
from innsight.study.dedupe import COPIES, booking_time_columns, deduped
from innsight.study.models import classifier, encoder
from innsight.study.parameters import PARAMETERS, RESERVED
from innsight.study.settings import Dedupe, Features, Model, Split, Training
from innsight.study.splits import held_out, splitter
from innsight.study.targets import TARGET
from innsight.study.training import encoded, one_blas_thread, trained
from innsight.table import schema
from innsight.table.description import Description
from innsight.table.headers import headers_of
from innsight.table.ingest import with_cancelling_days
from innsight.table.roles import with_roles
from innsight.table.rows import typed_rows
from innsight.table.values import among, as_categories

FAMILY_PARAMETERS = {name for family in PARAMETERS.values() for name in (*family, *RESERVED)}
OF_THE_MODEL = "model__"


def apart(parameters: dict[str, Any]) -> dict[str, Any]:
    """Return an estimator's parameters, with `model__` before a name that the recipe has too."""
    taken = CancellationClassifier._get_param_names()
    return {OF_THE_MODEL * (name in taken) + name: value for name, value in parameters.items()}


class CancellationClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """The model of a study, on a DataFrame of raw rows with one row for each booking.

    `fit` does what the study does with its training rows: it counts blocks, drops copies, weighs
    by recency, calibrates on the latest rows, and refits on all. Without dates it calibrates on a
    random share of the twins. The parameters are the study's settings of the same names, and the
    family's own, such as `num_leaves` or `C`. Indexing gives the steps of the fitted `pipeline_`.
    """

    def __init__(
        self,
        description: Description,
        columns: list[str],
        family: str = "lightgbm",
        *,
        dedupe: str = Dedupe().name,
        split: str = Split().name,
        validation_share: float = Split().validation_share,
        refit: bool = Split().refit,
        half_life: float | None = Training().half_life,
        calibration: str = Training().calibration,
        derived: bool = Features().derived,
        calendar: str = Features().calendar,
        min_count: int = Features().min_count,
        fill: str = Features().fill,
        max_rows: int | None = None,
        seed: int = 0,
        added: Sequence[str] = (),
        kit: bytes = b"",
        **parameters: Any,
    ) -> None:
        self.description, self.columns, self.family = description, columns, family
        self.dedupe, self.split, self.validation_share = dedupe, split, validation_share
        self.refit, self.half_life, self.calibration = refit, half_life, calibration
        self.derived, self.calendar, self.min_count, self.fill = derived, calendar, min_count, fill
        self.added, self.kit = added, kit  # own and declared features, and what computes them
        self.max_rows, self.seed, self._parameters = max_rows, seed, parameters

    @classmethod
    def from_pipeline(cls, pipeline: Pipeline, **recipe: Any) -> Self:
        """Return the fitted estimator around a study's pipeline."""
        rows, codes, model = pipeline["rows"], pipeline["codes"], pipeline["model"]
        return cls(
            rows.described(),
            list(rows.columns),
            model.family,
            derived=rows.derived,
            calendar=codes.calendar,
            min_count=codes.min_count,
            fill=model.fill,
            max_rows=model.max_rows,
            seed=model.seed,
            added=rows.added,
            kit=rows.kit,
            **apart(model.parameters),
            **recipe,
        )._holding(pipeline, np.array([0, 1]), 1)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {**super().get_params(deep), **self._parameters}

    def set_params(self, **params: Any) -> Self:
        """Set parameters. Another `family` starts from its library's defaults."""
        kept = self._parameters if params.get("family", self.family) == self.family else {}
        known = params.keys() - self._get_param_names() if TARGET in kept else FAMILY_PARAMETERS
        own = {name: params.pop(name) for name in list(params) if name in known}
        super().set_params(**params)
        self._parameters = kept | own
        return self

    def fit(self, X: pd.DataFrame, y: Any) -> Self:
        """Fit on raw rows. `y` has any two labels, and is the only outcome that is read."""
        values = plain(
            {**self.get_params(), "description": None, "kit": None}
        )  # grids hold numpy's numbers

        def settings(*names: str, **others: str) -> dict[str, Any]:
            return {key: values[name] for key, name in ({n: n for n in names} | others).items()}

        own = {name.removeprefix(OF_THE_MODEL): values[name] for name in self._parameters}
        if TARGET in own:  # its values may be objects
            own = {name.removeprefix(OF_THE_MODEL): v for name, v in self._parameters.items()}
        model = validated(Model, own | settings("max_rows", name="family"), "family")
        features = validated(
            Features, settings(*Features.model_fields.keys() - {"own"}), "features"
        )
        training = validated(Training, settings("half_life", "calibration"), "training")
        split = validated(Split, settings("validation_share", "refit", name="split"), "split")
        dedupe = validated(Dedupe, settings(name="dedupe"), "dedupe")

        check_classification_targets(labels := column_or_1d(y, warn=True))
        check_consistent_length(_frame(X), labels)
        classes, codes = np.unique(labels, return_inverse=True)
        if len(classes) != 2:
            raise ValueError(
                f"Only binary classification is supported. y has {len(classes)} class(es): give "
                "one label to the bookings that cancelled, and another to the rest."
            )
        bookings, rows = self._typed(X)
        cancelled = self._cancelled(classes, getattr(y, "name", None), bookings, codes[rows])
        bookings[schema.OUTCOME] = (codes[rows] == cancelled).astype("float64")
        kit = self.kit
        if COPIES not in bookings:
            if self.added:  # these rows are the new model's whole history
                bookings = with_cancelling_days(bookings, self.description)
                kit, added = Kit(kit).renewed(self.added, bookings, self.description)
                bookings = bookings.assign(**added)
            bookings = self._studied(bookings, dedupe)

        if split.in_time and schema.ARRIVAL not in bookings:
            split = split.model_copy(update={"name": "grouped"})
        outer = splitter(split, dedupe, seed=values["seed"])
        fit, validation = held_out(bookings, outer, split.validation_share)
        part = np.full(len(bookings), "train", object)
        part[fit], part[validation] = "fit", "validation"
        if bookings[schema.OUTCOME].take(fit).nunique() < 2 or not len(validation):
            part[:] = "fit"  # too few rows to spare any for a calibration
            training = training.model_copy(update={"calibration": "none"})
        steps = encoder(self.description, self.columns, features, self.added, kit)
        folds = encoded(bookings, pd.DataFrame({"fold 0": part}), steps)
        unfitted = classifier(self.description, model, features, values["seed"])
        with one_blas_thread():
            (pipeline,) = trained(bookings, folds, unfitted, split, training).pipelines
        return self._holding(pipeline, classes, cancelled)

    def _typed(self, X: pd.DataFrame) -> tuple[pd.DataFrame, np.ndarray]:
        """Return the rows that ingest would keep, with their roles, and their positions."""
        if COPIES in X:  # a study's own rows, whose copies have been dealt with
            return X.reset_index(drop=True), np.arange(len(X))
        description, roles = self.description, self.description.roles
        raw = X.drop(columns=list(headers_of(X, roles.inputs("outcome")).values()))
        undated = len(headers_of(raw, roles.inputs("arrival"))) < len(roles.inputs("arrival"))
        needed = self._inputs()
        typed = typed_rows(raw, description, needed, keep_undated=undated).frame
        return with_roles(typed, description), typed[schema.ROW].to_numpy()

    def _inputs(self) -> list[str]:
        inputs = source_columns(self.description, self.columns)
        return list(dict.fromkeys([*inputs, *Kit(self.kit).needs(self.added)]))

    def _cancelled(
        self, classes: np.ndarray, name: Any, bookings: pd.DataFrame, codes: np.ndarray
    ) -> int:
        """Return which class is the cancellations, whose chance rises with the lead time.

        That is 1 or True, or else the one that the description names, or else the one booked
        earlier. The outcome's own column is always read as described.
        """
        outcome = self.description.roles.outcome
        if classes.tolist() == [0, 1] and name != outcome.column:
            return 1
        if (named := among(as_categories(pd.Series(classes)), outcome.cancelled)).sum() == 1:
            return int(named.argmax())
        lead = bookings.get(schema.LEAD)
        return 0 if lead is not None and lead[codes == 0].mean() > lead[codes == 1].mean() else 1

    def _studied(self, bookings: pd.DataFrame, dedupe: Dedupe) -> pd.DataFrame:
        """Return the rows to learn from. Without every booking-time column, no copy can be told."""
        present = {n: column for n, column in self.description.columns.items() if n in bookings}
        if not present.keys() >= set(booking_time_columns(self.description)):
            dedupe = Dedupe(name="keep")
        kept = deduped(bookings, self.description.model_copy(update={"columns": present}), dedupe)
        return known(bookings, kept, self.description, self.columns)

    def _holding(self, pipeline: Pipeline, classes: np.ndarray, cancelled: int) -> Self:
        self.pipeline_, self.classes_, self.cancelled_ = pipeline, classes, classes[cancelled]
        self.feature_names_in_ = np.array(self._inputs(), object)
        self.n_features_in_ = len(self.feature_names_in_)
        return self

    def predict_proba(self, X: pd.DataFrame) -> np.ndarray:
        """Return a column for each of `classes_`. Give a block's rows together, copies included."""
        check_is_fitted(self)
        both = np.asarray(self.pipeline_.predict_proba(_frame(X)))
        return both if self.cancelled_ == self.classes_[1] else both[:, ::-1]

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        """Return the likelier label. A decision should rest on the costs' threshold instead."""
        second = self.predict_proba(X)[:, 1] >= 0.5
        return np.asarray(self.classes_[second.astype(int)])

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Return the features that the family sees. Derived ones start with "@"."""
        return np.asarray(self["codes"].get_feature_names_out())

    def __getitem__(self, step: str | int | slice) -> Any:
        check_is_fitted(self)
        return self.pipeline_[step]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.categorical = True
        return tags

    def __repr__(self, N_CHAR_MAX: int = 700) -> str:
        """Name the description and count the columns, which in full would hide all else."""
        usual = type(self)(self.description, self.columns, "", kit=self.kit).get_params()
        changed = [f"{k}={v!r}" for k, v in self.get_params().items() if usual.get(k, ...) != v]
        table = f"<{len(self.columns)} columns of {self.description.name}>"
        return f"{type(self).__name__}({', '.join([table, *changed])})"


def _frame(X: Any) -> pd.DataFrame:
    if not isinstance(X, pd.DataFrame):
        raise TypeError(f"X must be a DataFrame with the table's columns, not {type(X).__name__}.")
    return X


def recipe_of(dedupe: Dedupe, split: Split, training: Training) -> dict[str, Any]:
    """Return the parameters that a fitted pipeline does not show, unless they are the defaults."""

    def recipe(dedupe: Dedupe, split: Split, training: Training) -> dict[str, Any]:
        shares = split.model_dump(include={"validation_share", "refit"})
        weights = training.model_dump(exclude={"trials"})
        return {"dedupe": dedupe.name, "split": split.name, **shares, **weights}

    usual = recipe(Dedupe(), Split(), Training())
    return {k: value for k, value in recipe(dedupe, split, training).items() if value != usual[k]}
