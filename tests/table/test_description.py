from pathlib import Path

import pytest

from innsight.errors import UserError
from innsight.table.source import load_description

TEXT = """\
roles:
  outcome: {column: on, cancelled: [yes], stayed: [no]}
  groups: {nordic: {column: 2019, values: [NO, 007]}}
columns:
  2019: {kind: category, timing: booking}
  ${oc.env:HOME}: {kind: number, timing: booking}
"""


def test_words_that_yaml_would_convert_stay_text():
    Path("own.yaml").write_text(TEXT)
    description = load_description("own.yaml")
    assert description.roles.outcome.cancelled == ("yes",)
    assert description.roles.groups["nordic"].values == ("NO", "007")
    assert description.needed() == ["2019", "${oc.env:HOME}", "on"]


@pytest.mark.parametrize(
    ("key", "word", "message"),
    [
        ("format", "2", "Upgrade innsight"),
        ("roles.booked", "lead_tim", 'Did you mean "lead_time"'),
        ("roles.booked", "adr", "to be of kind date"),
        ("roles.snapshot", "day", "need roles.booking_id"),
        ("columns.reservation_status_date.timing", "booking", "must be `outcome`"),
        ("columns.adr.timeing", "booking", "columns.adr.timeing: unknown key"),
        ("read.separator", "semicolon", "read.separator"),
    ],
)
def test_a_faulty_description_names_its_key(key, word, message):
    with pytest.raises(UserError, match=message):
        load_description("portugal", {key: word})
