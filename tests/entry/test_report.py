"""The report, in a real browser."""

import json
import re
import shutil
from dataclasses import astuple

import pandas as pd
import pytest

from innsight import Study
from innsight.base.page import whole_page
from innsight.base.results import plain
from innsight.base.sections import Section, Table
from innsight.entry.pipelines import CANCELLATIONS, SWEEP
from innsight.entry.report import page
from innsight.entry.sweep import report as sweep
from innsight.entry.sweep.ranking import ranked
from innsight.study.audit import report as audit
from innsight.study.report import rows_section
from innsight.study.stages import INGESTION, SCORES, TWINS

HOSTILE = '<img src=x onerror="document.title=1">$x^2$ {{ 7*7 }}'


@pytest.fixture(scope="module")
def studied(simulation, tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    table = simulation.table.astype({"market_segment": str}).replace("Groups", HOSTILE)
    table.to_csv(folder / "bookings.csv", index=False)
    words = {"dataset": "portugal", "data": str(folder / "bookings.csv"), "model": "logistic"}
    return Study(**words, out=folder).save()


@pytest.mark.parametrize("width", [375, 1280])
def test_the_page_opens_with_its_verdict_and_loads_nothing(studied, innsight, browser, width):
    assert innsight("report", f"out={studied}").returncode == 0
    address, asked = (studied / "metrics" / "report.html").as_uri(), []
    tab = browser.new_page(viewport={"width": width, "height": 800})
    tab.on("request", lambda request: asked.append(request.url))
    tab.goto(address)
    auc = json.loads((studied / "metrics" / "scores.json").read_text())["test"]["roc_auc"]
    assert f"AUC {auc:.3f}" in tab.inner_text(".verdict")
    assert [url for url in asked if not url.startswith("data:")] == [address]
    assert tab.evaluate("document.documentElement.scrollWidth") <= width
    assert min(tab.eval_on_selector_all("img", "all => all.map(i => i.naturalWidth)")) > 0
    assert HOSTILE in tab.text_content("body")
    assert max(tab.eval_on_selector_all("img", "all => all.map(i => i.width)")) <= width
    assert tab.title() == "innsight: portugal"


SMALL = {"dataset.simulate.rows": "3000", "model": "logistic"}
LATER = {
    "audit": "Leak audit",
    "groups": "By group",
    "importance": "What the model leans on",
    "ablation": "What the traps are worth",
    "backtest": "How many rooms to sell again",
}
FITTED = ("groups", "importance", "ablation")


@pytest.fixture(scope="module")
def whole():
    """A study with the results of later stages and of another command."""
    later = (CANCELLATIONS[name.replace("ablation", "ablate")] for name in LATER)
    return Study(**SMALL).run().run(*later)._results


def edited(result, **changes):
    return type(result).model_validate(plain(result) | changes)


def run_again(whole, changed):
    """Return the results of another study, over those that `whole` left."""
    results = whole.branch()
    results.values |= Study(**SMALL | changed).run()._results.values
    return results


@pytest.mark.parametrize(
    ("changed", "cause", "gone"),
    [
        ({}, None, ()),
        ({"dataset.simulate.seed": "7"}, "another table", tuple(LATER)),
        ({"dataset.columns.agent.timing": "check_in"}, "another description", tuple(LATER)),
        ({"model": "lda"}, "another model", FITTED),
        ({"split.validation_share": "0.3"}, "another split", ("groups", "importance")),
        ({"features.min_count": "5"}, "another fit", FITTED),
        ({"model.C": "0.001"}, "another fit", FITTED),
        ({"split.cutoff": "2017-03-01"}, "another split", (*FITTED, "backtest")),
        ({"boundary.drop": "[meal]"}, "another boundary", (*FITTED, "backtest")),
        ({"costs.walk": "150"}, "other costs", ("groups", "backtest")),
    ],
)
def test_what_an_earlier_study_left_is_named_and_left_out(whole, changed, cause, gone):
    results = run_again(whole, changed)
    html, left_out = astuple(page(results))
    assert f"AUC {results[SCORES].test.roc_auc:.3f}" in html
    assert any(why.startswith(cause) for why in left_out) if cause else left_out == {}
    assert (f"Left out, as made from {cause}" in html) == bool(cause)
    for name, title in LATER.items():
        assert (f"<h2>{title}</h2>" not in html) == (name in gone)
        assert (f"metrics/{name}.json" in html) == (name in gone)


def test_the_command_refuses_a_mixture_of_tables(studied, innsight, tmp_path):
    shutil.copytree(studied / "metrics", tmp_path / "metrics")
    assert innsight("audit", "dataset.simulate.rows=2000").returncode == 0
    (tmp_path / "metrics" / "report.html").unlink(missing_ok=True)
    assert innsight("report").returncode == 2
    assert not (tmp_path / "metrics" / "report.html").exists()
    done = innsight("report", "--latest")
    assert done.returncode == 0
    assert "made from another table: metrics/audit.json." in done.stderr


@pytest.mark.parametrize("unknown", ["cancel_rate_with_a_copy", "cancel_rate_without"])
def test_copies_are_counted_where_a_rate_cannot_be_given(whole, unknown):
    results, twins = whole.branch(), whole[TWINS]
    results[TWINS] = edited(twins, **{unknown: None})
    said = f"Of 3,000 rows, {twins.later_copies:,} repeat an earlier one."
    assert rows_section(results).findings[0] == said


def _page_of(whole, *evidence):
    section = Section("Part", ["Run `dvc repro`."], evidence)
    return whole_page(whole[SCORES].provenance, [section])


def test_commands_are_set_as_code_and_stay_text(whole):
    html = _page_of(whole, "Type `<b>` or ` alone.")
    assert "Run <code>dvc repro</code>." in html
    assert "<p>Type <code>&lt;b&gt;</code> or ` alone.</p>" in html


def test_a_column_of_numbers_stays_one_with_bounds_and_gaps(whole):
    html = _page_of(whole, Table("Tests", ["p"], [["< 0.001"], ["n/a"], ["0.2 (0.1 to 0.3)"]]))
    assert html.count('<td class="number"') == 3
    assert '<span>0.2</span> <span class="ends">(0.1 to 0.3)</span>' in html


def test_the_page_explains_the_terms_that_it_uses_and_no_others(whole):
    assert re.findall("<dt>(.*?)</dt>", _page_of(whole, "A walk lowers no AUC.")) == ["AUC", "Walk"]


def _swept(whole, scored_rows):
    cells = {
        "model": ["knn", "lda", "qda", "linear"],
        "leaky": [True, False, False, False],
        "validation_roc_auc": [0.9, 0.7, 0.6, 0.8],
        "roc_auc": [0.9, 0.65, 0.8, 0.85],
        "log_loss": 0.5,
        "test_rows": 700,
        "digest": whole[INGESTION].provenance.digest,
    }
    results, table = whole.branch(), pd.DataFrame(cells)
    if scored_rows:
        table = ranked(table.assign(scored_rows=scored_rows, fixed="seed=1"), "validation_roc_auc")
        table["verdict"] = table["rank"].map({1: "best", 2: "worse", 3: "worse"})
    results[SWEEP] = table
    return sweep.sweep_section(results)


def test_the_sweeps_winner_is_best_by_validation_on_the_pages_own_rows(whole):
    own = whole[SCORES].scored_rows
    assert _swept(whole, [own, own, own, "other"]).findings == [
        "Of the 2 cells without a leak that were scored on the same rows as the score above, "
        "model=lda does best on the validation rows. Its test AUC is 0.650. Scored on other rows, "
        "and so not compared: 1 more.",
        "Fixed in every cell: seed=1.",
    ]
    elsewhere = _swept(whole, ["other"] * 4).findings[0]
    assert "model=linear does best" in elsewhere
    assert "AUC" not in elsewhere
    assert "none wins" in _swept(whole, list("aabc")).findings[0]


def test_a_sweep_that_does_not_name_its_rows_is_listed_without_a_winner(whole):
    section = _swept(whole, None)
    assert "Run it again" in section.findings[0]
    assert [len(table.rows) for table in section.evidence[1:]] == [3, 1]


def test_a_page_calls_flagged_columns_withheld_only_if_they_are(whole):
    assert "withholds each of them" in audit.audit_section(whole).findings[0]
    html = page(run_again(whole, {"boundary": "check_in"})).html
    assert "withholds each" not in html
    assert re.search("This model uses . of the flagged columns: .*required_car_parking", html)


def test_a_figure_that_was_cut_short_is_named(studied, innsight, tmp_path):
    shutil.copytree(studied / "metrics", tmp_path / "metrics")
    figure = tmp_path / "metrics" / "scores.png"
    figure.write_bytes(figure.read_bytes()[:5000])
    done = innsight("report")
    assert done.returncode == 2 and "scores.png is damaged" in done.stderr


def test_a_long_table_is_folded_and_each_section_leads_back(whole, browser):
    short, long = (
        Table(f"Of {n}", ["n"], [[f"row {i} of {n}"] for i in range(n)]) for n in (2, 60)
    )
    tab = browser.new_page(viewport={"width": 390, "height": 400})
    tab.set_content(_page_of(whole, short, long))
    assert tab.get_by_text("row 1 of 2").is_visible()
    assert not tab.get_by_text("row 59 of 60").is_visible()
    tab.click("nav a")
    tab.click("summary")
    assert tab.get_by_text("row 59 of 60").is_visible()
    tab.locator(".back").scroll_into_view_if_needed()
    assert tab.evaluate("scrollY") > 400
    tab.click(".back")
    assert tab.evaluate("scrollY") == 0


def test_without_results_it_says_what_to_run(innsight):
    assert "innsight run" in innsight("report").stderr
