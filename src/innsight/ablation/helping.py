"""Whether a feature helps: the study with it and without, on folds before the test period."""

import numpy as np
import pandas as pd

from innsight.ablation.results import FoldScores, Help, Intervals
from innsight.base.artifacts import Results
from innsight.base.progress import working
from innsight.base.sections import Section, Table
from innsight.study import stages
from innsight.study.report import HEADINGS
from innsight.study.settings import Split, StudyConfig
from innsight.study.splits import Chronological, before_test
from innsight.study.verdicts import DECIDING, changes, contributions, verdict
from innsight.table import schema

SEEDS, FOLDS, SCORED_SHARE = 5, 3, 0.45
ANSWERS = {"better": "helps", "worse": "does harm", "same": "makes no clear difference"}

Prepared = tuple[StudyConfig, Results]  # a study that has passed the gate


def _fits(config: StudyConfig, prepared: Results, rows: np.ndarray) -> list[Results]:
    """Return the study of just these rows under each seed. All seeds share its folds."""
    results = prepared.branch()
    results[stages.KNOWN] = early = prepared[stages.KNOWN].take(rows).reset_index(drop=True)
    split = Split(name="grouped", test_share=SCORED_SHARE)
    if schema.ARRIVAL in early:
        cutoff = Chronological(test_share=SCORED_SHARE).first_test_day(early).astype(object)
        split = Split(name="rolling", cutoff=cutoff, folds=FOLDS)
    seeds = [(config.seed + step) % 2**31 for step in range(1, SEEDS + 1)]
    configs = [config.model_copy(update={"split": split, "seed": seed}) for seed in seeds]
    stages.split.run(configs[0], results)
    stages.encode.run(configs[0], results)
    fits = []
    for each in configs:
        stages.train.run(each, fit := results.branch())
        fits.append(fit.branch([stages.PREDICTIONS]))
    return fits


def _scored(fit: Results) -> pd.DataFrame:
    return fit[stages.PREDICTIONS].query("part == 'test'")


def _by_fold(fit: Results) -> np.ndarray:
    """Return the rows' contributions to the scores of their own folds."""
    folds = _scored(fit).groupby("fold")
    return np.hstack([contributions(f["y"].to_numpy(), f["p"].to_numpy()) for _, f in folds])


def helped(names: list[str], without: Prepared, including: Prepared) -> Help:
    """Return what the features `names` change. No outcome of a test row is read."""
    config, results = including
    rows = np.flatnonzero(before_test(results[stages.PARTS].iloc[:, 0]))
    with working(f"fitting with and without, {SEEDS} seeds"):
        sides = [_fits(*side, rows) for side in (without, including)]
        old, new = (np.array([_by_fold(fit) for fit in fits]) for fits in sides)
        scored, dated = _scored(sides[0][0]), schema.ARRIVAL in results[stages.KNOWN]
        change = changes(list(new - old), scored["cluster"].to_numpy())

    def fold_scores(inside: np.ndarray) -> FoldScores:
        days = scored["cluster"][inside].agg(["min", "max"]).to_numpy("datetime64[D]")
        return FoldScores(
            period=[*map(str, days)] if dated else None,
            rows=inside.sum(),
            without=old[:, 0, inside].mean(),
            including=new[:, 0, inside].mean(),
        )

    return Help(
        provenance=config.provenance(),
        features=names,
        model=config.model.name,
        seeds=SEEDS,
        verdict=verdict(change[DECIDING]),
        change=Intervals(**change),
        folds=[fold_scores(scored["fold"].to_numpy() == n) for n in scored["fold"].unique()],
        late=results[stages.COLUMNS].late,
    )


def help_section(answer: Help) -> Section:
    dated = all(fold.period for fold in answer.folds)
    folds = [
        [
            " to ".join(fold.period or ["drawn at random"]),
            f"{fold.rows:,}",
            *(f"{auc:.4f}" for auc in (fold.without, fold.including)),
        ]
        for fold in answer.folds
    ]
    scores = [[HEADINGS[n], f"{change:+.4f}", verdict(change, n)] for n, change in answer.change]
    method = (
        "Each fold is scored after training on all arrivals before it."
        if dated
        else "Without roles.arrival no fold follows time, so ageing does not show."
    )
    findings = [
        f"{' with '.join(answer.features)} {ANSWERS[answer.verdict]}: the AUC of {answer.model} "
        f"changes by {answer.change.roc_auc:+.4f}."
    ]
    if answer.late:
        findings.append(
            f"LEAKY: it uses columns written after booking ({', '.join(answer.late)}). New "
            "bookings will not score this well."
        )
    evidence: list[str | Table] = [
        Table("AUC before the test part", ["Fold", "Rows", "Without", "With"], folds),
        Table("With, less without", ["Score", "Change (95% interval)", "Reading"], scores),
        f"{method} The intervals count the noise of the rows and of {answer.seeds} seeds. No test "
        "row is used, so you may choose by this.",
    ]
    return Section("Does it help?", findings, evidence)
