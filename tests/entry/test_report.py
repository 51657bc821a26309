"""The report, in a real browser."""

import json
import shutil

import pytest

from innsight.entry.config import configured
from innsight.entry.pipeline import STUDY, run_steps
from innsight.entry.results import Results

HOSTILE = '<img src=x onerror="document.title=1">$x^2$ {{ 7*7 }}'


@pytest.fixture(scope="module")
def studied(simulation, tmp_path_factory):
    folder, results = tmp_path_factory.mktemp("report"), Results()
    table = simulation.table.astype({"market_segment": str}).replace("Groups", HOSTILE)
    table.to_csv(folder / "bookings.csv", index=False)
    words = {"dataset": "portugal", "data": str(folder / "bookings.csv"), "model": "logistic"}
    run_steps(STUDY, configured(words), results, quiet=True)
    results.save(folder)
    return folder


@pytest.mark.parametrize("width", [375, 1280])
def test_the_page_opens_with_findings_and_loads_nothing(studied, innsight, browser, width):
    assert innsight("report", f"out={studied}").returncode == 0
    address, asked = (studied / "metrics" / "report.html").as_uri(), []
    page = browser.new_page(viewport={"width": width, "height": 800})
    page.on("request", lambda request: asked.append(request.url))
    page.goto(address)
    auc = json.loads((studied / "metrics" / "scores.json").read_text())["test"]["roc_auc"]
    assert f"AUC {auc:.3f}" in page.inner_text("#findings")
    assert [url for url in asked if not url.startswith("data:")] == [address]
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert min(page.eval_on_selector_all("img", "all => all.map(i => i.naturalWidth)")) > 0
    assert HOSTILE in page.inner_text("body")
    assert page.title() == "innsight: portugal"


def test_results_of_different_tables_are_refused(studied, innsight, tmp_path):
    path = shutil.copytree(studied / "metrics", tmp_path / "metrics") / "twins.json"
    twins = json.loads(path.read_text())
    twins["about"]["digest"] = "0" * 64
    path.write_text(json.dumps(twins))
    done = innsight("report")
    assert done.returncode == 2
    assert "metrics/twins.json" in done.stderr
    assert "different studies" in done.stderr


def test_without_results_it_says_what_to_run(innsight):
    assert "innsight run" in innsight("report").stderr
