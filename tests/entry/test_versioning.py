"""Which table a commit reads, and what of it DVC keeps. No model is trained here."""

import json
import shutil
import sys
from pathlib import Path

import pandas as pd
import pytest
import yaml
from dvc.repo import Repo

from innsight import UserError, init, upgrade
from innsight.entry.config import configured
from innsight.entry.versioning import REPLACED, candidate, in_step
from innsight.study.preparing import raw_table
from innsight.table import pointers
from innsight.table.source import file_digest

pytestmark = pytest.mark.slow

EXPORT, COPY = Path("data/raw/export.csv"), Path("data/shared/export.parquet")
ROWS = {"may": 600, "june": 700, "july": 800}


@pytest.fixture(scope="module")
def exports(simulation, tmp_path_factory):
    """Each month's export, in a `plain` folder and with guests' details in a `personal` one."""
    folder = tmp_path_factory.mktemp("exports")
    for kind in ("plain", "personal"):
        (folder / kind).mkdir()
        for month, rows in ROWS.items():
            table = simulation.table.head(rows)
            if kind == "personal":
                table = table.assign(email=[f"zzyzx{n}@example.org" for n in range(rows)])
            table.to_csv(folder / kind / f"{month}.csv", index=False)
        init(folder / kind / "hotel", shutil.copy(folder / kind / "may.csv", folder / "export.csv"))
    return folder


@pytest.fixture
def enter(exports, monkeypatch, shell):
    """Work in a workspace whose commit `may` has May's export. Return the exports' folder."""

    def make(kind):
        shutil.copytree(exports / kind / "hotel", "hotel", symlinks=True)
        monkeypatch.chdir("hotel")
        shell(".", "git", "tag", "may")
        return exports / kind

    return make


@pytest.fixture
def git(shell):
    return lambda *words: shell(".", "git", *words).stdout


@pytest.fixture
def take_in(git):
    """Replace the export, do what `dvc repro` does first, and commit."""

    def replace(file):
        shutil.copyfile(file, EXPORT)
        in_step(configured({}))
        git("add", "--all")
        git("commit", "--no-gpg-sign", "--message", file.stem)

    return replace


def dvc(command, *arguments, **options):
    with Repo() as repo:
        getattr(repo, command)(*arguments, **options)


def read():
    """Return how many rows a study would read now, and their digest."""
    config = in_step(configured({}))
    return len(raw_table(config)[0]), config.digest


def month(folder, name):
    return ROWS[name], file_digest(folder / f"{name}.csv")


def cached(folder=".dvc/cache"):
    """Return all that DVC holds, out of any compression."""
    files = [file for file in Path(folder).rglob("*") if file.is_file()]
    return b"".join(
        pd.read_parquet(file).to_csv().encode() if held.startswith(b"PAR1") else held
        for file, held in zip(files, map(Path.read_bytes, files), strict=True)
    )


@pytest.mark.parametrize("kind", ["plain", "personal"])
def test_each_commit_reads_its_own_table(kind, enter, git, take_in):
    folder = enter(kind)
    take_in(folder / "june.csv")
    git("checkout", "may")
    with pytest.raises(UserError, match="`dvc checkout`"):
        read()
    dvc("checkout", allow_missing=True)
    assert read() == month(folder, "may")
    assert not git("status", "--porcelain")
    if kind == "plain":
        assert EXPORT.read_bytes() == (folder / "may.csv").read_bytes()
    git("checkout", "main")
    dvc("checkout", allow_missing=True)
    assert read() == month(folder, "june")
    assert b"zzyzx" not in cached()


def test_a_later_export_is_not_taken_for_a_new_one_however_fresh_its_file(
    enter, git, take_in, capsys
):
    folder = enter("personal")
    take_in(folder / "june.csv")
    git("checkout", "may")
    dvc("checkout", allow_missing=True)
    shutil.copyfile(folder / "june.csv", EXPORT)
    assert read() == month(folder, "may")
    assert "is not this commit's export" in capsys.readouterr().err
    shutil.copyfile(folder / "july.csv", EXPORT)
    assert read() == month(folder, "july")


@pytest.mark.parametrize("back", [("reset", "--hard", "may"), ("checkout", "may", "--", ".")])
def test_other_ways_back_read_the_earlier_table_too(back, enter, git, take_in):
    folder = enter("personal")
    take_in(folder / "june.csv")
    git(*back)
    dvc("checkout", allow_missing=True)
    assert read() == month(folder, "may")


@pytest.mark.parametrize("kind", ["plain", "personal"])
def test_an_earlier_export_that_is_put_back_is_read(kind, enter, take_in):
    folder = enter(kind)
    take_in(folder / "june.csv")
    shutil.copyfile(folder / "may.csv", EXPORT)
    assert read() == month(folder, "may")


def test_a_copy_that_dvc_recorded_for_the_wrong_commit_is_refused(enter, git, take_in):
    take_in(enter("personal") / "june.csv")
    git("checkout", "may")
    dvc("commit", force=True, data_only=True, allow_missing=True)  # as `dvc exp run` does
    with pytest.raises(UserError, match=f"`git checkout -- {COPY}.dvc` and `dvc checkout`"):
        read()


@pytest.mark.parametrize("kind", ["plain", "personal"])
def test_a_clone_is_told_to_pull_and_reads_no_namesake(kind, enter, git, monkeypatch):
    folder = enter(kind)
    git("clone", ".", "../clone")
    monkeypatch.setenv("INNSIGHT_DATA", str(Path.cwd()))
    monkeypatch.chdir("../clone")
    with pytest.raises(UserError, match="`dvc pull`"):
        read()
    shutil.copytree("../hotel/.dvc/cache", ".dvc/cache")
    dvc("checkout", allow_missing=True)
    assert read() == month(folder, "may")


def test_an_export_that_gains_personal_columns_is_no_longer_shared_whole(
    enter, exports, git, take_in
):
    enter("plain")
    take_in(exports / "personal" / "june.csv")
    assert git("ls-files", "data").split() == [f"{COPY}.dvc"]
    dvc("checkout", allow_missing=True)
    assert b"zzyzx" in EXPORT.read_bytes()
    assert b"zzyzx" not in cached()


def test_the_copy_follows_the_description_and_says_what_it_lacks(enter):
    enter("personal")
    path = Path("conf/dataset/hotel.yaml")
    drafted = path.read_text()
    path.write_text(drafted.replace("  meal: {", "  meal: {mask: true, "))
    read()
    assert pd.read_parquet(COPY)["meal"].str.fullmatch("#[0-9a-f]{16}").all()
    EXPORT.unlink()
    path.write_text(drafted + "  email: {kind: id, timing: booking}\n")
    with pytest.raises(UserError, match='lacks the values of "email"'):
        read()


def test_dvc_add_shares_the_export_whole_and_that_is_said(enter, take_in, capsys):
    folder = enter("personal")
    dvc("add", str(EXPORT))
    take_in(folder / "june.csv")
    assert "personal columns included" in capsys.readouterr().err
    assert pointers.pointer_of(EXPORT).matches()
    assert (folder / "june.csv").read_bytes() in cached()


def test_a_folder_is_hashed_as_dvc_hashes_it(enter):
    enter("plain")
    for name in ("b.csv", "a/é.csv", "a.csv", "a-b/c", "__pycache__/d", ".innsight/e"):
        (path := Path("data/side", name)).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{name}\r\n")
    dvc("add", "data/side")
    assert pointers.pointer_of(Path("data/side/a.csv")).md5 == pointers.md5_of(Path("data/side"))


def test_an_unversioned_table_that_has_changed_is_named(enter, capsys):
    folder = enter("plain")
    outside = str(shutil.copy(folder / "may.csv", Path("../latest.csv").resolve()))
    config = configured({"data": outside})
    Path("data/settings").mkdir()
    Path("data/settings/ingest.json").write_text(json.dumps(config.values(*dict(config))))
    in_step(config)
    assert not capsys.readouterr().err
    shutil.copy(folder / "june.csv", outside)
    in_step(configured({"data": outside}))
    assert "is not the table of the last results" in capsys.readouterr().err


@pytest.mark.parametrize("kind", ["plain", "personal"])
def test_an_idle_configure_starts_neither_pandas_nor_dvc(kind, enter, shell, git):
    enter(kind)
    printed = shell(".", sys.executable, "-X", "importtime", "stages/configure.py").stderr
    modules = {line.rpartition("|")[2].strip() for line in printed.splitlines()}
    assert "innsight.entry.versioning" in modules
    assert not modules & {"pandas", "pyarrow", "dvc", "sqlalchemy"}
    assert not git("status", "--porcelain")


def test_a_candidate_changes_nothing_until_it_is_accepted(enter, git):
    folder = enter("personal")
    with candidate([folder / "june.csv"]) as new:
        assert (new.digest, new.left_out_before) == (month(folder, "june")[1], [])
    Path("other.csv").write_text("a,b\n1,2\n")
    with candidate("other.csv") as new, pytest.raises(UserError, match="has no column"):
        new.accept()
    assert read() == month(folder, "may")
    assert not git("status", "--porcelain")
    with candidate([folder / "june.csv"]) as new:
        new.accept()
    assert git("status", "--porcelain").split() == ["M", f"{COPY}.dvc"]
    assert read() == month(folder, "june")
    assert (REPLACED / "1" / EXPORT.name).read_bytes() == (folder / "may.csv").read_bytes()


@pytest.mark.parametrize("kind", ["plain", "personal"])
@pytest.mark.parametrize("names", [["june.parquet"], ["a.csv", "b.csv"]])
def test_a_table_of_another_form_takes_the_place_of_the_last(kind, names, enter, git):
    folder = enter(kind)
    table = pd.read_csv(folder / "june.csv", dtype=str, keep_default_na=False)
    for at, name in enumerate(names):
        part = table[at :: len(names)]
        (part.to_csv if name.endswith("csv") else part.to_parquet)(f"../{name}", index=False)
    with candidate([f"../{name}" for name in names]) as new:
        june = (ROWS["june"], new.digest)
        assert "conf/dataset/hotel.yaml now has `file:" in new.accept()[-1]
    git("add", "--all")
    git("commit", "--no-gpg-sign", "--message", "June")
    assert len(git("ls-files", "*.dvc").split()) == 1
    for revision, expected in (("main", june), ("may", month(folder, "may")), ("main", june)):
        git("checkout", revision)
        dvc("checkout", allow_missing=True)
        assert read() == expected
    assert not git("status", "--porcelain")


def test_an_imported_table_is_left_to_dvc(enter):
    folder = enter("plain")
    dvc("remove", f"{EXPORT}.dvc", outs=True)
    dvc("imp_url", str(folder / "june.csv"), str(EXPORT))
    assert read() == month(folder, "june")
    with pytest.raises(UserError, match="dvc update"), candidate([folder / "july.csv"]):
        pass
    shutil.copyfile(folder / "july.csv", EXPORT)
    with pytest.raises(UserError, match="dvc update"):
        read()
    assert "deps" in yaml.safe_load(Path(f"{EXPORT}.dvc").read_text())


def test_upgrade_versions_a_table_that_is_not_and_says_why_it_cannot(enter, git):
    enter("personal")
    shutil.rmtree(COPY.parent)
    held = EXPORT.read_bytes()
    EXPORT.write_text("a,b\n1,2\n")
    assert "not versioned yet" in str(upgrade())
    EXPORT.write_bytes(held)
    assert 'without "email"' in str(upgrade())
    assert not git("status", "--porcelain")
    assert not upgrade().notes
