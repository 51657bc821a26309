import pytest

from innsight.base.artifacts import Artifact, Results
from innsight.base.settings import Settings
from innsight.base.stages import Stage, Summary

GIVEN, OTHER, HELD = Artifact("given.json", dict), Artifact("other.json", dict), Artifact("held")
MADE = Artifact("made.json", dict)


class Config(Settings):
    factor: int = 3


def scale(config, results):
    results[MADE] = {"n": config.factor * results[GIVEN]["n"]}


@pytest.fixture
def results(monkeypatch):
    monkeypatch.setattr("innsight.base.stages.resolve_name", lambda name: scale)
    results = Results()
    results[GIVEN], results[OTHER], results[HELD] = {"n": 2}, {}, []
    return results


def test_a_stage_adds_its_outputs_and_frees_what_was_only_held_for_it(results):
    Stage("any:run_scale", "", ["factor"], [GIVEN, HELD], [MADE]).run(Config(), results)
    assert results[MADE] == {"n": 6}
    assert GIVEN in results
    assert HELD not in results


@pytest.mark.parametrize(
    ("settings", "inputs", "error"),
    [([], [GIVEN], AttributeError), (["factor"], [OTHER], LookupError)],
)
def test_a_stage_cannot_read_what_it_does_not_declare(results, settings, inputs, error):
    with pytest.raises(error):
        Stage("any:run_scale", "", settings, inputs, [MADE]).run(Config(), results)


def test_summaries_join_in_order_without_their_empty_lines():
    joined = Summary(lines=["a", ""], row={"x": 1}) + Summary(lines=["b"], row={"y": 2})
    assert (joined.lines, joined.row) == (["a", "b"], {"x": 1, "y": 2})
