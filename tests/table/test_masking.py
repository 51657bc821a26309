"""A masked or rare value reaches no output, and the model learns as if it were in clear."""

from pathlib import Path
from zipfile import ZipFile, is_zipfile

import numpy as np
import pandas as pd
import pytest

import innsight
from innsight.study.keys import row_keys
from innsight.table.values import among, as_categories, as_numbers, masked, with_rare_masked

NAMES = as_categories(pd.Series(["Zzyzx"] * 10 + ["Plugh"] * 9 + [None]))


def test_a_code_stands_for_its_value_in_any_spelling():
    codes = masked(NAMES)
    assert codes.dropna().str.fullmatch("#[0-9a-f]{16}").all()
    assert masked(codes).equals(codes)
    assert masked(as_categories(pd.Series([" ZZYZX"])))[0] == codes[0]
    assert (row_keys(codes.to_frame("a"), ["a"]) == row_keys(NAMES.to_frame("a"), ["a"])).all()
    assert among(codes, ("plugh",)).sum() == 9
    assert as_categories(pd.Series([codes[0], "Zzyzx", codes[10]])).tolist() == [
        *("Zzyzx", "Zzyzx", codes[10])
    ]


def test_ten_rows_show_a_value_and_nine_do_not():
    assert with_rare_masked(NAMES)[[0, 10]].tolist() == ["Zzyzx", masked(NAMES)[10]]


def test_a_refusal_shows_only_the_shape_of_a_stray_cell():
    with pytest.raises(innsight.UserError, match='row 2 has text of the form "xxx xxxxx"'):
        as_numbers(pd.Series(["1", "Ann Zzyzx"], name="Rate"))


@pytest.fixture(scope="module")
def export(simulation):
    """`Firm` is doubtful, and tells much. Other columns hold a few guests' names."""
    table, rng = simulation.table.head(2000).copy(), np.random.default_rng(0)
    risky = rng.random(len(table)) < 0.3 + 0.3 * table["is_canceled"]
    table["Firm"] = np.where(risky, "Zzyzx", "Zzyzxson")
    for name in ("hotel", "market_segment", "meal", "deposit_type"):
        table[name] = table[name].astype(str)
        table.loc[rng.choice(table.index, 8, replace=False), name] = f"Plugh {name}"
    return table


def held(path):
    if path.suffix == ".parquet":
        table = pd.read_parquet(path)
        listed = [list(table[name].cat.categories) for name in table.select_dtypes("category")]
        return f"{table.to_csv()}{listed}".encode()
    if is_zipfile(path):
        with ZipFile(path) as archive:
            return b"".join(map(archive.read, archive.namelist()))
    return path.read_bytes()


def test_masking_changes_no_probability(export):
    described = innsight.describe(export)
    assert described.columns["Firm"].mask
    described.save("masked.yaml")
    Path("clear.yaml").write_text(Path("masked.yaml").read_text().replace(", mask: true", ""))
    hidden, clear = (innsight.Study(dataset=f"{n}.yaml", data=export) for n in ("masked", "clear"))
    np.testing.assert_array_equal(hidden.predictions["p"], clear.predictions["p"])
    tested = hidden.predictions.query("part == 'test'")
    np.testing.assert_allclose(hidden.model.predict_proba(export)[tested["row"], 1], tested["p"])
    assert "Firm Zzyzx" in clear.predict(export).to_csv()


def test_no_output_holds_a_masked_or_rare_value(export, innsight, monkeypatch):
    export.to_csv("export.csv", index=False)
    new = export[export["hotel"] != "Plugh hotel"].astype(object)  # a sheet names each row's hotel
    new.loc[new.index[:3], "distribution_channel"] = "Plugh unseen"
    new.to_csv("new.csv", index=False)
    runs = [innsight("init", "hotel", "--from", "export.csv")]
    monkeypatch.chdir("hotel")
    runs += [
        innsight("run", "model=logistic", "features.min_count=1"),
        innsight("explore"),
        innsight("audit"),
        innsight("predict", "../new.csv", "--out", "scored.csv"),
    ]
    assert [run.returncode for run in runs if run.returncode > 1] == [], [r.stderr for r in runs]
    assert "Firm #" in Path("scored.csv").read_text()
    outputs = {p: held(p) for p in Path().rglob("*") if p.is_file() and "raw" not in p.parts}
    outputs["printed"] = "".join(run.stdout + run.stderr for run in runs).encode()
    assert {"mlflow.db", "model.skops", "bookings.parquet"} <= {Path(p).name for p in outputs}
    for value in (b"zzyzx", b"plugh"):
        assert [path for path, content in outputs.items() if value in content.lower()] == []
