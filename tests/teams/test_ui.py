"""`innsight ui` in a real browser that can reach no other host."""

import re
from urllib.parse import urlsplit

import psutil
import pytest

pytestmark = pytest.mark.server


@pytest.fixture(scope="module")
def folder(shell, small, tmp_path_factory):
    """The workspace of a study and a sweep, moved after them."""
    made = tmp_path_factory.mktemp("made")
    shell(made, "innsight", "run", *small, "model=lda")
    shell(made, "innsight", "sweep", *small, "model=lda,logistic", "split=chronological,random")
    return made.rename(made.with_name("moved"))


@pytest.fixture(scope="module")
def ui(folder, free_ports, serving):
    [port] = free_ports(1)
    address = f"http://127.0.0.1:{port}"
    with serving(address, folder, "innsight", "ui", "--port", port) as server:
        server.address, server.port = address, port
        yield server


@pytest.fixture
def page(browser):
    from playwright.sync_api import expect

    expect.set_options(timeout=60_000)
    page = browser.new_page(viewport={"width": 1500, "height": 900})
    page.set_default_timeout(60_000)
    page.route(lambda url: urlsplit(url).hostname != "127.0.0.1", lambda route: route.abort())
    yield page
    page.close()


def test_it_listens_on_loopback_alone_and_says_when_its_port_is_taken(ui, folder, shell):
    family = [psutil.Process(ui.pid), *psutil.Process(ui.pid).children(recursive=True)]
    listening = {c.laddr.ip for p in family for c in p.net_connections() if c.status == "LISTEN"}
    assert listening == {"127.0.0.1"}
    again = shell(folder, "innsight", "ui", "--port", ui.port, check=False)
    assert again.returncode == 2
    assert "--port" in again.stderr


def test_a_sweep_lists_its_scores_and_its_cells_compare(ui, folder, page, runs):
    from playwright.sync_api import expect

    cells = {run.name: run for run in runs(folder) if "mlflow.parentRunId" in run.tags}
    page.goto(re.search(r"http://\S+", ui.printed())[0])
    sweep = page.get_by_role("row").filter(has_text="sweep portugal by model x split")
    sweep.get_by_role("button").last.click()
    for name, run in cells.items():
        expect(page.get_by_role("link", name=name, exact=True)).to_be_visible()
        expect(page.get_by_text(f"{run.metrics['roc_auc']:.12f}"[:5]).first).to_be_visible()

    names = page.get_by_role("columnheader").filter(has_text=re.compile("roc_auc|leaky"))
    places = {name.inner_text().strip(): name.bounding_box()["x"] for name in names.all()}
    assert min(places, key=places.get) == "roc_auc"

    sweep.get_by_role("checkbox").first.check()
    page.get_by_role("button", name="Compare", exact=True).click()
    expect(page.get_by_text("Comparing 5 Runs")).to_be_visible()

    run = cells["lda random (leaky)"]
    page.goto(f"{ui.address}/#/experiments/1/runs/{run.id}/artifacts/scores.png")
    page.wait_for_function("[...document.images].some(image => image.naturalWidth > 900)")
    page.goto(f"{ui.address}/#/experiments/1/models/{run.models[0][0]}/artifacts")
    expect(page.get_by_text("MLmodel", exact=True).first).to_be_visible()
    expect(page.get_by_text(f"LEAKY lda random {run.id[:8]}").first).to_be_visible()


def test_a_reviewer_reads_the_verdict_the_table_the_report_and_the_finding(ui, folder, page, runs):
    from playwright.sync_api import expect

    study, sweep, *_ = (f"{ui.address}/#/experiments/1/runs/{run.id}" for run in runs(folder))
    page.goto(study)
    expect(page.locator("strong", has_text="Can the score be trusted?")).to_be_visible()
    page.get_by_text(re.compile(r"^portugal \(\w")).first.click()
    expect(page.get_by_text("lead_time", exact=True)).to_be_visible()
    expect(page.get_by_text("3000", exact=True).first).to_be_visible()

    page.goto(f"{study}/artifacts/report.html")
    page.reload()
    report = page.frame_locator("iframe")
    expect(report.get_by_role("heading", level=1)).to_contain_text("portugal")
    expect(report.locator("img").first).to_have_js_property("complete", True)
    assert report.locator("img").first.evaluate("image => image.naturalWidth") > 0

    page.goto(sweep)
    expect(page.get_by_text("It was ranked among 2 cells without a leak")).to_be_visible()
