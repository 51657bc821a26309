"""What each value of the outcome's column means: cancelled, stayed or open."""

from collections.abc import Collection
from dataclasses import dataclass

import pandas as pd

from innsight.errors import UserError, quoted
from innsight.table.description import STATUSES, Outcome
from innsight.table.outcome import outcomes
from innsight.table.roles import WAITING, has_words
from innsight.table.values import among, as_categories
from innsight.table.vocabulary import says

MOST_STATUSES = 25
NEARLY_ALL = 0.9
CLEAR_MAJORITY = 0.8

Meanings = dict[str, str | None]


@dataclass(frozen=True)
class Timeline:
    """Each row's days, as far as the table has them."""

    today: pd.Series | None = None  # on which the row was exported
    arrival: pd.Series | None = None
    departure: pd.Series | None = None
    cancelled_on: str | None = None  # the column


def meaning_of(value: str, inverse: bool) -> str | None:
    """Return "cancelled", "stayed" or "open" by a status's words, or None if they do not tell."""
    if says(value, "affirmed", "denied"):
        return "cancelled" if says(value, "affirmed") != inverse else "stayed"
    if has_words(value, WAITING) and not says(value, "cancelled"):
        return "open"
    if says(value, "unsettled") and not says(value, "settled"):
        return "open" if says(value, "open") and not says(value, "cancelled") else None
    if says(value, "not_cancelled"):
        return "stayed"
    possible = STATUSES[:1] if says(value, "negated") else STATUSES  # "not arrived" may be either
    return next((meaning for meaning in possible if says(value, meaning)), None)


def outcome_of(
    raw: pd.DataFrame,
    target: str,
    dates: Collection[str],
    said: dict[str, list[str]],
    notices: list[str],
    timeline: Timeline = Timeline(),
) -> Outcome:
    """Return what the column `target` means, and add to `notices` what had to be assumed.

    The user's word comes first, then what the rows show, then the statuses' words. A value that
    nothing explains is open, and so never a label. `dates` are the columns of dates.
    """
    values = as_categories(raw[target])
    counts = values.value_counts()
    if target in dates or (len(counts) == 1 and values.isna().any()):
        return Outcome(column=target, filled=True)
    if not 2 <= len(counts) <= MOST_STATUSES:
        raise UserError(
            f'column "{target}" has {len(counts):,} different values, and an outcome needs '
            f"from 2 to {MOST_STATUSES}, or dates. Export cancelled bookings and the others, or "
            "name another column with --target."
        )
    told = _told(values, said)
    meanings = _by_words(counts.index, target, said) | told
    dated, column = _dated(values, meanings, raw, dates, timeline.cancelled_on)
    if dated := [value for value in dated if value not in told and meanings[value] != "cancelled"]:
        meanings |= dict.fromkeys(dated, "cancelled")
        notices.append(
            f'{quoted(dated)} is taken to mean cancelled, as its rows have a date in "{column}". '
            "--stayed and --open say otherwise."
        )
    past = _past_counts(values, meanings, timeline)
    if sorted(map(str, meanings.values())) == ["None", "stayed"]:
        other = next(value for value in meanings if meanings[value] is None)
        if told or 0 < past[other] < past.sum() / 2:
            meanings[other] = "cancelled"
            notices.append(f'"{other}" is taken to mean cancelled; --cancelled says otherwise.')
    if "cancelled" not in meanings.values():
        raise UserError(
            f'cannot tell which values of "{target}" mean cancelled: {quoted(meanings)}. '
            "Give each with --cancelled VALUE, and those of open bookings with --open VALUE."
        )
    unsure = [v for v in meanings if meanings[v] in (None, "open") and v not in told]
    unsure = [value for value in unsure if not has_words(value, WAITING)]
    stayed = [value for value in _in_house(values, timeline) if value in unsure]
    known = past[[v for v in meanings if meanings[v] == "stayed" or v in stayed]].sum()
    stayed += _left_standing(past[[v for v in unsure if v not in stayed]], known, meanings)
    if stayed:
        meanings |= dict.fromkeys(stayed, "stayed")
        notices.append(
            f"{quoted(stayed)} is taken to mean stayed, once the arrival has passed. --cancelled "
            "and --open say otherwise."
        )
    if unknown := [value for value in meanings if meanings[value] is None]:
        notices.append(
            f"Bookings with the status {quoted(unknown)} count as open and are no labels, as its "
            "meaning is not known. --cancelled and --stayed say otherwise."
        )
    lists = {key: [v for v in meanings if (meanings[v] or "open") == key] for key in STATUSES}
    return Outcome.model_validate({"column": target, **lists})


def _by_words(statuses: pd.Index, target: str, said: dict[str, list[str]]) -> Meanings:
    header = meaning_of(target, False)
    inverse = header != "cancelled" and says(target, "inverse")
    meanings = {value: meaning_of(value, inverse) for value in statuses}
    flags = {value for value in meanings if says(value, "affirmed", "denied")}
    if said.get("cancelled"):
        return meanings | {v: None for v in meanings if meanings[v] == "cancelled" or v in flags}
    if len(statuses) > 2 and not said:  # among several codes, 1 need not mean yes
        return meanings | dict.fromkeys(flags)
    return meanings


def _dated(
    values: pd.Series,
    meanings: Meanings,
    raw: pd.DataFrame,
    dates: Collection[str],
    named: str | None,
) -> tuple[list[str], str]:
    """Return the statuses whose rows have a cancellation date, and its column.

    Those who stayed lack that date. Unless it is `named`, it also parts the statuses cleanly, and
    belongs to those that say cancelled or, if none does, to the lesser half of the rows.
    """
    meant = values.map(meanings)
    for name in [named] if named else dates:
        rows = pd.Series(outcomes(raw[name], Outcome(column=name, filled=True)), raw.index)
        shares = rows.groupby(values).mean()
        dated, undated = shares >= NEARLY_ALL, shares <= 1 - NEARLY_ALL
        cancelled = rows[meant == "cancelled"]
        fits = cancelled.mean() > 0.5 if len(cancelled) else rows.mean() < 0.5
        parts = dated.any() and undated.any() and not rows[meant == "stayed"].mean() > 0.5
        if parts and (named or (fits and (dated | undated).all())):
            return list(shares.index[dated]), name
    return [], ""


def _past_counts(values: pd.Series, meanings: Meanings, timeline: Timeline) -> pd.Series:
    """Return how many rows of each status arrived before the export.

    Without dates that is all, but those that say open where some other says stayed.
    """
    if timeline.today is not None and timeline.arrival is not None:
        counts = values[timeline.arrival < timeline.today].value_counts()
        if counts[[v for v in meanings if meanings[v] != "cancelled"]].any():
            return counts
    counts = values.value_counts()
    if "stayed" in meanings.values():
        counts[[value for value in meanings if meanings[value] == "open"]] = 0
    return counts


def _in_house(values: pd.Series, timeline: Timeline) -> list[str]:
    """Return the statuses whose stays span the day of the export, and mostly began before it."""
    today, arrival, departure = timeline.today, timeline.arrival, timeline.departure
    if today is None or arrival is None or departure is None:
        return []
    spanning = ((arrival <= today + pd.Timedelta(days=1)) & (departure >= today)).groupby(values)
    chosen = (spanning.mean() >= NEARLY_ALL) & ((arrival < today).groupby(values).mean() > 0.5)
    return [status for status in chosen.index[chosen] if not says(status, "tentative")]


def _left_standing(past: pd.Series, stayed: int, meanings: Meanings) -> list[str]:
    """Return the statuses that past stays keep, where the known ones cover under half of them.

    `past` counts the unexplained past arrivals by status, and `stayed` the known stays.
    """
    if past.sum() <= stayed:
        return []
    firm = past[[v for v in past.index if past[v] and not says(v, "tentative", "unsettled")]]
    booked = [value for value in firm.index if meanings[value] == "open"]
    for guess in ([], booked, list(firm.nlargest(1).index)):
        if stayed + past[guess].sum() >= CLEAR_MAJORITY * (stayed + past.sum()):
            return guess
    counted = ", ".join(f'"{value}" ({rows:,})' for value, rows in past[past > 0].items())
    raise UserError(
        f"cannot tell how the bookings with the status {counted} ended, and they would decide most "
        "labels. Give each with --stayed VALUE, --cancelled VALUE or --open VALUE."
    )


def _told(values: pd.Series, said: dict[str, list[str]]) -> dict[str, str]:
    """Return the meanings that the user gave, under the file's own spelling of each value."""
    told: dict[str, str] = {}
    for meaning, statuses in said.items():
        for status in statuses:
            if not (chosen := among(values, (status,))).any():
                raise UserError(
                    f'--{meaning}: column "{values.name}" has no "{status}", only '
                    f"{quoted(values.cat.categories)}."
                )
            if (earlier := told.setdefault(values.iloc[chosen.argmax()], meaning)) != meaning:
                raise UserError(f'"{status}" is given as --{earlier} and --{meaning}. Choose one.')
    return told


def spelled_out(outcome: Outcome) -> str:
    """Return a line that says what each of the outcome's values is taken to mean."""
    lists = [f"{key} {quoted(values)}" for key in STATUSES if (values := getattr(outcome, key))]
    return f'Outcome: "{outcome.column}" ({"; ".join(lists) or "cancelled where it is filled"}).'
