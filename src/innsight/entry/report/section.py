"""What a step contributes to the report. Every string is plain text, and is escaped on the page."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Table:
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]  # already formatted


@dataclass(frozen=True)
class Picture:
    png: bytes
    description: str  # for those who cannot see it


@dataclass(frozen=True)
class Section:
    title: str
    findings: Sequence[str]  # a sentence or two for the top of the page, or none
    evidence: Sequence[str | Table | Picture]  # a string is a paragraph
