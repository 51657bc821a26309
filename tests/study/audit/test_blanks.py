import numpy as np
import pandas as pd
import pytest

from innsight.study.audit import audit, leaks
from innsight.table.description import Column
from innsight.table.ingest import ingest

CODE = "blank-by-outcome"


def gaps(table, rng, cancelled, stayed):
    return rng.random(len(table)) < np.where(table["y"], cancelled, stayed)


@pytest.mark.parametrize("filler", [0, -1, 9999, np.nan])
@pytest.mark.parametrize("rates", [(0.65, 0.02), (0.98, 0.35), (0.02, 0.65)])
def test_amounts_with_any_filler_are_leaks_together(table, rng, flags, filler, rates):
    price, blank = rng.lognormal(5, 0.5, len(table)), gaps(table, rng, *rates)
    family = {f"x{n}": np.where(blank, filler, price / n).round(2) for n in (1, 5, 9)}
    verdicts = {name: verdict for name, (verdict, _) in flags(table.assign(**family)).items()}
    assert verdicts == dict.fromkeys(family, "leak")


def test_the_evidence_counts_the_blank_rows_and_points_to_the_outcome(table, rng):
    blank = gaps(table, rng, 0.7, 0.03)
    column = audit(table.assign(x=rng.integers(1, 99, len(table)) * ~blank), "y").columns["x"]
    numbers = column.evidence[0].numbers
    assert (column.evidence[0].code, column.timing) == (CODE, "outcome")
    assert (numbers["rows"], numbers["observed"]) == (blank.sum(), (table["y"][blank] == 0).sum())


def test_a_profile_is_flagged_whole_in_800_rows_whatever_stands_for_blank(table, rng, flags):
    table = table.head(800)
    blank = gaps(table, rng, 0.65, 0.03)
    profile = {
        "age": rng.integers(18, 80, 800) * ~blank,
        "land": np.where(blank, "ohne Angabe", rng.choice(list("ABCDE"), 800)),
        "born": pd.to_datetime(rng.integers(1, 9000, 800) * ~blank, unit="D"),
        "spa": (rng.random(800) < 0.4) * 1 * ~blank,  # too weak to be flagged alone
    }
    assert set(flags(table.assign(**profile))) == set(profile)
    assert flags(table.assign(spa=profile["spa"])) == {}


def test_optional_fields_that_are_blank_all_at_once_are_flagged(table, rng, flags):
    erased = gaps(table, rng, 0.4, 0)
    blanks = [erased | (rng.random(len(table)) < 0.2) for _ in range(3)]
    family = {f"x{n}": rng.integers(1, 99, len(table)) * ~b for n, b in enumerate(blanks)}
    assert flags(table.assign(**family)) == dict.fromkeys(family, ("suspect", CODE))
    assert flags(table.assign(x=family["x0"])) == {}


def test_two_families_on_different_rows_do_not_excuse_each_other(table, rng, flags):
    erased, unfilled = gaps(table, rng, 0.6, 0.03), gaps(table, rng, 0.97, 0.4)
    blanks = {"p": erased, "q": erased, "r": unfilled, "s": unfilled}
    late = {name: rng.integers(1, 99, len(table)) * ~blank for name, blank in blanks.items()}
    assert set(flags(table.assign(**late))) == set(late)


def test_a_price_and_its_tax_that_are_blank_regardless_of_the_outcome_are_clear(table, rng, flags):
    price = np.exp(table["a"] / 2) * ~gaps(table, rng, 0.2, 0.2)
    assert flags(table.assign(price=price, tax=price / 10)) == {}


def test_a_fee_that_direct_guests_never_pay_is_explained_by_the_channel(table, rng, flags):
    direct = gaps(table, rng, 0.04, 0.35)
    fee = rng.integers(5, 99, len(table)) * ~direct
    channel = np.where(direct, "direct", rng.choice(["p", "q"], len(table)))
    assert flags(table.assign(channel=channel, fee=fee, tax=fee / 10)) == {}


def test_the_gate_sees_a_family_even_where_one_member_is_the_price(simulation, description, rng):
    table = simulation.table
    erased = rng.random(len(table)) < np.where(table["is_canceled"], 0.7, 0.01)
    table = table.assign(adr=table["adr"] * ~erased, tax=table["adr"] * ~erased / 8)
    columns = description.columns | {"tax": Column(kind="number", timing="booking")}
    description = description.model_copy(update={"columns": columns})
    names = [name for name, c in description.candidates().items() if c.timing == "booking"]
    bookings = ingest(table, description, "table").bookings
    assert set(leaks(bookings, description, names, np.ones(len(bookings), bool))) == {"adr", "tax"}


@pytest.mark.parametrize("gap", [None, "n/a"])
def test_an_optional_field_that_is_erased_for_some_of_an_outcome_is_suspect(table, rng, flags, gap):
    erased = (rng.random(len(table)) < 0.3) | (table["y"] == 1) & (rng.random(len(table)) < 0.4)
    table["x"] = np.where(erased, gap, rng.choice(list("pqr"), len(table)))
    assert flags(table) == {"x": ("suspect", "blank-by-outcome")}


def test_a_gap_is_clear_if_it_leans_mildly_or_as_other_columns_have_it(table, rng, flags):
    labels, chance = rng.choice(list("pqr"), len(table)), rng.random(len(table))
    table["mild"] = np.where(chance < 0.25 + 0.15 * table["y"], None, labels)
    table["explained"] = np.where(table[list("abcde")].sum(axis=1) > 0.5, None, labels)
    assert flags(table) == {}
