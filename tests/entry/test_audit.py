import json
from io import BytesIO

import pytest
from PIL import Image

from innsight.entry.report.section import Picture, Table
from innsight.entry.report.sections.audit import section
from innsight.entry.results import Results

STATUS = "dataset.columns.reservation_status"


def test_a_file_is_audited_as_json_and_nothing_is_written(innsight, export, tmp_path):
    done = innsight("audit", export, "--target", "is_canceled", "--json")
    columns = json.loads(done.stdout)["columns"]
    assert done.returncode == 0 and not list(tmp_path.iterdir())
    assert columns["reservation_status"]["verdict"] == "leak"
    assert (columns["adults"]["verdict"], columns["adults"]["evidence"]) == ("clear", [])
    assert "is_canceled" not in columns


def test_the_text_gives_evidence_remedy_and_what_clear_means(innsight, export):
    done = innsight("audit", export, "--target", "is_canceled", "--strict")
    text = " ".join(done.stdout.split())
    assert done.returncode == 1
    assert "LEAK reservation_status [disguised-outcome]" in text and "timing `outcome`" in text
    assert "NOT CHECKED [grows-with-life]" in text and '"clear" proves nothing' in text


@pytest.mark.parametrize(
    ("words", "status"),
    [
        ([], 0),
        ([f"{STATUS}.timing=booking"], 1),
        ([f"{STATUS}.timing=booking", f"{STATUS}.keep=a demonstration"], 0),
    ],
)
def test_strict_fails_on_a_leak_that_the_description_has_not_answered(innsight, words, status):
    assert innsight("audit", "dataset.simulate.rows=2000", "--strict", *words).returncode == status


def test_a_dataset_is_reported_under_the_files_own_headers(innsight, simulation, tmp_path):
    table = simulation.table.rename(columns=lambda name: name.title().replace("_", ""))
    table.assign(**{"Odd\x1b[2J": table["IsCanceled"]}).to_csv("own.csv", index=False)
    done = innsight("audit", "dataset=portugal", "data=own.csv", "out=there")
    columns = json.loads((tmp_path / "there/metrics/audit.json").read_text())["columns"]
    assert list(columns) == [*table.columns.drop("IsCanceled"), "Odd\x1b[2J"]
    assert columns["BookingChanges"]["declared"] == "lifetime"
    assert "(not described)" in done.stdout and "\x1b" not in done.stdout


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["nowhere.csv", "--target", "y"], "nowhere.csv: no such file"),
        (["table.csv"], "--target COLUMN"),
        (["--target", "y"], "--target COLUMN"),
        (["table.csv", "--target", "y", "split=random"], "--target COLUMN"),
        (["table.csv", "--target", "stat"], 'table.csv: has no column "stat"'),
    ],
)
def test_a_mistake_is_explained(innsight, tmp_path, words, message):
    (tmp_path / "table.csv").write_text("status,x\n1,2\n0,3\n")
    done = innsight("audit", *words)
    assert (done.returncode, done.stdout) == (2, "") and message in done.stderr


def test_the_report_names_what_is_still_declared_booking(innsight, tmp_path):
    assert section(Results(tmp_path)) is None
    innsight(
        "audit", "dataset.simulate.rows=8000", "dataset.columns.booking_changes.timing=booking"
    )
    found = section(Results(tmp_path))
    assert 'written at booking: "booking_changes".' in found.findings[0]
    tables = {part.caption: part.rows for part in found.evidence if isinstance(part, Table)}
    assert ("booking_changes (declared booking)", "suspect", "grows-with-life") in [
        row[:3] for row in tables["Evidence on columns"]
    ]
    (picture,) = (part for part in found.evidence if isinstance(part, Picture))
    assert Image.open(BytesIO(picture.png)).width == 900
