"""Any classifier, from a file or as an object, goes wherever a shipped one does."""

import shutil
import sys

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import ExtraTreesClassifier, HistGradientBoostingClassifier
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder
from sklearn.svm import SVC
from xgboost import XGBClassifier

import innsight
from innsight import Study, UserError
from innsight.base import workspace
from innsight.desk.reasons import effects_of
from innsight.entry.config import settings
from innsight.study import stages, targets, training
from innsight.study.model_file import SavedModel
from innsight.study.results import Tuning
from innsight.study.trials import tuning_runs, tuning_section, verdict

OWN = """
import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin

class Rate(ClassifierMixin, BaseEstimator):
    def __init__(self, seed=0, keep_code=False):
        self.seed, self.keep_code = seed, keep_code
    def fit(self, X, y, sample_weight=None):
        self.rate_ = np.average(y, weights=sample_weight)
        self.link_ = (lambda p: p) if self.keep_code else None
        return self
    def predict_proba(self, X):
        return np.tile([1 - self.rate_, self.rate_], (len(X), 1))
"""
BY_NAME = make_column_transformer(
    (OneHotEncoder(handle_unknown="ignore"), make_column_selector(dtype_include="category")),
    ("passthrough", ["lead_time"]),
)
MODELS = {
    "histogram": HistGradientBoostingClassifier(max_iter=8),
    "xgboost": XGBClassifier(n_estimators=8, max_depth=3, n_jobs=1),
    "pipeline": make_pipeline(SelectKBest(k=9), LogisticRegression(class_weight={0: 1, 1: 2})),
    "columns": make_pipeline(BY_NAME, ExtraTreesClassifier(5, min_samples_leaf=20)),
}


@pytest.fixture
def study_of(simulation):
    table = simulation.table[::2]
    return lambda model, **more: Study(dataset="portugal", data=table, model=model, **more)


@pytest.fixture
def models(tmp_path, monkeypatch):
    """The folder of models in a workspace that has a class of its own."""
    shutil.copytree(workspace.template() / "conf", tmp_path / "conf")
    (tmp_path / "params.yaml").write_text("seed: 0")
    (tmp_path / "rates.py").write_text(OWN)
    monkeypatch.setattr(sys, "path", [*sys.path])
    yield tmp_path / "conf" / "model"
    sys.modules.pop("rates", None)


@pytest.mark.filterwarnings("ignore::UserWarning", "ignore::RuntimeWarning")
@pytest.mark.parametrize("name", MODELS)
def test_an_object_is_studied_saved_and_explained(name, study_of, new):
    study = study_of(MODELS[name])
    assert repr(targets.built(targets.as_settings(MODELS[name])))[:60] == repr(MODELS[name])[:60]
    assert study.scores.test.roc_auc > 0.6
    opened = SavedModel.from_bytes(bytes(study.result(stages.MODEL)), "model").estimator()
    assert (opened.predict_proba(new[:50]) == study.model.predict_proba(new[:50])).all()
    assert opened["model"].native_ == (name != "pipeline")
    codes = opened[:-1].transform(new[:200])
    effects = effects_of(opened["model"])(codes)
    lead = list(codes).index("lead_time")
    assert np.corrcoef(effects[:, lead], codes["lead_time"])[0, 1] > 0.3
    unweighted = study.vary(training={"half_life": None})
    assert unweighted.scores.test.log_loss != study.scores.test.log_loss


def test_categories_are_native_unless_asked_otherwise(study_of):
    native = study_of(MODELS["histogram"]).model["model"]
    assert native.estimator_.is_categorical_.sum() > 5
    dense = study_of(MODELS["histogram"], **{"model.encoding": "one_hot"}).model["model"]
    assert dense.estimator_.is_categorical_ is None


def test_a_file_and_an_object_give_the_shipped_models_numbers(models, study_of):
    (models / "mine.yaml").write_text("_target_: sklearn.linear_model.LogisticRegression\nC: 0.01")
    (models / "old.yaml").write_text("name: logistic\nC: 0.01")
    studies = [study_of(model) for model in ("mine", "old", LogisticRegression(C=0.01))]
    assert len({study.scores.test.log_loss for study in studies}) == 1
    assert [s.config.model.name for s in studies] == ["mine", "logistic", "LogisticRegression"]


def test_the_seed_moves_a_model_that_has_its_own(study_of):
    study = study_of(ExtraTreesClassifier(3, random_state=7))
    assert study.model["model"].estimator_.random_state == 7
    assert study.vary(seed=1).scores.test.log_loss != study.scores.test.log_loss


@pytest.mark.parametrize(
    ("model", "more", "message"),
    [
        (XGBClassifier(max_dept=3), {}, 'Did you mean "max_depth"'),
        (
            XGBClassifier(n_estimators=2, booster="gblinear", max_depth=3),
            {"model.encoding": "one_hot"},
            "no effect",
        ),
        (SVC(), {}, "has no predict_proba"),
        (SVC, {}, "is a class"),
        ({"_target_": "sklearn.nowhere.Model"}, {}, "cannot be imported"),
        (make_pipeline(FunctionTransformer(lambda x: x), LogisticRegression()), {}, "be stored"),
        (KNeighborsClassifier(), {"training.half_life": 9}, "cannot weigh rows"),
        (XGBClassifier(), {"features.fill": "zero"}, "features.fill would have no effect"),
        (XGBClassifier(), {"model.search.dept": [1, 3]}, 'takes no "dept"'),
        (HistGradientBoostingClassifier(max_iter=-1), {}, "max_iter"),
        ("logistic", {"model.search.C": [3, 1]}, "LOW, HIGH"),
        ("logistic", {"model.search.C": [1, 3]}, "nothing is tuned"),
        ("blend", {"model.weights": [1]}, "one number for each member"),
        ("blend", {"model.members": ["forest", "logistik"]}, 'Did you mean "logistic"'),
    ],
)
def test_what_cannot_work_is_refused(study_of, model, more, message):
    with pytest.raises(UserError, match=message):
        study_of(model, **more).run()


def test_a_model_that_cannot_be_stored_is_not_trained(models, study_of, monkeypatch):
    monkeypatch.setattr(training, "trained", lambda *_: pytest.fail("It was trained."))
    with pytest.raises(UserError, match="cannot be stored as data"):
        study_of({"_target_": "rates.Rate", "keep_code": True}).run()


def test_a_saved_model_opens_only_where_its_class_is_named(models, study_of, monkeypatch, new):
    study = study_of({"_target_": "rates.Rate", "seed": 3})
    path = study.save(stages.train) / stages.MODEL
    targets.built_here.clear()
    del sys.modules["rates"]
    with pytest.raises(UserError, match=r"INNSIGHT_TRUST=rates\.Rate"):
        innsight.load(path)
    assert "rates" not in sys.modules
    assert innsight.load(path, trust=["rates"]).get_params()["model__seed"] == 3
    with monkeypatch.context() as patch:
        patch.setenv("INNSIGHT_TRUST", "rates.Rate")
        assert innsight.load(path).family == "Rate"
    (models / "mine.yaml").write_text("_target_: rates.Rate")
    del sys.modules["rates"]  # as in a new process
    sys.path.remove(str(workspace.root()))
    refitted = clone(innsight.load(path)).fit(new[:400], np.arange(400) % 2)
    assert refitted["model"].estimator_.seed == 3


def test_a_saved_models_settings_name_no_other_code(study_of):
    saved = study_of("logistic").result(stages.MODEL)
    saved.pipeline["model"].parameters["_target_"] = "builtins.print"
    with pytest.raises(UserError, match=r"holds builtins\.print"):
        SavedModel.from_bytes(bytes(saved), "model").estimator()


def test_editing_an_own_class_changes_the_settings(models, tmp_path):
    (models / "mine.yaml").write_text("_target_: rates.Rate")
    before = settings({"model": "mine"}).values("model")
    (tmp_path / "rates.py").write_text(OWN.replace("1 - ", "1.0 - "))
    assert settings({"model": "mine"}).values("model") != before


def test_a_blend_is_the_weighted_mean_of_its_members(study_of):
    members, plain = ["lightgbm", "logistic"], {"training.calibration": "none"}
    blend = study_of({"name": "blend", "members": members, "weights": [3, 1]}, **plain)
    first, second = (study_of(name, **plain).predictions["p"] for name in members)
    assert blend.predictions["p"].tolist() == pytest.approx(
        list(0.75 * first + 0.25 * second), abs=1e-5
    )


def test_tuning_searches_the_files_space_and_shows_its_trials(models, study_of):
    (models / "mine.yaml").write_text(
        "_target_: xgboost.XGBClassifier\nn_estimators: 1\nlearning_rate: 0.1\nn_jobs: 1\n"
        "search: {n_estimators: [15, 25], max_depth: {choices: [2, 3]}}"
    )
    study = study_of("mine", training={"trials": 3})
    tuning = study.tuning()
    assert all(15 <= trial.parameters["n_estimators"] <= 25 for trial in tuning.trials)
    assert study.model["model"].estimator_.max_depth == tuning.parameters["max_depth"] in (2, 3)
    assert "Tuning beat the defaults" in study.summary()
    assert len(tuning.plot().axes[0].lines[0].get_xdata()) == 3
    assert len(tuning_section(study._results).evidence[1].rows) == 3
    runs = tuning_runs(study.config, study._results)
    losses = [child.metrics["search_log_loss"] for child, _ in runs]
    assert len(losses) == 3 and min(losses) == runs[0][1].metrics["search_log_loss"]


@pytest.mark.parametrize(
    ("change", "words"),
    [(-0.02, "beat"), (-0.005, "did not clearly beat"), (0.02, "lost to"), (None, "did not beat")],
)
def test_the_verdict_rests_on_rows_that_the_search_never_saw(change, words):
    best = {"parameters": {"C": 1} if change else {}, "validation_change": change}
    tuning = Tuning(untuned_log_loss=0.6, log_loss=0.5, validation_margin=0.01, **best)
    assert verdict(tuning).startswith(f"Tuning {words} the defaults")
