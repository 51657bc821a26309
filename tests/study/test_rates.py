import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from innsight.study.rates import MOST_LEVELS, cancel_rates, deciles, holm, independence, levels


def _table(seed, rows=900):
    rng = np.random.default_rng(seed)
    return pd.Series(rng.choice(list("abc"), rows), dtype="category"), 1.0 * (
        rng.random(rows) < 0.3
    )


def test_independent_rows_give_scipys_statistics():
    column, y = _table(0)
    rates, counts = cancel_rates(column, y, np.arange(900)), pd.crosstab(column, y)
    tested, expected = independence(rates), stats.chi2_contingency(counts, correction=False)
    assert tested["chi_square"] == pytest.approx(expected.statistic)
    assert tested["p"] == pytest.approx(expected.pvalue, rel=0.02)
    assert tested["cramers_v"] == pytest.approx(stats.contingency.association(counts))
    first = rates.iloc[0]
    wilson = stats.binomtest(first["cancelled"], first["rows"]).proportion_ci(method="wilson")
    assert (first["low"], first["high"]) == pytest.approx(wilson, abs=1e-3)


def test_blocks_that_cancel_together_add_no_evidence():
    column, y = _table(0)
    once = cancel_rates(column, y, np.arange(900))
    tenfold = cancel_rates(column.repeat(10), y.repeat(10), np.arange(9000) // 10)
    assert tenfold["low"].tolist() == pytest.approx(once["low"].tolist())
    assert independence(tenfold)["p"] == pytest.approx(independence(once)["p"])
    assert independence(tenfold)["chi_square"] == pytest.approx(
        10 * independence(once)["chi_square"]
    )


def test_one_value_is_no_test():
    rates = cancel_rates(pd.Series([1.0] * 40), np.arange(40.0) % 2, np.arange(40))
    assert np.isnan(independence(rates)["p"])


def test_holm_has_its_textbook_answer():
    corrected = holm(pd.Series([0.01, 0.04, np.nan, 0.03, 0.005]))
    assert corrected.tolist() == pytest.approx([0.03, 0.06, np.nan, 0.06, 0.02], nan_ok=True)


def test_rare_categories_go_unnamed():
    column = pd.Series(["web"] * 30 + ["Mrs Rare"] * 2 + [None], dtype="category")
    codes, names = levels(column)
    assert dict(zip(names, np.bincount(codes), strict=True)) == {
        "web": 30,
        "(others)": 2,
        "(empty)": 1,
    }


def test_months_keep_the_calendars_order():
    column = pd.Series(["August"] * 40 + ["May"] * 30 + ["June"] * 20, dtype="category")
    codes, names = levels(column)
    assert names == ["May", "June", "August"]
    assert np.bincount(codes).tolist() == [30, 20, 40]


def test_a_column_of_mostly_zeros_keeps_ranges_for_the_rest():
    _, names = levels(pd.Series([0.0] * 9000 + list(range(1, 1101))))
    assert names[:3] == ["0", "1 to 100", "101 to 200"]


@given(st.lists(st.tuples(st.none() | st.integers(-50, 50), st.integers(1, 60)), min_size=1))
def test_ranges_rise_and_hold_every_row(runs):
    column = pd.Series([value for value, times in runs for _ in range(times)], dtype="float64")
    codes, names = levels(column)
    assert len(set(names)) == len(names) == codes.max() + 1 <= MOST_LEVELS + 1
    ends = column.groupby(codes).agg(["min", "max"]).dropna()
    assert (ends["min"].to_numpy()[1:] > ends["max"].to_numpy()[:-1]).all()


def test_deciles_put_the_riskiest_first():
    p = np.arange(100) / 100
    table = deciles(p >= 0.8, p, np.arange(100))
    assert table["rows"].tolist() == [10] * 10
    assert table["share_of_cancellations"].tolist() == [0.5] + [1] * 9
    assert deciles(np.arange(2), np.full(2, 0.3), np.arange(2))["rows"].tolist() == [2]
    assert table.loc[0, ["low", "high"]].tolist() == pytest.approx([0.7225, 1], abs=1e-4)  # Wilson


def test_copies_do_not_narrow_a_tenths_interval():
    rng = np.random.default_rng(0)
    p, days = rng.random(1000), np.arange(1000)
    given = (rng.random(1000) < p, p, days)
    once, copied = (deciles(*(each.repeat(n) for each in given)) for n in (1, 20))
    assert copied[["low", "high"]].to_numpy() == pytest.approx(once[["low", "high"]].to_numpy())
