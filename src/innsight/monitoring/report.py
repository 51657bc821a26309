"""A review and an update in text. They are of a later table, so the study's report omits them."""

from collections.abc import Mapping
from dataclasses import replace

import pandas as pd
from matplotlib.figure import Figure

from innsight.base.figures import BLUE, GREY, drawing, in_percent
from innsight.base.results import number
from innsight.base.sections import Drawing, Picture, Section, Table
from innsight.monitoring.results import (
    SCORE_NAMES,
    BookingReview,
    Changes,
    Contest,
    ModelReview,
    Review,
    Update,
)

MOST_NIGHTS = 400  # that are drawn
LEFT_OUT = {
    "not_found": "are not in it",
    "undecided": "have no matured outcome yet",
    "learnt_from": "lie within what the model learnt from",
    "not_open": "were not open when they were scored",
}


def _verdict_line(review: Review) -> str:
    if review.doubts:
        return f"No verdict: {', and '.join(review.doubts)}"
    return {
        "refit": f"Refit: {', and '.join(review.faults)}",
        "keep": "Keep the model: nothing has clearly slipped",
        "wait": "Too early to tell: too few outcomes are known",
    }[review.verdict]


def _bookings(bookings: BookingReview, later: str) -> list[str | Table]:
    counts = dict(bookings.counts)
    left = [f"{counts[key]:,} {text}" for key, text in LEFT_OUT.items() if counts[key]]
    parts: list[str | Table] = [
        f"{counts['saved']:,} saved predictions were held against {later}"
        + (f": {', '.join(left)}." if left else ".")
    ]
    if not bookings.rows:
        return parts
    rows = [
        ["AUC", format(bookings.roc_auc, ".3f")],
        ["AUC in the evaluation", number(bookings.expected_roc_auc, ".3f")],
        ["Log loss", format(bookings.log_loss, ".3f")],
        ["Predicted", f"{bookings.predicted:.1%}"],
        ["Observed", f"{bookings.observed:.1%}"],
        ["Predicted less observed", format(bookings.error, "+.1%")],
    ]
    when = "the sheet's day"
    if bookings.as_of == "today":
        del rows[1]  # the evaluation is of probabilities at booking
    else:
        when = "the day of booking"
    caption = f"On {bookings.rows:,} bookings, as of {when}"
    parts.append(Table(caption, ["Measure", "Value (95% interval)"], rows))
    if not bookings.dated:
        parts.append("Without arrival dates, only the study's own table shows which rows are old.")
    if bookings.absent_cancellations:
        parts.append(
            f"{bookings.absent_cancellations:,} cancellations of the same dates were never scored, "
            "as happens with an export of open bookings. The rest must look overestimated and rank "
            "differently, so a refit would not help. Use today's chances, which `predict` gives "
            "from a history with the days of cancelling, or score bookings as they are made."
        )
    return parts


def _models(models: list[ModelReview]) -> list[str | Table]:
    header = [
        "Model",
        "Trained to",
        "Bookings",
        "AUC",
        "Evaluation",
        "Too high by",
        "Verdict",
    ]
    rows = [
        [
            each.model + " (in use)" * each.in_use,
            each.trained_to or "n/a",
            f"{each.bookings.rows:,}",
            format(each.bookings.roc_auc, ".3f"),
            number(each.bookings.expected_roc_auc, ".3f"),
            number(each.bookings.error.value, "+.1%"),
            each.verdict,
        ]
        for each in models
    ]
    whose = "The model in use has too few outcomes yet, so the verdict is on all the sheets."
    if any(each.in_use and each.bookings.enough for each in models):
        whose = "The verdict leaves out the predictions of models that are not in use."
    return [Table("By the model that made the sheet", header, rows), whose]


def review_section(review: Review) -> Section:
    evidence: list[str | Table] = []
    if review.bookings:
        evidence += _bookings(review.bookings, review.later)
    if review.at_booking:
        evidence += _bookings(review.at_booking, review.later)[1:]
    if review.models:
        evidence += _models(review.models)
    if review.actions:
        header = ["Action", "Bookings", "Cancelled", "Saved against doing nothing"]
        rows = [
            [action, f"{done.bookings:,}", f"{done.cancelled:,}", format(done.saving, ".0f")]
            for action, done in review.actions.items()
        ]
        evidence.append(Table("The actions, at the costs in force (95% intervals)", header, rows))
    if review.nights:
        header = ["Scope", "Nights", "Fell through", "Mean error", "Bias", "Within the interval"]
        rows = [
            [
                scope,
                f"{nights.nights:,}",
                f"{nights.actual:.1f}",
                format(nights.absolute_error, ".1f"),
                format(nights.bias, "+.1f"),
                format(nights.coverage, ".0%"),
            ]
            for scope, nights in review.nights.items()
        ]
        evidence.append(Table("Nightly forecasts, in rooms (95% intervals)", header, rows))
    if review.nights_not_seen:
        evidence.append(f"{review.later} cannot settle {review.nights_not_seen:,} forecasts yet.")
    remedy = " Run the study on the later export (data=PATH)." if review.faults else ""
    return Section("Review", [f"{_verdict_line(review)}.{remedy}"], evidence)


def illustrated_section(review: Review, nights: Mapping[str, pd.DataFrame]) -> Section:
    """Return the section under the notes on the export, and with its figure."""
    section = review_section(review)
    picture = Picture(Drawing(review_figure, review, nights), "Forecasts against outcomes.")
    return replace(section, evidence=[*review.notes, *section.evidence, picture])


def _changes(changes: Changes) -> list[str | Table]:
    lines = {
        "bookings": ("Bookings", ","),
        "matured": ("Matured", ","),
        "cancel_rate": ("Of those, cancelled", ".1%"),
        "first_arrival": ("First arrival", ""),
        "matured_to": ("Last matured arrival", ""),
        "last_arrival": ("Last arrival", ""),
        "last_booked": ("Last booking made", ""),
    }
    rows = [
        [label, *(format(value, form) for value in values)]
        for name, (label, form) in lines.items()
        if None not in (values := [getattr(side, name) for side in (changes.before, changes.after)])
    ]
    counts = (
        f"{changes.added:,} bookings are new, {changes.gone:,} are gone, {changes.newly_matured:,} "
        f"have matured since, and {changes.outcomes_rewritten:,} past outcomes were rewritten."
    )
    said = [
        f"{'STOP ' * change.stops}{'accepted ' * change.accepted}[{change.code}] "
        f"{change.finding} {change.remedy * change.stops}".strip()
        for change in changes.findings[::-1]
    ]
    return [Table("What changed", ["", "Before", "Now"], rows), "\n".join([counts, *said])]


def _contest(contest: Contest) -> Table:
    rows = [
        [SCORE_NAMES[name], f"{score.a:.4f}", f"{score.b:.4f}", format(score.change, "+.4f")]
        for name, score in contest.scores.items()
    ]
    caption = f"Contest on {contest.rows:,} matured bookings that neither has learnt from"
    caption += f", arriving {' to '.join(contest.arrivals)}" if contest.arrivals else ""
    return Table(caption, ["Score", "In use", "Challenger", "Change (95% interval)"], rows)


def update_section(update: Update) -> Section:
    evidence: list[str | Table | Picture] = [*_changes(update.changes), *update.notes]
    if update.review:
        review = review_section(update.review)
        evidence += [*update.review.notes, *review.evidence]
        evidence.append(f"Review of the sheets. {_verdict_line(update.review)}.")
    if (contest := update.contest) is None:
        codes = dict.fromkeys(change.code for change in update.changes.findings if change.stops)
        stopped = (
            "Stopped, and nothing was changed. If the export is right as it is, add "
            f"{' '.join(f'--accept {code}' for code in codes)}."
        )
        return Section(
            "Update", [stopped if codes else "It passes. Nothing was changed."], evidence
        )
    state = f"The model in use is still {update.in_use}."
    if update.promoted:
        state = f"Promoted: the model in use is now {update.in_use}."
    elif contest.advice == "promote":
        state += " `innsight update --promote` replaces it."
    elif update.review and update.review.faults and contest.rows:
        state += " The review finds fault with it, but this refit is not shown to mend that."
    finding = f"Advice: {contest.advice}, as {contest.reason}. {state}"
    return Section("Update", [finding], [*evidence, *([_contest(contest)] if contest.rows else [])])


def review_figure(review: Review, nights: Mapping[str, pd.DataFrame]) -> Figure:
    bookings = review.bookings if review.bookings and review.bookings.deciles else None
    panels = len(nights) + bool(bookings)
    note = "Dotted: exactly right" * bool(panels)
    with drawing(_verdict_line(review), review.provenance, 3, note) as figure:
        grid = [figure.panel(2.6) for _ in range(panels)]
        for axes in grid:
            axes.axline((0, 0), slope=1, ls=":", color=GREY)
        if bookings:
            axes, tenths = grid.pop(0), pd.DataFrame(bookings.deciles, dtype=float)
            now = number(bookings.roc_auc.value, ".3f")
            then = number(bookings.expected_roc_auc, ".3f")
            beside = "" if bookings.as_of == "today" else f"; in the evaluation, {then}"
            title = f"Bookings, by tenth\nAUC {now}{beside}"
            axes.vlines(tenths["predicted"], tenths["low"], tenths["high"], color=BLUE)
            axes.plot(tenths["predicted"], tenths["observed"], "o-", color=BLUE, ms=3, lw=1)
            axes.set(xlim=(0, 1), ylim=(0, 1), title=title)
            in_percent(axes.xaxis, axes.yaxis)
            axes.set(xlabel="Predicted probability", ylabel="Share that cancelled (95% interval)")
        for axes, (scope, table) in zip(grid, nights.items(), strict=True):
            shown = table[:: -(-len(table) // MOST_NIGHTS)]
            axes.vlines(shown["actual"], shown["low"], shown["high"], color=BLUE, alpha=0.25)
            axes.plot(shown["actual"], shown["forecast"], "o", color=BLUE, ms=3)
            held = table["actual"].between(table["low"], table["high"]).mean()
            axes.set_title(f"Nights, counting {scope}\n{held:.0%} within their interval")
            axes.set_xlabel("Rooms that fell through")
            axes.set_ylabel("Rooms forecast (90% interval)")
        return figure
