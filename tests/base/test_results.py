import csv
import json
import math
from pathlib import Path
from typing import get_args, get_origin

import pandas as pd

from innsight.base.artifacts import Artifact, Frame, Results
from innsight.base.results import Interval, Number, Provenance, Result, Value
from innsight.entry.pipelines import CANCELLATIONS, RECOMMENDATIONS

ABOUT = {"format": 1, "dataset": "inn", "simulated": False}


def saved(name, table):
    results = Results()
    results[Frame(name)] = table
    results.save(Path())
    return Results(Path())[Frame(name)]


def test_no_header_or_cell_of_a_csv_file_is_a_formula():
    cells = ["=1+1", "-3.5e-05", "-x", None, "@a"]
    kinds = {"=text": "str", "category": "category", "object": "object"}
    saved("t.csv", pd.DataFrame({name: pd.Series(cells, dtype=kinds[name]) for name in kinds}))
    header, *rows = csv.reader(Path("t.csv").read_text().splitlines())
    assert header == ["'=text", "category", "object"]
    assert rows == [[cell] * 3 for cell in ("'=1+1", "-3.5e-05", "'-x", "", "'@a")]


def test_a_parquet_file_comes_back_whole_and_can_be_edited():
    table = pd.DataFrame({"a": [1.5, 2], "a.b": pd.Categorical(["x", None]), "@c": ["y", "z"]})
    read = saved("t.parquet", Provenance(**ABOUT).stamp(table))
    pd.testing.assert_frame_equal(read, table)
    assert read.attrs == {"about": ABOUT}
    read.loc[0, "a"] = 7
    assert read["a"].tolist() == [7, 2]


class Rated(Result):
    rate: Number
    reason: str | None
    extra: int = 0


def test_a_result_is_stored_with_null_for_nan_and_without_what_was_not_given():
    artifact, results = Artifact("rated.json", Rated), Results()
    results[artifact] = Rated(provenance=Provenance(**ABOUT), rate=math.nan, reason=None)
    results.save(Path())
    assert json.loads(Path(artifact).read_text()) == {"about": ABOUT, "rate": None, "reason": None}
    assert math.isnan(Results(Path())[artifact].rate)


def _bare_floats(kind, where):
    if kind is float:
        yield where
    elif get_origin(kind) and kind != Number:
        for argument in get_args(kind):
            yield from _bare_floats(argument, where)
    elif isinstance(kind, type) and issubclass(kind, Value):
        for name, field in kind.model_fields.items():
            if not field.metadata:
                yield from _bare_floats(field.annotation, f"{kind.__name__}.{name}")


def test_every_json_artifact_is_typed_and_reads_back_an_undefined_number():
    stages = [*CANCELLATIONS.stages, *RECOMMENDATIONS.stages]
    kinds = [out.kind for stage in stages for out in stage.outputs if out.suffix == ".json"]
    assert [kind for kind in kinds if not issubclass(kind, Result)] == []
    assert [where for kind in kinds for where in _bare_floats(kind, "")] == []


def test_an_interval_has_no_negative_zero_and_no_undefined_ends():
    assert f"{Interval(value=-1e-5, low=-1e-4, high=0.002):.1%}" == "0.0% (0.0% to 0.2%)"
    assert f"{Interval(value=0.5, low=None, high=None):.2f}" == "0.50"
