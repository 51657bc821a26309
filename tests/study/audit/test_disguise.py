import numpy as np
import pandas as pd
import pytest

from innsight.study.audit import audit

LEAK = ("leak", "disguised-outcome")


@pytest.mark.parametrize("form", ["value", "threshold", "emptiness"])
def test_each_form_is_a_leak_despite_a_few_mistakes(table, rng, form):
    told = (table["y"] == 1) ^ (np.arange(len(table)) < 20)
    table["x"] = {
        "value": np.where(told, "gone", rng.choice(["in", "out"], len(table))),
        "threshold": rng.random(len(table)) + told,
        "emptiness": np.where(told, rng.random(len(table)), np.nan),
    }[form]
    column = audit(table, "y").columns["x"]
    assert (column.verdict, column.timing) == ("leak", "outcome")
    counts = {"rows": 4000, "mistakes": 20, "blind_mistakes": table["y"].sum()}
    assert column.evidence[0].numbers == {"form": form, **counts}


def test_an_exact_copy_leaks_in_thirty_rows(table, flags):
    assert flags(table.assign(x=table["y"]).head(30)) == {"x": LEAK}


def test_a_measurement_that_separates_a_small_table_is_only_suspect(table, rng, flags):
    small = table.assign(x=table["y"] + rng.random(len(table))).head(100)
    assert flags(small) == {"x": ("suspect", "disguised-outcome")}


def test_rows_equal_by_chance_are_not_merged(table, rng, flags):
    noisy = table["y"] ^ (rng.random(len(table)) < 0.01)
    assert flags(pd.DataFrame({"y": table["y"], "x": noisy})) == {"x": LEAK}


def test_a_rare_outcome_is_not_disguised_by_guessing_the_common_one(table, rng, flags):
    assert flags(table.assign(y=(rng.random(len(table)) < 0.01).astype(int))) == {}


def test_a_party_number_is_suspect_and_no_leak(table, rng, flags):
    party = np.arange(len(table)) // 4
    table = table.assign(y=table["y"].to_numpy()[party], x=rng.permutation(1000)[party])
    assert flags(table) == {"x": ("suspect", "telling-id")}
