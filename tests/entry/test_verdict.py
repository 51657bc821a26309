"""The three answers that open the summary, the MLflow note and the report."""

import html
import re

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from innsight import Study
from innsight.base.results import Doubts, Interval
from innsight.base.verdict import QUESTIONS
from innsight.decisions.results import Confusion, OneValueRule
from innsight.decisions.stages import THRESHOLD
from innsight.entry.pipelines import CANCELLATIONS
from innsight.entry.report import REPRICED, page
from innsight.entry.verdict import study_verdict
from innsight.overbooking.report import backtest_section, overbooking_worth
from innsight.study.answers import auc_noise
from innsight.study.results import AuditedColumn
from innsight.study.stages import AUDIT, GATE, SCORES

STALE = "STALE: since the study was made, the table has changed."


@pytest.fixture(scope="module")
def sound(export):
    books = {"horizons": [7], "refit_days": 300}
    return Study(dataset="portugal", data=export, model="logistic", books=books).run()


@pytest.fixture
def results(sound):
    return sound._results.branch()


def changed(value, /, **fields):
    return value.model_copy(update=fields)


def with_provenance(results, **fields):
    scores = results[SCORES]
    provenance = changed(scores.provenance, **fields)
    results[SCORES] = changed(scores, provenance=provenance, leaky=provenance.leaky)


def with_auc(results, auc, rows=100_000):
    scores = results[SCORES]
    test, counts = changed(scores.test, roc_auc=auc), changed(scores.rows, test=rows)
    results[SCORES] = changed(scores, test=test, rows=counts)


def test_terminal_note_and_page_open_with_the_same_words_in_the_same_order(sound):
    lines = list(study_verdict(sound._results).lines())
    assert [line.partition("?")[0] + "?" for line in lines if line[0] != " "] == list(QUESTIONS)
    assert lines[0] == "Can the score be trusted? Yes, as far as the checks can tell."
    note = CANCELLATIONS.main_run(sound.config, sound._results).tags["mlflow.note.content"]
    shown = re.sub("<[^>]*>", "", sound.report().partition("</h1>")[2])
    words = " ".join(lines).split()
    for text in (sound.summary(), re.sub(r"[\\*`]", "", note), html.unescape(shown)):
        assert text.split()[: len(words)] == words


@pytest.mark.parametrize(
    ("fields", "short", "reason"),
    [
        ({"leaky": True, "leaks": ["it peeks"]}, "No: ", "LEAKY: it peeks."),
        ({"doubts": Doubts(columns=["meal"])}, "Not yet", 'suspects that "meal"'),
        ({"simulated": True}, "Only as a demonstration", "are simulated"),
        ({"trained_on": None}, "In part", "no dates"),
    ],
)
def test_any_reservation_takes_the_place_of_yes(results, fields, short, reason):
    with_provenance(results, **fields)
    trust = study_verdict(results).trust
    assert trust.short.startswith(short) and trust.tone != "good"
    assert reason in trust.reasons[0]


def test_the_gravest_reservation_leads_and_none_is_lost(results):
    doubts = Doubts(columns=["meal"])
    with_provenance(results, leaky=True, leaks=["it peeks"], doubts=doubts, simulated=True)
    with_auc(results, 0.4)
    verdict = study_verdict(results, [STALE])
    starts = [reason[:5] for reason in verdict.trust.reasons]
    assert starts == ["LEAKY", "OPEN ", "THE M", "STALE", "The d"]
    assert [answer.tone for _, answer in verdict] == ["bad"] * 3


def test_a_score_that_was_never_checked_is_not_passed(results):
    results.drop(GATE)
    assert study_verdict(results).trust.short.startswith("In part")


def test_a_check_that_lacks_its_dates_is_named(sound):
    undated = sound.vary(**{"dataset.roles.cancelled_on": "null"})
    assert undated.summary().splitlines()[:2] == [
        "Can the score be trusted? In part: not all could be checked.",
        "  A check for leaks could not run (grows-with-life): it needs the dates of booking, "
        "arrival and cancellation as roles.",
    ]


@pytest.mark.parametrize(("column", "short"), [("meal", "Not yet"), ("country", "Yes")])
def test_what_only_the_audit_of_all_rows_doubts_counts_if_the_model_uses_it(
    sound, results, column, short
):
    suspect = AuditedColumn(verdict="suspect", timing=None, evidence=[], open=True)
    results[AUDIT] = changed(sound.audit(), columns={column: suspect})
    assert study_verdict(results).trust.short.startswith(short)


def test_a_page_distrusts_a_stale_study_but_not_one_that_it_priced_anew(results):
    stale, repriced = (page(results, [note]).html for note in (STALE, REPRICED))
    assert "<strong>Not for today" in stale and stale.count(STALE) == 1
    assert "<strong>Yes" in repriced and REPRICED in repriced


def test_a_page_without_a_score_says_so(results):
    only = page(results.branch([GATE])).html
    assert "no score yet" in only and QUESTIONS[0] not in only


@pytest.mark.parametrize(
    ("lead", "rows", "short"),
    [
        (0.03, 100_000, "Clearly better"),
        (0.03, 500, "Not clearly better than its best column"),
        (0.03, 15, "Not clearly better than a coin"),
        (-0.03, 100_000, "Worse"),
    ],
)
def test_a_lead_over_the_best_column_counts_only_beyond_chance(results, lead, rows, short):
    with_auc(results, results[SCORES].baselines.column.roc_auc + lead, rows)
    assert study_verdict(results).quality.short.startswith(short)


def test_the_noise_of_an_auc_is_that_of_repeated_samples():
    rng, y = np.random.default_rng(0), np.arange(600) < 200
    aucs = [roc_auc_score(y, rng.normal(y)) for _ in range(300)]
    assert auc_noise(np.mean(aucs), 200, 400) == pytest.approx(1.96 * np.std(aucs), rel=0.15)


@pytest.mark.parametrize(
    ("acted_on", "saving", "by_rule", "short"),
    [
        (0, (0, 0, 0), 0, "Nothing, at these costs"),
        (9, (-1, -2, 1), 0, "Nothing: never acting"),
        (9, (1, -1, 3), 0, "Nothing that can be told from chance"),
        (9, (10, 8, 12), 9.5, "About as much as a simple rule"),
        (9, (10, 8, 12), 15, "Less than a simple rule"),
        (9, (10, 8, 12), 2, "It does clearly better than a simple rule"),
    ],
)
def test_acting_is_held_against_doing_nothing_and_a_rule(results, acted_on, saving, by_rule, short):
    test = changed(
        results[THRESHOLD].test,
        confusion=Confusion(
            true_negative=9, false_positive=0, false_negative=9, true_positive=acted_on
        ),
        saving=Interval(**dict(zip(("value", "low", "high"), saving, strict=True))),
        cost={"never": 40, "chosen": 40 - saving[0], "one_value": 40 - by_rule},
    )
    rule = OneValueRule(column="agent", value="9", clearly_beaten=by_rule < saving[0])
    results[THRESHOLD] = changed(results[THRESHOLD], test=test, one_value=rule)
    assert study_verdict(results).worth.short.startswith(short)


def selling_at(backtest, share, high, chosen=0.5):
    """Return the backtest as if every rule had cost that share of never overbooking's 1,000."""

    def priced(own, share):
        against = Interval(value=share, low=share - 0.1, high=high)
        return changed(own, cost=changed(own.cost, value=1000 * share), share_of_never=against)

    shares = {"never": 1, "foresight": 0.6 if chosen else 1}
    sizes = {
        size: {rule: priced(own, shares.get(rule, share)) for rule, own in rules.items()}
        for size, rules in backtest.selling.sizes.items()
    }
    selling = changed(backtest.selling, sizes=sizes, shares={"forecast": chosen})
    return changed(backtest, selling=selling)


@pytest.mark.parametrize(
    ("share", "high", "short"),
    [
        (0.8, 0.9, "Overbooking saves 20% "),
        (0.9, 1.1, "From overbooking, nothing that can be told from chance"),
        (0.998, 0.999, "Nothing from overbooking"),
        (1.2, 1.3, "Nothing from overbooking"),
    ],
)
def test_overbooking_is_worth_only_what_it_clearly_saves(sound, share, high, short):
    assert overbooking_worth(selling_at(sound.backtest(), share, high)).short.startswith(short)


@pytest.mark.parametrize("chosen", [0, 0.5])
def test_advice_that_never_overbooked_gives_its_cost_once(sound, chosen):
    never = selling_at(sound.backtest(), 1, 1, chosen)
    results = sound._results.branch()
    results[CANCELLATIONS["backtest"].outputs[0]] = never
    worth = study_verdict(results).worth
    assert worth.short == "Nothing from overbooking." and "1,000" not in worth.reasons[0]
    assert backtest_section(results).findings[0].count("1,000") == 1
