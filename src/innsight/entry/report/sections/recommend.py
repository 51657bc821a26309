"""Hotel recommendations: their scores, the log behind them and the ablation."""

from innsight.entry.recommend import paths
from innsight.entry.recommend.summary import SCORES, compared, finding, forest_finding, ranged
from innsight.entry.report.section import Picture, Section, Table
from innsight.entry.results import Results

SCORED = (paths.SCORES, paths.SCORES_FIGURE, paths.PREPARED, paths.PROFILE_FIGURE)
ABLATED = (paths.ABLATION, paths.ABLATION_FIGURE)
READS = (*SCORED, *ABLATED)


def section(results: Results) -> Section | None:
    if not all(path in results for path in SCORED):
        return None
    scores, prepared = results[paths.SCORES], results[paths.PREPARED]
    rows = prepared["rows"]
    evidence: list[str | Table | Picture] = [
        Picture(results[paths.SCORES_FIGURE], "MAP@5 of the model, the baselines and the leak"),
        Table(
            "Scores on later bookings, with 95% intervals from resampling users",
            ["", *SCORES.values()],
            [[name, *(ranged(each, s) for s in SCORES)] for name, each in compared(scores).items()],
        ),
        f"The log has {rows['read']:,} events. Of the {rows['before_cutoff']:,} before the cutoff, "
        f"{rows['set_aside']:,} check out before they check in and were set aside, and the others "
        f"were merged into {rows['trips']:,} trips.",
        Picture(results[paths.PROFILE_FIGURE], "Correlations, and bookings by cluster"),
        Table(
            "Withheld from the search being predicted",
            ["Column", "Why"],
            [[name.removeprefix("@"), why] for name, why in prepared["withheld"].items()],
        ),
    ]
    if all(path in results for path in ABLATED):
        figure = Picture(results[paths.ABLATION_FIGURE], "Scores by protocol and by boundary")
        evidence += [forest_finding(results[paths.ABLATION]), figure]
    return Section("Hotel recommendations", [finding(scores)], evidence)
