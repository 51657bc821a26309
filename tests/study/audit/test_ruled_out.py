import numpy as np
import pandas as pd
import pytest

from innsight.study.audit import audit

LEAK = ("leak", "ruled-out")


@pytest.fixture
def parked(table, rng):
    return (table["y"] == 0) & (rng.random(len(table)) < 0.25)


def test_the_evidence_counts_rows_copies_and_what_was_expected(table, parked):
    twice = pd.concat([table.assign(x=parked * 1)] * 2)
    (finding,) = audit(twice, "y").columns["x"].evidence
    numbers = finding.numbers
    assert (finding.verdict, finding.code) == LEAK
    assert (numbers["observed"], numbers["rows"]) == (0, parked.sum())
    assert numbers["with_copies"] == 2 * parked.sum()
    assert 0.25 < numbers["expected"] / numbers["rows"] < table["y"].mean()


def test_either_outcome_can_be_ruled_out_by_a_label_a_range_or_a_filled_cell(
    table, parked, rng, flags
):
    noise = rng.random(len(table))
    for cells in (
        np.where(parked, "p", np.where(noise < 0.5, "q", "r")),
        noise + parked,
        noise / parked.where(parked),
    ):
        for y in (table["y"], 1 - table["y"]):
            assert flags(table.assign(x=cells, y=y)) == {"x": LEAK}


def test_two_leaks_on_the_same_rows_do_not_excuse_each_other(table, parked, rng, flags):
    fee = parked * rng.integers(5, 50, len(table))
    assert flags(table.assign(x=parked * 1, fee=fee)) == {"x": LEAK, "fee": LEAK}


def test_a_value_that_another_column_explains_is_doubted_only_as_far_as_that_column_is(
    table, rng, flags
):
    y = 4 * table["a"] + rng.logistic(size=len(table)) > 0
    marked = (table["a"] < -1.2) & (rng.random(len(table)) < 0.9)
    assert y[marked].sum() <= 2 < 100 < marked.sum() * y.mean()
    assert flags(table.assign(y=y, x=marked)) == {
        "a": ("suspect", "dominant-column"),
        "x": ("suspect", "ruled-out"),
    }


def test_a_rare_label_that_never_cancels_does_not_cost_its_column(table, rng, flags):
    table = pd.DataFrame({"a": rng.random(12_000), "y": (rng.random(12_000) < 0.3) * 1})
    free = (table["y"] == 0) & (rng.random(len(table)) < 0.02)
    assert flags(table.assign(x=np.where(free, "house", rng.choice(["p", "q"], len(table))))) == {}


def test_a_block_of_copies_counts_once(table, flags):
    block = table[table["y"] == 1].head(3).assign(x=1)
    assert flags(pd.concat([table.assign(x=0), *[block] * 200])) == {}


def test_the_rooms_of_one_party_count_once_though_their_prices_differ(
    simulation, description, flags
):
    table = simulation.table
    block = table[table["is_canceled"] == 1].iloc[[0] * 400].assign(adr=np.arange(400) + 0.5)
    block = pd.concat([table.assign(meal="BB"), block.assign(meal="banquet")])
    assert "meal" not in flags(block, description)


def test_one_agent_among_many_is_only_suspect(table, parked, rng, flags):
    agent = np.where(parked, 0, rng.integers(1, 40, len(table)))
    assert flags(table.assign(x=[f"agent {n}" for n in agent])) == {"x": ("suspect", "ruled-out")}
