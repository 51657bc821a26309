from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

pytestmark = pytest.mark.slow

NOTEBOOKS = Path(__file__).parents[1] / "notebooks"
PICTURES = {"1_study": 2, "2_traps": 1, "3_scikit_learn": 0, "4_own_ideas": 0}


@pytest.mark.parametrize("path", sorted(NOTEBOOKS.glob("*.ipynb")), ids=lambda path: path.stem)
def test_a_notebook_runs_shows_its_results_and_writes_only_what_it_logs(path, tmp_path):
    notebook = nbformat.read(path, as_version=4)
    assert not any(cell.get("outputs") for cell in notebook.cells), "outputs go stale"
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": tmp_path}}).execute()
    shown = [out.get("data", {}) for cell in notebook.cells for out in cell.get("outputs", [])]
    assert sum("image/png" in data for data in shown) == PICTURES[path.stem]
    assert any("auc" in data.get("text/plain", "").lower() for data in shown)
    if path.stem == "4_own_ideas":
        assert "sees the future" in notebook.cells[3].outputs[-1].text
        assert len(list(tmp_path.rglob("artifacts/model/MLmodel"))) == 1
        assert sum(len(c.source.splitlines()) for c in notebook.cells if c.cell_type == "code") < 25
    else:
        assert not list(tmp_path.iterdir())
