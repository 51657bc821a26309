import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from innsight import Study
from innsight.base.artifacts import Results
from innsight.base.sections import section_text
from innsight.monitoring.report import review_section
from innsight.monitoring.results import REVIEW
from innsight.study.stages import SCORES
from innsight.table import schema

MODEL = ("--model", "data/model.skops")
AT_BOOKING = ("--as-of", "2030-01-01")  # when no booking is open


@pytest.fixture
def review(innsight, study):
    shutil.copytree(study, ".", dirs_exist_ok=True)

    def run(scored, later, saved="saved.csv", words=AT_BOOKING):
        if scored is not None:
            scored.to_csv("new.csv", index=False)
            innsight("predict", "new.csv", "--out", saved, "--reasons", "0", *MODEL, *words)
        later.to_csv("later.csv", index=False)
        done = innsight("review", saved, "later.csv")
        assert done.returncode == 0, done.stderr
        return Results(Path())[REVIEW]

    return run


def test_it_finds_the_evaluation_again_in_a_shuffled_export(review, new, simulation, study):
    result = review(new, simulation.table.sample(frac=1, random_state=0))
    scores = Results(study)[SCORES]
    assert result.verdict == "keep"
    assert result.bookings.counts.not_found == 0
    assert result.bookings.rows == pytest.approx(scores.rows.test, rel=0.01)
    assert result.bookings.roc_auc.value == pytest.approx(scores.test.roc_auc, abs=0.003)


def test_a_wave_of_cancellations_calls_for_a_refit(review, new, simulation):
    table = simulation.table
    later = table.assign(is_canceled=table["is_canceled"].mask(simulation.party % 4 == 0, 1))
    result = review(new, later)
    assert result.verdict == "refit"
    assert "the probabilities run low" in result.faults


def test_an_export_of_survivors_does_not_condemn_the_model(review, new, simulation, bookings):
    left = ~(bookings[schema.CANCELLED_ON] < bookings[schema.ARRIVAL] - pd.Timedelta(days=14))
    result = review(new[left], simulation.table)
    assert result.bookings.error.low > 0.1
    assert result.bookings.absent_cancellations > 1000
    assert (result.verdict, result.faults) == ("wait", [])
    assert "No verdict: the probabilities were" in section_text(review_section(result))

    older = pd.read_csv("saved.csv").drop(columns=["probability_at_booking", "as_of"])
    older.assign(action="resell").to_csv("older.csv", index=False)
    result = review(None, simulation.table, "older.csv")
    assert result.actions["resell"].saving.high < 0
    assert (result.verdict, result.faults) == ("wait", [])
    assert "acting cost more than doing nothing" in result.doubts[-1]


def test_todays_chances_and_actions_are_scored_as_they_were_said(review, simulation):
    table = simulation.table
    result = review(table, table, words=("--as-of", "2017-03-10", "costs.walk=10"))
    said = pd.read_csv("saved.csv").assign(y=table["is_canceled"]).dropna(subset="as_of")
    resold = said["y"][said["action"] == "resell"]
    assert (result.bookings.as_of, result.bookings.rows) == ("today", len(said))
    assert result.bookings.predicted == pytest.approx(said["probability"].mean())
    assert result.bookings.counts.not_open == len(table) - len(said)
    assert result.at_booking.as_of == "booking"
    saving = 100 * resold.sum() - 300 * (1 - resold).sum()  # at the study's own costs
    assert result.actions["resell"].saving.value == pytest.approx(saving)
    assert "acting cost more than doing nothing" in result.faults
    assert "Saved against doing nothing" in section_text(review_section(result))


def test_a_sheet_without_todays_chances_is_scored_as_of_booking(review, new, simulation):
    whole = review(new, simulation.table)
    older = pd.read_csv("saved.csv").drop(columns=["probability_at_booking", "as_of"])
    older.to_csv("older.csv", index=False)
    assert review(None, simulation.table, "older.csv").bookings == whole.bookings


def test_early_cancellations_of_future_arrivals_are_no_verdict(review, new, simulation, bookings):
    today, table = pd.Timestamp("2017-03-01"), simulation.table
    later = table.assign(
        is_canceled=table["is_canceled"].mask(table["reservation_status_date"] > today)
    )
    made = bookings[schema.BOOKED] <= today
    result = review(new[made & (bookings[schema.ARRIVAL] > today)], later[made])
    assert (result.verdict, result.bookings.rows) == ("wait", 0)


def test_nightly_error_is_counted_from_the_books_of_that_day(
    review, innsight, export, simulation, bookings
):
    as_of = pd.Timestamp("2017-06-01")
    done = innsight(
        "overbook",
        export,
        "--as-of",
        "2017-06-01",
        "--nights",
        60,
        "--out",
        "nights.xlsx",
        "books.min_rooms=1",
    )
    assert done.returncode == 0, done.stderr
    saved = pd.read_excel("nights.xlsx", "nights").query("scope == 'arrivals'")
    lost = bookings[(bookings[schema.BOOKED] <= as_of) & (bookings[schema.CANCELLED_ON] >= as_of)]
    counts = lost.groupby([schema.PROPERTY, schema.ARRIVAL]).size()
    actual = [counts.get(cell, 0) for cell in zip(saved["property"], saved["night"], strict=True)]
    result = review(None, simulation.table, "nights.xlsx").nights["arrivals"]
    assert result.nights == len(saved) > 50
    assert result.absolute_error.value == pytest.approx(np.abs(saved["forecast"] - actual).mean())


def test_a_glob_may_name_a_sheets_calls_and_chart_too(review, innsight, export, simulation):
    words = ("--as-of", "2017-06-01", "--nights", 30, "--out", "day.csv", "books.min_rooms=1")
    assert innsight("overbook", export, *words).returncode == 0
    alone, files = review(None, simulation.table, "day.csv"), sorted(Path().glob("day.*"))
    assert len(files) == 3
    assert innsight("review", *files, "later.csv").returncode == 0
    assert Results(Path())[REVIEW] == alone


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
    result = Results(Path())[REVIEW].bookings
    assert (result.counts.learnt_from, result.rows) == (600, 300)


def test_sheets_in_memory_give_the_review_of_their_files(study, new, simulation):
    opened, later = Study.open(study, str(study / "data/model.skops")), simulation.table
    scored = opened.predict(later, reasons=0, as_of="2017-03-10")
    sheet = opened.overbook(later, "2017-06-01", books={"horizons": [7], "refit_days": 200})
    result = opened.review([scored, sheet], later)
    assert not list(Path().iterdir())
    assert result.bookings.rows > 200
    assert result.nights["stays"].nights > 50
    assert len(result.plot().axes) == 3
    assert f"{result.bookings.roc_auc:.3f}" in str(result)
    assert all(part in result._repr_html_() for part in ("<img", "Keep the model"))

    scored.to_csv("scored.csv", index=False)
    from_files = opened.review(["scored.csv", sheet.save("nights.csv")[0]], later)
    assert (from_files.bookings, from_files.nights) == (result.bookings, result.nights)
    assert opened.review(sheet.nights, later).nights == result.nights


def test_each_sheet_is_held_against_the_model_that_made_it(innsight, export, new, simulation):
    """The second model reads fewer columns, so its keys differ, and it ranks far worse."""
    new.to_csv("new.csv", index=False)
    aucs = []
    poorer = "boundary.drop=[lead_time,deposit_type,market_segment]"
    for sheet, words in (("first.csv", ()), ("second.csv", [poorer])):
        innsight("run", "dataset=portugal", f"data={export}", "model=logistic", *words)
        innsight("predict", "new.csv", "--out", sheet, "--reasons", "0", *MODEL, *AT_BOOKING)
        aucs.append(Results(Path())[SCORES].test.roc_auc)
    assert aucs[0] > aucs[1] + 0.03

    printed = innsight("review", "first.csv", "second.csv", export).stdout
    first, second = Results(Path())[REVIEW].models
    assert [first.bookings.counts.not_found, second.bookings.counts.not_found] == [0, 0]
    assert [first.bookings.expected_roc_auc, second.bookings.expected_roc_auc] == aucs
    assert first.bookings.roc_auc.value == pytest.approx(aucs[0], abs=0.003)
    assert (first.in_use, second.in_use) == (False, True)
    assert f"{second.model} (in use)" in printed

    older = pd.read_csv("second.csv").drop(columns="model")
    assert Study.open().review(older, export).bookings.expected_roc_auc == aucs[1]
    stranger = Study.open().review(older.assign(trained_to="2016-01-01"), export)
    assert np.isnan(stranger.bookings.expected_roc_auc)
    assert "held to no evaluation" in stranger.notes[-1]
