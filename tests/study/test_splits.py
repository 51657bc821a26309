from datetime import date

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import cross_val_score, train_test_split

from innsight import Study
from innsight.errors import NotApplicableError, UserError
from innsight.study import stages
from innsight.study.dedupe import COPIES, TWIN, deduped
from innsight.study.models import pipeline
from innsight.study.settings import Dedupe, Features, Model, Split
from innsight.study.splits import (
    AsOf,
    Chronological,
    Shuffled,
    before_test,
    linked,
    matured,
    parts,
    splitter,
    straddling,
)
from innsight.table.schema import ARRIVAL, BOOKED, GUEST, OUTCOME, ROW
from innsight.table.simulate import simulate

CUTOFF = date(2017, 1, 1)
TODAY = pd.Timestamp("2017-03-01")


def divided(rows, name, dedupe="keep", **settings):
    return parts(rows, splitter(Split(name=name, **settings), Dedupe(name=dedupe), CUTOFF), 0.2)


def test_chronological_parts_follow_each_other(every_row):
    part = divided(every_row, "chronological").iloc[:, 0]
    days = every_row[ARRIVAL].groupby(part, observed=True).agg(["min", "max"])
    assert days.loc["fit", "max"] < days.loc["validation", "min"]
    assert days.loc["validation", "max"] < pd.Timestamp(CUTOFF) == days.loc["test", "min"]
    assert part.notna().all()


def test_as_of_learns_nothing_of_future_arrivals_and_tests_only_new_bookings(every_row):
    train, test = next(AsOf(CUTOFF).split(every_row))
    start = pd.Timestamp(CUTOFF)
    assert train.tolist() == np.flatnonzero(every_row[ARRIVAL] < start).tolist()
    assert test.tolist() == np.flatnonzero(every_row[BOOKED] >= start).tolist()
    part = divided(every_row, "as_of").iloc[:, 0]
    assert every_row[ARRIVAL][part == "fit"].max() < every_row[BOOKED][part == "validation"].min()


def test_rolling_tests_each_later_row_once_after_all_earlier_ones(every_row):
    folds = divided(every_row, "rolling", folds=3)
    assert ((folds == "test").sum(axis=1) == (every_row[ARRIVAL] >= pd.Timestamp(CUTOFF))).all()
    for _, part in folds.items():
        first = every_row[ARRIVAL][part == "test"].min()
        assert (before_test(part) == (every_row[ARRIVAL] < first)).all()


def test_dedupe_does_not_move_the_default_cutoff(every_row, bookings, description):
    kept = deduped(bookings, description, Dedupe(name="drop"))
    fewer = every_row.take(kept[ROW]).assign(**{COPIES: kept[COPIES].to_numpy()})
    assert Chronological().first_test_day(fewer) == Chronological().first_test_day(every_row)
    assert len(next(Chronological().split(every_row))[1]) == pytest.approx(2000, rel=0.03)


def test_stratified_is_scikit_learns_own_draw(every_row):
    y = every_row[OUTCOME]
    wanted = train_test_split(np.arange(len(y)), test_size=0.2, random_state=368, stratify=y)
    for ours, theirs in zip(next(Shuffled(0.2, 368, True).split(every_row)), wanted, strict=True):
        assert ours.tolist() == theirs.tolist()


@pytest.mark.parametrize(
    ("name", "dedupe", "apart"),
    [
        ("random", "keep", True),
        ("random", "group", False),
        ("stratified", "group", False),
        ("grouped", "keep", False),
        ("chronological", "keep", False),
    ],
)
def test_twins_straddle_only_a_plain_shuffle(every_row, name, dedupe, apart):
    assert (straddling(every_row, divided(every_row, name, dedupe).iloc[:, 0]) > 0) == apart


def test_grouped_keeps_a_guests_bookings_together(every_row):
    rows = every_row.assign(**{GUEST: np.where(every_row[ROW] % 9 == 0, every_row[ROW] % 701, -1)})
    part = divided(rows, "grouped").iloc[:, 0]
    assert part[rows[GUEST] >= 0].groupby(rows[GUEST]).nunique().max() == 1


def test_links_chain_but_an_unknown_guest_links_nothing():
    rows = pd.DataFrame({TWIN: [0, 0, 1, 2, 3], GUEST: [-1, 7, 7, -1, -1]})
    assert linked(rows, [TWIN, GUEST]).tolist() == [0, 0, 0, 1, 2]


@pytest.mark.parametrize(
    "cv", [Chronological(folds=2), AsOf(CUTOFF), Shuffled(together=(TWIN,))], ids=repr
)
def test_splitters_work_in_scikit_learn(every_row, description, columns, cv):
    model = pipeline(description, columns, Model(name="logistic"), Features())
    aucs = cross_val_score(model, every_row, every_row[OUTCOME], cv=cv, scoring="roc_auc")
    assert len(aucs) == cv.get_n_splits()
    assert aucs.min() > 0.62


def test_an_empty_test_period_names_the_dates(every_row):
    with pytest.raises(UserError, match=r"test period is empty.*2017-08-31.*2030-01-01"):
        divided(every_row, "chronological", cutoff=date(2030, 1, 1))


def test_without_dates_the_grouped_split_is_offered(every_row):
    with pytest.raises(NotApplicableError, match="split=grouped"):
        divided(every_row.drop(columns=ARRIVAL), "chronological")


def test_a_finished_history_has_matured(bookings, description):
    assert matured(bookings, description).mean() > 0.995


def test_days_of_which_mostly_cancellations_are_known_have_not(bookings, description):
    rows = bookings[bookings[BOOKED] <= TODAY].copy()
    rows.loc[rows["reservation_status_date"] > TODAY, OUTCOME] = np.nan
    rows.loc[rows[ARRIVAL].idxmin(), OUTCOME] = np.nan  # never closed
    mature, arrival = matured(rows, description), rows[ARRIVAL]
    decided = rows[OUTCOME].notna()
    assert (decided & (arrival >= TODAY)).sum() > 100
    assert not mature[arrival >= TODAY - pd.Timedelta(days=1)].any()
    assert (mature == decided)[arrival < TODAY - pd.Timedelta(days=30)].all()


@pytest.mark.parametrize(("name", "dedupe"), [("grouped", "drop"), ("random", "group")])
def test_a_row_keeps_its_part_unless_its_own_twins_change(every_row, name, dedupe):
    before = divided(every_row, name, dedupe).iloc[:, 0]
    first = every_row.groupby(TWIN)[ROW].transform("min")
    parted = (first % 5 == 0) & (first != every_row[ROW])  # as a further column would part them
    rows = every_row.assign(**{TWIN: every_row[TWIN].mask(parted, len(first) + every_row[ROW])})
    after = divided(rows, name, dedupe).iloc[:, 0]
    assert parted.any()
    assert after[~parted].equals(before[~parted])
    shares = before[first == every_row[ROW]].value_counts(normalize=True)
    assert shares[["test", "validation"]].tolist() == pytest.approx([0.25, 0.15], abs=0.02)


@pytest.mark.parametrize("in_house", ["open", "left out"])
def test_days_with_guests_in_the_house_are_not_tested(in_house):
    table = simulate(30_000).table
    bookings = Study(dataset="portugal", data=table).result(stages.BOOKINGS)
    arrival, past = bookings[ARRIVAL], bookings[ARRIVAL] <= TODAY
    staying = (bookings[OUTCOME] == 0) & (bookings["reservation_status_date"] > TODAY)
    export = table.assign(is_canceled=table["is_canceled"].mask(staying))[past]
    export = export.dropna(subset="is_canceled") if in_house == "left out" else export
    study = Study(dataset="portugal", data=export, model="baseline", dedupe="keep")
    tested = arrival[export.index].iloc[study.predictions.query("part == 'test'")["row"]]
    missing = staying.groupby(arrival).mean()
    assert missing[TODAY - pd.Timedelta(days=1)] > 0.3
    assert missing[tested].max() < 0.1
    assert tested.max() > TODAY - pd.Timedelta(days=14)
    assert study.scores.rows.kept + study.scores.rows.undecided == len(export)
    assert "no labels yet" in str(study.summary())
