from pathlib import Path

from innsight.base.artifacts import Artifact, Results


def test_saving_works_where_a_held_lock_cannot_be_deleted(monkeypatch):
    def refuse_as_windows_does(path, missing_ok=False):
        raise PermissionError(13, "The file is being used by another process", str(path))

    results = Results()
    results[Artifact("note.md", str)] = "saved"
    monkeypatch.setattr(Path, "unlink", refuse_as_windows_does)
    results.save(Path())
    assert Path("note.md").read_text() == "saved"
