"""Score the test rows beside the baselines."""

import pandas as pd

from innsight.base.artifacts import Results
from innsight.base.results import rows_label
from innsight.study import stages
from innsight.study.figures import ScoresDrawing
from innsight.study.rates import deciles
from innsight.study.results import Baselines, ColumnMetrics, Rows, Scores, Spread
from innsight.study.scores import Ranking, scores
from innsight.study.settings import StudyConfig


def scored(results: Results) -> Scores:
    """Return the scores of a trained study, without the cost of its curves."""
    predictions, fit = results[stages.PREDICTIONS], results[stages.FIT]
    validation, test = (predictions[predictions["part"] == p] for p in ("validation", "test"))
    scored_rows = predictions[["row", "y"]].assign(tested=predictions["part"] == "test")
    counts = (*results[stages.INGESTION].rows, *results[stages.TWINS].rows)
    column = ColumnMetrics(name=fit.best_column, **dict(scores(test["y"], test["p_column"])))
    overall = Scores(
        provenance=fit.provenance,
        leaky=fit.provenance.leaky,
        scored_rows=rows_label(fit.provenance.digest, scored_rows),
        rows=Rows(**dict(counts), **dict(results[stages.SPLIT].rows)),
        features=results[stages.COLUMNS].features + results[stages.COLUMNS].added,
        test=scores(test["y"], test["p"]),
        validation=scores(validation["y"], validation["p"]),
        baselines=Baselines(constant=scores(test["y"], test["p_constant"]), column=column),
    )
    if test["fold"].max() == 0:
        return overall
    folds = [scores(rows["y"], rows["p"]) for _, rows in test.groupby("fold")]
    table = pd.DataFrame(map(dict, folds)).agg(list(Spread.model_fields))
    spread = {name: Spread(**table[name]) for name in table}
    return overall.model_copy(update={"folds": folds, "spread": spread})


def run_evaluate(config: StudyConfig, results: Results) -> None:
    result, predictions = scored(results), results[stages.PREDICTIONS]
    test = predictions[predictions["part"] == "test"]
    y, p, cluster = (test[name].to_numpy() for name in ("y", "p", "cluster"))
    curve, column_curve = Ranking(y, p).curve(), Ranking(y, test["p_column"]).curve()
    tenths = deciles(y, p, cluster)
    results[stages.SCORES] = result
    results[stages.CURVES] = result.provenance.label(curve)
    results[stages.DECILES] = result.provenance.label(tenths)
    results[stages.SCORES_FIGURE] = ScoresDrawing(result, curve, column_curve, tenths)
