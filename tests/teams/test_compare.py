"""`innsight compare`, on predictions whose difference is known."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from innsight.base.artifacts import Results
from innsight.base.results import Provenance
from innsight.decisions.stages import THRESHOLD
from innsight.entry.compare.markdown import comparison, quoted
from innsight.entry.compare.pairing import paired
from innsight.entry.compare.sides import Side
from innsight.study.stages import SCORES

STORED = Results(Path(__file__).parent / "stored" / "format-1")
RNG = np.random.default_rng(0)
ROWS = 1500
SIGNAL = RNG.normal(size=ROWS)
Y = (RNG.random(ROWS) < 1 / (1 + np.exp(-2 * SIGNAL))).astype("int8")
NOISE = RNG.normal(size=ROWS)


def study(noise=0.0, rows=slice(None), y=Y, cluster=None, **about):
    table = pd.DataFrame({"row": range(ROWS), "part": "test", "y": y})
    table["p"] = 1 / (1 + np.exp(-2 * SIGNAL - noise * NOISE))
    table["cluster"] = np.arange(ROWS) // 10 if cluster is None else cluster
    origin = {"dataset": "ours", "digest": "a", "boundary": "booking", "leaky": False, "leaks": []}
    provenance = Provenance(format=1, simulated=False, **origin | about)
    scores = STORED[SCORES].model_copy(update={"provenance": provenance, "features": ["lead_time"]})
    threshold = STORED[THRESHOLD]
    return Side("a study", scores, threshold, table[rows], {"model": "lda", "model.tol": "1"})


def text(a, b):
    return str(comparison(a, b))


def line(printed, start):
    return next(line for line in printed.splitlines() if line.startswith(start))


def test_the_difference_is_b_less_a_and_reads_the_right_way_round():
    worse, better = study(2.0), study()
    gain = roc_auc_score(Y, better.predictions["p"]) - roc_auc_score(Y, worse.predictions["p"])
    printed = text(worse, replace(better, predictions=better.predictions[::-1]))
    assert "**Comparable:**" in printed
    assert f"| {gain:+.4f} |" in line(printed, "| ROC AUC")
    assert printed.count("B is better") == 4
    assert text(better, worse).count("B is worse") == 4


def test_equal_studies_are_the_same_and_a_tiny_change_is_noise():
    assert text(study(), study()).count("| same |") == 4
    assert "| same |" in line(text(study(), study(0.02)), "| ROC AUC")


def test_rows_that_move_together_widen_the_interval():
    def width(cluster):
        a, b = (study(noise, cluster=cluster) for noise in (0.0, 2.0))
        change = paired(a, b).scores["log_loss"].change
        return change.high - change.low

    alike = np.argsort(np.argsort(np.where(Y, NOISE, -NOISE))) // 50
    assert width(alike) > 3 * width(np.arange(ROWS))


@pytest.mark.parametrize(
    ("other", "why", "rows"),
    [
        (study(boundary="outcome"), "their boundaries differ (booking and outcome)", ROWS),
        (study(leaky=True, leaks=["twins"]), "only B is leaky", ROWS),
        (
            study(rows=slice(500, None)),
            "their test rows differ (1,500 and 1,000, 1,000 in both)",
            1000,
        ),
        (study(rows=slice(1490, None)), "their test rows differ", 0),
        (study(y=Y[::-1], digest="b"), "different tables", 0),
        (study(y=Y[::-1]), "count different bookings as cancelled", 0),
    ],
)
def test_what_is_not_comparable_gets_no_winner(other, why, rows):
    printed = text(study(2.0), other)
    assert why in line(printed, "**Not comparable:**")
    assert "B is better" not in printed
    assert paired(study(), other).rows == rows


def test_a_file_that_was_exported_again_still_compares():
    printed = text(study(), study(digest="b"))
    assert "**Comparable:**" in printed
    assert "| Table's SHA-256 | `a` | `b` |" in printed


def keyed(side, digest, order=slice(None)):
    """Return the study as of another export, in which the bookings have other places."""
    table = side.predictions.assign(key=(side.predictions["row"] // 2).astype("uint64"))[order]
    provenance = side.scores.provenance.model_copy(update={"digest": digest})
    scores = side.scores.model_copy(update={"provenance": provenance})
    return replace(side, scores=scores, predictions=table.assign(row=range(len(table))))


def test_two_exports_are_paired_on_their_common_bookings():
    may = keyed(study(2.0, rows=slice(1000)), "may")
    june = keyed(study(rows=slice(400, None)), "june", slice(None, None, -1))
    pair, common = comparison(may, june), slice(400, 1000)
    assert (pair.verdict, pair.rows) == ("better", 600)
    assert pair.scores["roc_auc"].b == pytest.approx(roc_auc_score(Y[common], SIGNAL[common]))
    assert "600 test bookings in common (A has 1,000 and B 1,100)" in str(pair)
    assert "no booking in common" in text(may, keyed(study(rows=slice(1000, None)), "july"))
    assert "too few test rows (50)" in text(may, keyed(study(rows=slice(950, None)), "july"))


def test_rewritten_outcomes_are_left_out_and_many_are_an_obstacle():
    def corrected(count):
        y = Y.copy()
        y[: 2 * count : 2] ^= 1
        return keyed(study(y=y), "june")

    pair = comparison(keyed(study(), "may"), corrected(5))
    assert (pair.rows, pair.rewritten, pair.verdict) == (ROWS - 5, 5, "same")
    assert "count different bookings" in text(keyed(study(), "may"), corrected(300))


def test_a_new_choice_hides_its_own_settings_and_new_columns_show():
    other = replace(study(), settings={"model": "knn", "model.k": "5", "seed": "1"})
    wider = other.scores.model_copy(update={"features": ["lead_time", "agent"]})
    other = replace(other, scores=wider)
    printed = text(study(), other)
    assert "| `model` | `lda` | `knn` |\n| `seed` | - | `1` |\n" in printed
    assert "| Columns only here | - | `agent` |" in printed


def test_a_header_stays_text():
    assert quoted("@all|x\n<b>`y`") == r"`` @all\|x <b>`y` ``"


def test_a_workspace_without_results_is_told_how_to_get_some(innsight):
    done = innsight("compare", "workspace")
    assert done.returncode == 2
    assert "has no results to compare. Run `dvc repro`" in done.stderr
