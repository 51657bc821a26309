import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from innsight.table import schema

MODEL = ("--model", "data/model.skops")


@pytest.fixture
def review(innsight, study):
    shutil.copytree(study, ".", dirs_exist_ok=True)

    def run(scored, later, saved="saved.csv"):
        if scored is not None:
            scored.to_csv("new.csv", index=False)
            innsight("predict", "new.csv", "--out", saved, "--reasons", "0", *MODEL)
        later.to_csv("later.csv", index=False)
        done = innsight("review", saved, "later.csv")
        assert done.returncode == 0, done.stderr
        return json.loads(Path("metrics/review.json").read_text())

    return run


def test_it_finds_the_evaluation_again_in_a_shuffled_export(review, new, simulation, study):
    found = review(new, simulation.table.sample(frac=1, random_state=0))
    scores = json.loads((study / "metrics/scores.json").read_text())
    assert found["verdict"] == "keep"
    assert found["bookings"]["counts"]["not_found"] == 0
    assert found["bookings"]["rows"] == pytest.approx(scores["rows"]["test"], rel=0.01)
    assert found["bookings"]["roc_auc"]["value"] == pytest.approx(
        scores["test"]["roc_auc"], abs=0.003
    )


def test_a_wave_of_cancellations_calls_for_a_refit(review, new, simulation):
    table = simulation.table
    later = table.assign(is_canceled=table["is_canceled"].mask(simulation.party % 4 == 0, 1))
    found = review(new, later)
    assert found["verdict"] == "refit"
    assert "the probabilities run low" in found["faults"]


def test_an_export_of_survivors_does_not_condemn_the_model(review, new, simulation, bookings):
    left = ~(bookings[schema.CANCELLED_ON] < bookings[schema.ARRIVAL] - pd.Timedelta(days=14))
    found = review(new[left], simulation.table)
    assert found["bookings"]["error"]["low"] > 0.1
    assert found["bookings"]["absent_cancellations"] > 1000
    assert found["verdict"] == "keep"


def test_early_cancellations_of_future_arrivals_are_no_verdict(review, new, simulation, bookings):
    today, table = pd.Timestamp("2017-03-01"), simulation.table
    later = table.assign(
        is_canceled=table["is_canceled"].mask(table["reservation_status_date"] > today)
    )
    made = bookings[schema.BOOKED] <= today
    found = review(new[made & (bookings[schema.ARRIVAL] > today)], later[made])
    assert (found["verdict"], found["bookings"]["rows"]) == ("wait", 0)


def test_nightly_error_is_counted_from_the_books_of_that_day(
    review, innsight, export, simulation, bookings
):
    as_of = pd.Timestamp("2017-06-01")
    done = innsight(
        "overbook", export, "--as-of", "2017-06-01", "--out", "nights.xlsx", "books.min_rooms=1"
    )
    assert done.returncode == 0, done.stderr
    saved = pd.read_excel("nights.xlsx", engine="calamine").query("scope == 'arrivals'")
    lost = bookings[(bookings[schema.BOOKED] <= as_of) & (bookings[schema.CANCELLED_ON] >= as_of)]
    counts = lost.groupby([schema.PROPERTY, schema.ARRIVAL]).size()
    actual = [counts.get(cell, 0) for cell in zip(saved["property"], saved["night"], strict=True)]
    found = review(None, simulation.table, "nights.xlsx")["nights"]["arrivals"]
    assert found["nights"] == len(saved) > 50
    assert found["absolute_error"]["value"] == pytest.approx(
        np.abs(saved["forecast"] - actual).mean()
    )


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["saved.csv"], "then a later export"),
        (["later.csv", "saved.csv"], "later.csv: is no sheet of"),
        (["saved.csv", "new.csv"], 'new.csv: has no column "is_canceled"'),
        (["saved.csv", "other.csv"], "other.csv: holds none of the saved bookings"),
    ],
)
def test_a_mistake_is_named(review, innsight, new, simulation, words, message):
    review(new[:20], simulation.table[:20])
    simulation.table[100:120].to_csv("other.csv", index=False)
    done = innsight("review", *words)
    assert done.returncode == 2
    assert message in done.stderr


def test_without_dates_the_rows_that_the_model_learnt_from_are_left_out(innsight):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {"price": rng.permutation(900) + 50.5, "cancelled": rng.integers(0, 2, 900)}
    )
    table[:600].to_csv("old.csv", index=False)
    table.to_csv("later.csv", index=False)
    Path("hotel.yaml").write_text(
        "file: old.csv\nroles: {outcome: {column: cancelled, cancelled: [1], stayed: [0]}}\n"
        "columns: {price: {kind: number, timing: booking}}\n"
    )
    for words in (
        ("run", "dataset=hotel.yaml", "split=grouped"),
        ("predict", "later.csv", "--out", "saved.csv"),
        ("review", "saved.csv", "later.csv"),
    ):
        done = innsight(*words)
        assert done.returncode == 0, done.stderr
    found = json.loads(Path("metrics/review.json").read_text())["bookings"]
    assert (found["counts"]["learnt_from"], found["rows"]) == (600, 300)
