"""The public API, with the values that people pass in Python."""

import pickle
import traceback
from concurrent.futures import ThreadPoolExecutor

import hydra
import numpy as np
import pandas as pd
import pytest

import innsight
from innsight.table.simulate import simulate

FRAME = simulate(3000).table


@pytest.fixture(scope="module")
def study():
    return innsight.Study(dataset="portugal", data=FRAME, model="logistic")


def test_a_terminal_shows_a_result_as_text_and_a_report_in_a_line(study):
    assert repr(study.scores) == str(study.scores)
    assert f"AUC {study.scores.test.roc_auc:.3f}" in repr(study.scores)
    assert len(repr(study.report())) < 100
    comparison = innsight.compare(study, study)
    assert repr(comparison) == str(comparison) == comparison._repr_markdown_()


def test_a_result_is_pickled_without_the_rows_and_equals_its_copy(study):
    pickled = pickle.dumps(study.scores)
    assert len(pickled) < 10_000
    assert pickle.loads(pickled) == study.scores != study.vary(model="baseline").scores
    assert "roc_auc" in repr(pickle.loads(pickled))


def test_a_set_stands_for_a_list_and_a_numpy_number_for_a_number(study):
    assert study.vary(boundary={"drop": {"meal", "agent"}}).config.boundary.drop == (
        "agent",
        "meal",
    )
    assert study.vary(books={"horizons": range(1, 3)}).config.books.horizons == (1, 2)
    sheet = study.predict(FRAME.tail(), reasons=np.int64(1))
    assert sheet.equals(study.predict(FRAME.tail(), reasons=1))


@pytest.mark.parametrize("table", [FRAME["adr"], FRAME.to_numpy(), [FRAME, FRAME]])
def test_what_is_no_table_is_refused_without_its_values(study, table):
    with pytest.raises(innsight.UserError, match=r"^data= takes one pandas DataFrame .{,50}$"):
        study.vary(data=table)
    with pytest.raises(innsight.UserError, match="as a DataFrame or a path"):
        study.predict(table)


def test_a_table_given_as_the_description_is_sent_to_data():
    with pytest.raises(innsight.UserError, match="Give data=frame"):
        innsight.Study(dataset=FRAME)


def test_a_traceback_gives_the_keyword_for_an_option():
    with pytest.raises(innsight.UserError) as raised:
        innsight.describe(FRAME, target="is_canceled", lead_time="--none")
    assert traceback.format_exception(raised.value)[-1] == "In Python, --lead-time is lead_time=\n"


def test_a_study_is_made_within_the_callers_own_hydra_and_in_threads(tmp_path):
    def walk(cost):
        return innsight.Study(costs={"walk": cost}).config.costs.walk

    (tmp_path / "mine.yaml").write_text("answer: 42")
    with (
        hydra.initialize_config_dir(str(tmp_path), version_base=None),
        ThreadPoolExecutor() as pool,
    ):
        assert list(pool.map(walk, [1, 2, 3, 4])) == [1, 2, 3, 4]
        assert hydra.compose("mine").answer == 42


def test_an_opened_study_refuses_to_vary(tmp_path):
    with pytest.raises(innsight.UserError, match="computes nothing anew"):
        innsight.Study.open(tmp_path).vary(seed=1)


def test_a_search_may_be_a_row_with_blanks():
    recommender = innsight.Recommender(simulate={"rows": 3000})
    row = pd.Series({"srch_destination_id": 3, "hotel_market": pd.NA})
    advice = recommender.recommend(search={"srch_destination_id": 3})
    assert str(recommender.recommend(search=row)) == str(advice) != str(recommender.recommend(3))


def test_a_notebook_shows_keywords_where_the_terminal_shows_options():
    description = innsight.describe(FRAME.rename(columns={"hotel": "kind"}), target="is_canceled")
    assert "No --property was found" in str(description)
    for shown in (repr(description), description._repr_html_()):
        assert "No property= was found" in shown and "--property" not in shown
