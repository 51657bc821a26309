import shutil
from datetime import date
from pathlib import Path

import pytest

from innsight import Study
from innsight.ablation.ladder import Ladder, whole_blocks
from innsight.base import workspace
from innsight.base.artifacts import Results
from innsight.entry.stage import DVC
from innsight.errors import UserError
from innsight.study.boundary import admitted, late_among
from innsight.study.dedupe import booking_time_columns
from innsight.study.keys import group_sizes, row_keys
from innsight.table import schema


def ladder(bookings, **settings):
    config = Study(**settings).config
    return Ladder(bookings, config, config.rungs)


@pytest.fixture
def conf():
    Path("params.yaml").write_text("seed: 0\n")
    shutil.copytree(workspace.template() / "conf", "conf")
    return Path("conf")


def edit(path, old, new):
    path.write_text(path.read_text().replace(old, new))


@pytest.mark.parametrize("name", ["random", "grouped", "chronological", "as_of"])
def test_the_splits_are_those_of_an_ordinary_study(name):
    assert Study().config.rungs.splits[name] == Study(split=name).config.split


def test_an_edit_of_conf_changes_the_rung_and_a_missing_file_is_the_shipped_one(bookings, conf):
    edit(conf / "split/random.yaml", "test_share: 0.3", "test_share: 0.4")
    edit(conf / "boundary/check_in.yaml", "drop: []", "drop: [country]")
    (conf / "split/as_of.yaml").unlink()
    hurried, check_in, *_, strict = (rung.settings for rung in ladder(bookings).rungs)
    assert (hurried.split.test_share, hurried.boundary.drop) == (0.4, ())
    assert check_in.boundary.drop == ("country",)
    assert (strict.split.name, strict.split.validation_share) == ("as_of", 0.3)


def test_an_edit_of_conf_reaches_the_ablations_stage_and_no_other(conf):
    def written():
        DVC.configure()
        return {(path.stem, path.read_text()) for path in Path("data/settings").iterdir()}

    before = written()
    edit(conf / "split/random.yaml", "test_share: 0.3", "test_share: 0.4")
    assert [stage for stage, _ in written() - before] == ["ablate"]
    assert DVC.config_of("ablate", Results(Path())).rungs.splits["random"].test_share == 0.4


def test_a_mistake_in_a_rungs_file_is_named_and_stops_no_ordinary_study(conf):
    edit(conf / "split/random.yaml", "test_share: 0.3", "test_share: 3")
    study = Study(dataset={"simulate": {"rows": 1000}}, model="baseline").run()
    with pytest.raises(UserError, match=r"conf/split/random\.yaml: test_share"):
        study.ablate()


def test_the_users_cutoff_and_dropped_columns_hold_but_not_their_late_ones(bookings, description):
    own, cutoff = {"add": ["country"], "drop": ["agent"]}, date(2016, 10, 1)
    steps = ladder(bookings, boundary=own, split={"name": "rolling", "cutoff": cutoff})
    rungs = [rung.settings for rung in steps.rungs]
    assert all("agent" not in admitted(description, rung.boundary) for rung in rungs)
    for rung, name in zip(rungs[-2:], ("chronological", "as_of"), strict=True):
        assert (rung.split.name, rung.split.cutoff, rung.split.folds) == (name, cutoff, 1)
        assert late_among(description, admitted(description, rung.boundary)) == []


def test_an_unknown_column_to_take_out_gets_a_suggestion(bookings):
    with pytest.raises(UserError, match=r'ablation\.without: "deposit".*"deposit_type"'):
        ladder(bookings).column_variants(("deposit",))


def test_a_sample_holds_whole_blocks(bookings, description):
    sample, columns = whole_blocks(bookings, description, 2000), booking_time_columns(description)
    whole = group_sizes(row_keys(bookings, columns))[sample[schema.ROW]]
    assert whole.max() > 5
    assert (group_sizes(row_keys(sample, columns)) == whole).all()
