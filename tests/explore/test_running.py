from pathlib import Path

import pandas as pd
import yaml

from innsight import Study
from innsight.base.artifacts import Results
from innsight.base.sections import Picture
from innsight.explore.running import explore_section
from innsight.explore.stages import EXPLORATION


def test_the_simulators_causes_are_found_and_its_noise_is_not(innsight):
    done = innsight("explore", "dataset.simulate.rows=8000")
    assert done.returncode == 0, done.stderr
    tests = pd.read_csv("metrics/explore_tests.csv").set_index("column")
    assert (tests.loc[["lead_time", "market_segment"], "p_holm"] < 0.001).all()
    assert (tests.loc[["meal", "babies", "arrival_date_day_of_month"], "p_holm"] > 0.05).all()
    assert (pd.read_csv("metrics/explore_rates.csv").groupby("column")["rows"].sum() == 8000).all()
    shown = explore_section(Results(Path()))
    assert "lead_time" in shown.findings[0]
    assert "reservation_status" not in shown.findings[0]
    pictures = [bytes(part.drawing) for part in shown.evidence if isinstance(part, Picture)]
    assert [png[:4] for png in pictures] == [b"\x89PNG"] * 3


def test_a_bare_table_says_what_it_lacks_and_shows_no_id_or_formula(innsight):
    table = pd.DataFrame({"gone": [0, 1] * 40, "$a^$": ["=1+1"] * 40 + ["web"] * 40})
    table.assign(code="SECRET", name="SECRET", blank=None).to_csv("bare.csv", index=False)
    kinds = {"$a^$": "category", "code": "id", "blank": "number"}
    description = {
        "roles": {"outcome": {"column": "gone", "cancelled": [1], "stayed": [0]}},
        "columns": {name: {"kind": kind, "timing": "booking"} for name, kind in kinds.items()},
    }
    Path("bare.yaml").write_text(yaml.safe_dump(description))
    done = innsight("explore", "dataset=bare.yaml", "data=bare.csv")
    assert done.returncode == 0, done.stderr
    assert set(Results(Path())[EXPLORATION].not_applicable) == {"lead time", "month", "price"}
    assert "needs roles.arrival" in done.stdout
    assert not any(b"SECRET" in path.read_bytes() for path in Path("metrics").iterdir())
    assert ",'=1+1," in Path("metrics/explore_rates.csv").read_text()


def test_a_frame_is_explored_in_memory(simulation):
    exploration = Study(dataset="portugal", data=simulation.table).explore()
    (lead_time,) = (row for row in exploration.summary if row.column == "lead_time")
    assert lead_time.median == simulation.table["lead_time"].median()
    assert f"{simulation.table['is_canceled'].mean():.1%} cancelled" in str(exploration)
    assert exploration.plot().axes[0].get_title("left") == "Outcomes"
    assert not any(Path().iterdir())
