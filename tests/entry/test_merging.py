import json

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from innsight.entry.merging import merged

BASE = """\
# heading
stages:
  first:
    cmd: one
    outs:
      - a: {persist: true}

  last:
    cmd: two
    deps: [a]
"""
NEW = BASE.replace("[a]", "[a, b]").replace("- a:", "- b:") + "\n  added:\n    cmd: three\n"
OWN = "\n  # mine\n  my-stage:\n    cmd: mine\n"


def test_a_stage_of_ones_own_does_not_clash_with_its_neighbour():
    assert merged("dvc.yaml", BASE, BASE + OWN, NEW) == NEW + OWN


def test_a_stage_of_ones_own_under_a_newly_shipped_name_is_a_conflict():
    text = merged("dvc.yaml", BASE, BASE + OWN.replace("my-stage", "added"), NEW)
    assert all(part in text for part in ("<<<<<<< yours", "cmd: mine", "cmd: three"))


def test_a_deleted_stage_stays_deleted_unless_the_release_changed_it():
    ours, new = BASE[: BASE.index("\n  last")], BASE.replace("one", "uno")
    assert merged("dvc.yaml", BASE, ours, new) == ours.replace("one", "uno")
    assert "<<<<<<< yours" in merged("dvc.yaml", BASE, ours, NEW)


def test_another_margin_never_gives_a_wrong_file_unmarked():
    ours = yaml.safe_dump(yaml.safe_load(BASE + OWN), indent=4, sort_keys=False)
    text = merged("dvc.yaml", BASE, ours, NEW)
    assert "cmd: mine" in text
    assert "<<<<<<< yours" in text or yaml.safe_load(text) == yaml.safe_load(NEW + OWN)


@pytest.mark.parametrize(
    ("ours", "theirs", "expected"),
    [
        ("a: 5\nb: 2", "a: 1\nb: 7\n", "a: 5\nb: 7\n"),
        ("a: 1\nb: 2\nc: 3\n", "c: 3 # why\na: 1\nb: 2\n", "a: 1\nb: 2\nc: 3\n"),
        ("a: 5\nb: 2\n", "a: 1 # why\nb: 2\n", "a: 5\nb: 2\n"),
        ("a: 1 # mine\nb: 2\n", "a: 1\nc: 3\n", "a: 1 # mine\nc: 3\n"),
        (
            "a: 5\nb: 2\n",
            "a: 6\nb: 2\n",
            "<<<<<<< yours\na: 5\n=======\na: 6\n>>>>>>> new release\nb: 2\n",
        ),
    ],
)
def test_settings_merge_key_by_key(ours, theirs, expected, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", "none")
    assert merged("conf/a.yaml", "a: 1\nb: 2\n", ours, theirs) == expected


def test_the_users_own_ignore_rules_come_last_and_so_still_decide():
    text = merged(".gitignore", "*.csv\n", "keys.yaml\n*.csv\n", "*\n!*.yaml\n")
    assert text == "*\n!*.yaml\nkeys.yaml\n"
    assert merged(".gitignore", "*.csv\n", text, "*\n!*.yaml\n") == text


@given(st.lists(st.tuples(*[st.sampled_from([None, 1, 2, [1, 2]])] * 3), min_size=1, max_size=6))
def test_each_setting_takes_the_side_that_changed_it_or_else_is_marked(settings):
    def text(values):
        group = {f"key{n}": value for n, value in enumerate(values) if value is not None}
        return yaml.safe_dump({"group": {"fixed": 0, **group}}, default_flow_style=False)

    settings = json.loads(json.dumps(settings))  # a shared list would be written as an alias
    result = merged("conf/a.yaml", *map(text, zip(*settings, strict=True)))
    if any(base != ours != theirs != base for base, ours, theirs in settings):
        assert "<<<<<<< yours" in result
    else:
        expected = text([theirs if ours == base else ours for base, ours, theirs in settings])
        assert yaml.safe_load(result) == yaml.safe_load(expected)
