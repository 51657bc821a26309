import json
from pathlib import Path

import pandas as pd
import yaml

from innsight.base.artifacts import Results
from innsight.base.sections import Picture
from innsight.explore.report import explore_section


def test_the_simulators_causes_are_found_and_its_noise_is_not(innsight):
    assert explore_section(Results(Path())) is None
    done = innsight("explore", "dataset.simulate.rows=8000")
    assert done.returncode == 0, done.stderr
    tests = pd.read_csv("metrics/explore_tests.csv").set_index("column")
    assert (tests.loc[["lead_time", "market_segment"], "p_holm"] < 0.001).all()
    assert (tests.loc[["meal", "babies", "arrival_date_day_of_month"], "p_holm"] > 0.05).all()
    assert (pd.read_csv("metrics/explore_rates.csv").groupby("column")["rows"].sum() == 8000).all()
    shown = explore_section(Results(Path()))
    assert "lead_time" in shown.findings[0]
    assert "reservation_status" not in shown.findings[0]
    pictures = [part.png for part in shown.evidence if isinstance(part, Picture)]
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
    found = json.loads(Path("metrics/explore.json").read_text())
    assert set(found["not_applicable"]) == {"lead time", "month", "price"}
    assert "needs roles.arrival" in done.stdout
    assert not any(b"SECRET" in path.read_bytes() for path in Path("metrics").iterdir())
    assert ",'=1+1," in Path("metrics/explore_rates.csv").read_text()
