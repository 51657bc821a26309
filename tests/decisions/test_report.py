"""What the report says of decisions."""

import pytest

from innsight.base.artifacts import Results
from innsight.base.results import Interval
from innsight.decisions.report import costs_section, groups_section
from innsight.decisions.results import Gap, OneValueRule
from innsight.decisions.stages import GROUPS, THRESHOLD


def test_a_gap_between_shares_is_in_points(study):
    results = Results(study)
    gap = Gap(most="a", least="b", gap=Interval(value=0.473, low=0.39, high=0.55))
    segment = results[GROUPS].groupings["segment"]
    segment = segment.model_copy(update={"gaps": {"resold": gap}, "added_cost": None})
    results[GROUPS] = results[GROUPS].model_copy(update={"groupings": {"segment": segment}})
    assert groups_section(results).findings[0].endswith("by 47.3 (39.0 to 55.0) percentage points.")


@pytest.mark.parametrize(
    ("cost", "clearly_beaten", "verdict"),
    [
        (19, False, ": the model does no better."),
        (21, True, ": it all but matches the model, with 95% of its saving."),
        (30, False, ": the model's lead is within noise."),
        (30, True, "."),
    ],
)
def test_the_one_value_rule_is_held_against_the_model(study, cost, clearly_beaten, verdict):
    results, costs = Results(study), {"never": 40, "half": 35, "chosen": 20, "one_value": cost}
    test = results[THRESHOLD].test.model_copy(update={"cost": costs})
    rule = OneValueRule(column="agent", value=None, clearly_beaten=clearly_beaten)
    results[THRESHOLD] = results[THRESHOLD].model_copy(update={"test": test, "one_value": rule})
    section = costs_section(results)
    assert f"resell if agent is empty, costs {cost}.00{verdict} " in section.findings[0]
    assert section.evidence[2].rows[-1] == ["One value: resell if agent is empty", f"{cost}.00"]
