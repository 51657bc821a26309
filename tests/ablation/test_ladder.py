from datetime import date

import pytest

from innsight.ablation import ladder
from innsight.entry.config import configured
from innsight.errors import UserError
from innsight.study.boundary import admitted, late_among
from innsight.study.dedupe import booking_time_columns
from innsight.study.keys import group_sizes, row_keys
from innsight.study.settings import Boundary, Split
from innsight.table import schema


@pytest.mark.parametrize(
    "split", [ladder.RANDOM, ladder.GROUPED, ladder.CHRONOLOGICAL, ladder.AS_OF]
)
def test_the_splits_are_the_shipped_ones(split):
    assert configured({"split": split.name}).split == split


def test_the_users_cutoff_and_dropped_columns_hold_but_not_their_late_ones(bookings, description):
    boundary = Boundary(add=("country",), drop=("agent",))
    split = Split(name="rolling", cutoff=date(2016, 10, 1), folds=4)
    rungs = ladder.ladder(bookings, description, boundary, split, 0).rungs
    assert all("agent" not in admitted(description, rung.boundary) for rung in rungs)
    for rung, name in zip(rungs[-2:], ("chronological", "as_of"), strict=True):
        assert (rung.split.name, rung.split.cutoff, rung.split.folds) == (name, split.cutoff, 1)
        assert late_among(description, admitted(description, rung.boundary)) == []


def test_an_unknown_column_to_take_out_gets_a_suggestion(bookings, description):
    steps = ladder.ladder(bookings, description, Boundary(), Split(), 0)
    with pytest.raises(UserError, match=r'ablation\.without: "deposit".*"deposit_type"'):
        ladder.column_variants(steps, description, ("deposit",))


def test_a_sample_holds_whole_blocks(bookings, description):
    sample, columns = (
        ladder.whole_blocks(bookings, description, 2000),
        booking_time_columns(description),
    )
    whole = group_sizes(row_keys(bookings, columns))[sample[schema.ROW]]
    assert whole.max() > 5
    assert (group_sizes(row_keys(sample, columns)) == whole).all()
