from pathlib import Path

import pytest
import yaml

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


def extending(parent, text):
    Path("child.yaml").write_text(f"extends: {parent}\n{text}")
    return load_description("child.yaml")


def test_extends_adds_edits_and_removes_single_columns():
    parent = load_description("portugal").columns
    text = "columns: {tier: {kind: category, timing: booking}, adr: {timing: lifetime}, meal: null}"
    columns = extending("portugal", text).columns
    assert list(columns) == [*(name for name in parent if name != "meal"), "tier"]
    assert (columns["adr"].kind, columns["adr"].timing) == ("number", "lifetime")


def test_extends_adds_a_column_where_no_role_needs_any():
    Path("bank.yaml").write_text(
        "roles: {outcome: {column: y, cancelled: [yes]}}\n"
        "columns: {age: {kind: number, timing: booking}, job: {kind: category, timing: booking}}"
    )
    column = "columns: {%s: {kind: number, timing: booking}}"
    assert list(extending("bank.yaml", column % "debt").columns) == ["age", "job", "debt"]
    assert list(extending("bank.yaml", column % "age").columns) == ["age"]


def test_columns_that_are_restated_replace_the_inherited_ones():
    columns = load_description("portugal").model_dump(mode="json")["columns"]
    del columns["agent"]
    assert list(extending("portugal", yaml.dump({"columns": columns})).columns) == sorted(columns)
    del columns["babies"]
    with pytest.raises(UserError, match='names "babies", which is not under'):
        extending("portugal", yaml.dump({"columns": columns}))


def test_features_are_inherited_by_name():
    Path("parent.yaml").write_text(
        "extends: portugal\nfeatures: {a: {past: rate}, b: {past: count}}"
    )
    child = extending("parent.yaml", "features: {a: null, c: {past: price}}")
    assert list(child.features) == ["b", "c"]
