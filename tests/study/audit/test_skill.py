import numpy as np
import pytest
from scipy.stats import norm
from sklearn.datasets import load_breast_cancer

from innsight.study.audit import audit
from innsight.table.description import Outcome


def test_a_duration_that_follows_the_outcome_is_suspect(table, rng):
    table["x"] = rng.exponential(np.where(table["y"], 600, 100))
    column = audit(table, "y").columns["x"]
    finding = column.evidence[0]
    assert (column.verdict, column.timing, finding.code) == ("suspect", None, "dominant-column")
    alone = audit(table.drop(columns="x"), "y")
    assert {column.verdict for column in alone.columns.values()} == {"clear"}
    assert finding.numbers["roc_auc_without"] == pytest.approx(0.75, abs=0.03)


def test_near_functions_of_one_late_amount_do_not_cover_for_each_other(table, rng, flags):
    x = rng.normal(size=len(table)) + 1.15 * table["y"]
    family = {"x": x, "tax": np.exp(x) / 10, "band": (2 * x).round().map("band {}".format)}
    assert flags(table.assign(**family)) == dict.fromkeys(family, ("suspect", "dominant-column"))


def test_separate_columns_far_stronger_than_booking_data_are_each_suspect(table, rng, flags):
    strong = {name: rng.normal(size=len(table)) + 1.4 * table["y"] for name in "pqrs"}
    assert flags(table.assign(**strong)) == dict.fromkeys(strong, ("suspect", "too-strong"))
    columns = audit(table.assign(**strong), Outcome(column="y", cancelled=["1"])).columns
    expected = norm.cdf(1.4 / np.sqrt(2))
    assert columns["p"].evidence[0].numbers["roc_auc"] == pytest.approx(expected, abs=0.02)


def test_strong_honest_predictors_are_clear(flags):
    assert flags(load_breast_cancer(as_frame=True).frame.rename(columns={"target": "y"})) == {}


def test_an_id_is_flagged_only_if_its_order_tells(table, rng, flags):
    def numbered(weight):
        order = np.argsort(np.argsort(weight * table["y"] + rng.random(len(table))))
        return table.assign(x=[f"B{number}" for number in order])

    assert flags(numbered(0)) == {}
    assert flags(numbered(0.3)) == {"x": ("suspect", "telling-id")}
    assert flags(numbered(1)) == {"x": ("leak", "disguised-outcome")}


def test_row_order_is_noted_only_beyond_what_the_columns_explain(table):
    def codes(frame):
        return [finding.code for finding in audit(frame, "y").table]

    assert codes(table) == codes(table.sort_values("a")) == []
    assert codes(table.sort_values("y")) == ["telling-order"]
