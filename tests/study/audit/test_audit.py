import json

import pytest

import innsight as api
from innsight.base.artifacts import Results
from innsight.base.panels import cut_up
from innsight.base.sections import Picture, Table
from innsight.study.audit.report import audit_section

STATUS = "dataset.columns.reservation_status"


def test_a_file_is_audited_as_json_and_nothing_is_written(innsight, export, tmp_path):
    done = innsight("audit", export, "--target", "is_canceled", "--json")
    columns = json.loads(done.stdout)["columns"]
    assert done.returncode == 0 and not list(tmp_path.iterdir())
    assert columns["reservation_status"]["verdict"] == "leak"
    assert (columns["adults"]["verdict"], columns["adults"]["evidence"]) == ("clear", [])
    assert "is_canceled" not in columns


def test_a_status_of_three_values_is_audited_as_its_flag_is(innsight, simulation):
    table = simulation.table.head(3000)
    table.assign(again=table["is_canceled"]).drop(columns="is_canceled").to_csv("a.csv")
    done = innsight("audit", "a.csv", "--target", "Reservation Status", "--json")
    result = json.loads(done.stdout)
    assert 'cancelled "Canceled", "No-Show"; stayed "Check-Out"' in done.stderr
    assert result["rows"]["decided"] == 3000
    assert result["columns"]["again"]["evidence"][0]["numbers"]["mistakes"] == 0
    assert result["columns"]["adults"]["verdict"] == "clear"


@pytest.mark.parametrize(
    ("statuses", "words", "decided", "said"),
    [
        ("Cancelled,Checked out,Confirmed", "", 40, 'open "Confirmed"'),
        ("Cancelled,Checked out,Walked", "", 40, '"Walked" count as open'),
        ("Cancelled,Checked out,Walked", "--stayed walked", 60, 'stayed "Checked out", "Walked"'),
        ("P,Q,R", "--cancelled p --stayed q --stayed r", 60, 'cancelled "P"'),
        ("P,Q,R", "--cancelled p --open q", 40, 'stayed "R"; open "Q"'),
    ],
)
def test_what_each_status_means_is_said(innsight, tmp_path, statuses, words, decided, said):
    rows = [f"{status},{n}\n" for n in range(20) for status in statuses.split(",")]
    (tmp_path / "a.csv").write_text("".join(["status,x\n", *rows]))
    done = innsight("audit", "a.csv", "--target", "status", "--json", *words.split())
    assert json.loads(done.stdout)["rows"]["decided"] == decided
    assert said in done.stderr


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("", 'a.csv: cannot tell which values of "status" mean cancelled: "P", "Q", "R". Give'),
        ("--cancelled z", 'has no "z", only "P", "Q", "R"'),
        ("--cancelled p --stayed P", '"P" is given as --cancelled and --stayed'),
        ("--cancelled p --open q --open r", "gives one outcome only"),
    ],
)
def test_statuses_that_are_not_understood_are_explained(innsight, tmp_path, words, message):
    (tmp_path / "a.csv").write_text("status,x\nP,1\nQ,2\nR,3\n")
    done = innsight("audit", "a.csv", "--target", "status", *words.split())
    assert (done.returncode, done.stdout) == (2, "") and message in done.stderr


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
    innsight(
        "audit", "dataset.simulate.rows=8000", "dataset.columns.booking_changes.timing=booking"
    )
    result = audit_section(Results(tmp_path))
    assert 'written at booking: "booking_changes".' in result.findings[0]
    tables = {part.caption: part.rows for part in result.evidence if isinstance(part, Table)}
    assert ("booking_changes (declared booking)", "suspect", "grows-with-life") in [
        row[:3] for row in tables["Evidence on columns"]
    ]
    (picture,) = (part for part in result.evidence if isinstance(part, Picture))
    assert "grows while a booking lives" in cut_up(bytes(picture.drawing))[1][-1].description


def test_a_frame_is_audited_as_its_file_is_and_the_result_displays(simulation, tmp_path):
    table = simulation.table.head(3000).rename(columns={"is_canceled": "<b>again"})
    of_frame = api.audit(table.set_axis([7] * 3000), "reservation_status", stayed="Check-Out")
    assert not list(tmp_path.iterdir())
    table.to_csv("a.csv", index=False)
    of_file = api.audit(tmp_path / "a.csv", "reservation_status", stayed=["Check-Out"])
    assert of_frame.flagged == of_file.flagged and "<b>again" in of_frame.open_leaks
    assert of_frame.columns["<b>again"].evidence[0].numbers["mistakes"] == 0
    assert 'stayed "Check-Out"' in str(of_frame) and "&lt;b&gt;again" in of_frame._repr_html_()
    assert "signs of being written after booking" in of_frame.plot().layout.title


def test_a_studys_audit_knows_its_description():
    result = api.Study(**{"dataset.simulate.rows": 2000}).audit()
    assert result.columns["reservation_status"].declared == "outcome" and not result.open_leaks
    assert "The description withholds each of them" in str(result)
