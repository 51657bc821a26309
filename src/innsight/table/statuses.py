"""What each value of the outcome's column means: cancelled, stayed or open."""

from collections.abc import Collection

import pandas as pd

from innsight.errors import UserError, quoted
from innsight.table.description import STATUSES, Outcome
from innsight.table.outcome import outcomes
from innsight.table.roles import WAITING, has_words
from innsight.table.values import among, as_categories
from innsight.table.vocabulary import says

MOST_STATUSES = 25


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


def _dated_values(
    values: pd.Series, raw: pd.DataFrame, dates: Collection[str]
) -> tuple[list[str], str]:
    """Return the rarer statuses that alone have some date filled, and that column."""
    for name in dates:
        rows = pd.Series(outcomes(raw[name], Outcome(column=name, filled=True)), raw.index)
        filled = rows.groupby(values).mean()
        if rows.mean() < 0.5 and ((filled > 0.95) | (filled < 0.05)).all() and filled.max() > 0.95:
            return list(filled.index[filled > 0.95]), name
    return [], ""


def outcome_of(
    raw: pd.DataFrame,
    target: str,
    dates: Collection[str],
    said: dict[str, list[str]],
    notices: list[str],
) -> Outcome:
    """Return what the column `target` means, and add to `notices` what had to be assumed.

    `dates` are the columns of dates. A value that nothing explains is open, and so never a label.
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
    meanings = {value: meaning_of(value, says(target, "inverse")) for value in counts.index}
    if len(counts) > 2 and not said:  # among several codes, 1 need not mean yes
        meanings |= {value: None for value in meanings if says(value, "affirmed", "denied")}
    if said.get("cancelled"):
        flags = {value for value in meanings if says(value, "affirmed", "denied")}
        meanings |= {v: None for v in meanings if meanings[v] == "cancelled" or v in flags}
    told = _told(values, said)
    meanings |= told
    if sorted(map(str, meanings.values())) == ["None", "stayed"]:
        other = next(value for value in meanings if meanings[value] is None)
        meanings[other] = "cancelled"
        notices.append(f'"{other}" is taken to mean cancelled; --cancelled says otherwise.')
    if "cancelled" not in meanings.values():
        dated, column = _dated_values(values, raw, dates)
        if dated := [value for value in dated if value not in told]:
            meanings |= dict.fromkeys(dated, "cancelled")
            notices.append(
                f'{quoted(dated)} is taken to mean cancelled, as only then is "{column}" filled. '
                "--cancelled says otherwise."
            )
    if "cancelled" not in meanings.values():
        raise UserError(
            f'cannot tell which values of "{target}" mean cancelled: {quoted(meanings)}. '
            "Give each with --cancelled VALUE, and those of open bookings with --open VALUE."
        )
    rest = [v for v in meanings if meanings[v] != "cancelled" and v not in told]
    rest = [value for value in rest if not has_words(value, WAITING)]
    if rest and "stayed" not in meanings.values():
        commonest = min(rest, key=lambda value: meanings[value] is not None)
        meanings[commonest] = "stayed"
        notices.append(f'"{commonest}" is taken to mean stayed; --stayed and --open say otherwise.')
    if unknown := [value for value in meanings if meanings[value] is None]:
        notices.append(
            f"Bookings with the status {quoted(unknown)} count as open and are no labels, as its "
            "meaning is not known. --cancelled and --stayed say otherwise."
        )
    lists = {key: [v for v in meanings if (meanings[v] or "open") == key] for key in STATUSES}
    return Outcome.model_validate({"column": target, **lists})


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
