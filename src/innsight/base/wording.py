"""Outputs are written in a hotel's words. Here they are put in those of a table with an `event`.

Users' text stays as it is: whatever is quoted, keys, paths, options and the table's own names.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from innsight.base.sections import Picture, Section, Table
from innsight.base.settings import read_yaml

VERBATIM = r'"[^"]*"|`[^`]*`|--[\w-]+|\[[\w-]+\]|[\w-]*(?:[_./=][\w-]+)+'
INAPPLICABLE = "\0"
FEWEST_WORDS = 4  # of a cell or a label that is prose, and not one of the table's values


@cache
def _lexicon(names: tuple[str, ...]) -> tuple[re.Pattern[str], list[str]]:
    """Return the pattern of all that is looked for, and what stands for each phrase."""
    words = read_yaml(Path(__file__).with_suffix(".yaml"))
    own = [rf"(?<!\w){re.escape(name)}(?!\w)" for name in sorted(names, key=len, reverse=True)]
    phrases = "|".join(f"({phrase})" for phrase in (*words["instead"], words["left_out"]))
    pattern = "|".join([f"({words['hotels_only']})", *own, VERBATIM, rf"\b(?i:{phrases})\b"])
    return re.compile(pattern), [INAPPLICABLE, *words["instead"].values(), INAPPLICABLE]


def mistakable(names: Iterable[str]) -> list[str]:
    """Return the names that could be taken for a hotel's words."""
    return [n for n in names if any(match.lastindex for match in _lexicon(())[0].finditer(n))]


@dataclass(frozen=True)
class Wording:
    """The words of one table. Without an `event` it is a hotel's, and changes nothing."""

    event: str | None = None
    names: tuple[str, ...] = ()  # of the table and its columns

    def _marked(self, text: str) -> str:
        if not (event := self.event):
            return text
        pattern, phrases = _lexicon((event, *self.names))

        def instead(match: re.Match[str]) -> str:
            if not match.lastindex:
                return match[0]
            if (phrase := phrases[match.lastindex - 1]) == INAPPLICABLE:
                return match[0] + INAPPLICABLE
            phrase = phrase[0].upper() + phrase[1:] if match[0][0].isupper() else phrase
            return phrase.replace("EVENT", event)

        return pattern.sub(instead, text)

    def phrase(self, text: str) -> str:
        """Return it in these words, with nothing left out."""
        return self._marked(text).replace(INAPPLICABLE, "")

    def label(self, text: str) -> str:
        """Return a text that may be one of the table's values. Only prose is reworded."""
        return self.phrase(text) if len(str(text).split()) >= FEWEST_WORDS else text

    def prose(self, text: str) -> str:
        """Return it in these words, less the sentences that do not apply."""
        if INAPPLICABLE not in (marked := self._marked(text)):
            return marked
        sentences = re.split(r"(?<=\.)\s+(?=[A-Z\d])", marked)
        return " ".join(sentence for sentence in sentences if INAPPLICABLE not in sentence)

    def lines(self, texts: Iterable[str]) -> list[str]:
        return list(filter(None, map(self.prose, texts)))

    def section(self, section: Section) -> Section:
        """Return it in these words. One that does not apply has no title."""

        def worded(part: str | Table | Picture) -> str | Table | Picture:
            if isinstance(part, Table):
                rows = [[*map(self.label, row)] for row in part.rows]
                return Table(self.phrase(part.caption), [*map(self.phrase, part.header)], rows)
            if isinstance(part, Picture):
                return replace(part, description=self.phrase(part.description))
            return self.prose(part)

        if not self.event:
            return section
        evidence = list(filter(None, map(worded, section.evidence)))
        return Section(
            self.prose(section.title), self.lines(section.findings), evidence, section.topic
        )
