from pathlib import Path

import pandas as pd
import pytest

from innsight import Study, UserError, describe


@pytest.fixture(scope="module")
def frame(simulation):
    return simulation.table.head(1500).assign(Guest=[f"Zzyzx Quux{n % 9}" for n in range(1500)])


@pytest.fixture(scope="module")
def described(frame):
    return describe(frame, target="is_canceled")


def test_a_frame_its_file_and_the_saved_description_give_one_study(frame, described):
    scores = Study(dataset=described, data=frame).scores.test
    assert not list(Path().iterdir())
    frame.to_csv("export.csv", index=False)
    of_file = describe("export.csv", target="is_canceled")
    assert (of_file.roles, of_file.columns) == (described.roles, described.columns)
    assert Study(dataset=of_file).scores.test.roc_auc == scores.roc_auc
    assert Study(dataset=of_file.save("mine/hotel.yaml")).scores.test.roc_auc == scores.roc_auc
    with pytest.raises(UserError, match="does not exist yet"):
        of_file.save("mine/hotel.yaml")


def test_it_displays_what_was_assumed_and_no_personal_value(described):
    assert "Left out: Guest" in repr(described)
    page = described._repr_html_()
    assert "left out" in page and "commonly changes while the booking lives" in page
    assert "zzyzx" not in (page + described.as_yaml()).lower()


def test_a_table_without_dates_is_split_by_groups_unless_told(frame):
    few = frame[["adr", "meal"]].assign(y=frame["is_canceled"] + 7.0, notes=[[]] * len(frame))
    described = describe(few, target="y", cancelled=8)
    assert (described.roles.outcome.cancelled, "notes" in described.columns) == (("8",), False)
    assert Study(dataset=described, data=few).run().config.split.name == "grouped"
    assert Study(dataset=described, data=few, split="random").config.split.name == "random"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"taget": "y"}, 'Did you mean "target"'),
        ({"dates": "european"}, "day-first"),
        ({"data": pd.DataFrame()}, "no rows"),
        ({"data": 3}, "type int"),
    ],
)
def test_a_mistake_is_named(frame, options, message):
    with pytest.raises(UserError, match=message):
        describe(**{"data": frame} | options)
