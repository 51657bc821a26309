"""The leak audit: late columns and duplicates, detected from a table's values."""

from innsight.study.audit.checks import audit, leaks
from innsight.study.audit.findings import Audit, Finding, Judged

__all__ = ["Audit", "Finding", "Judged", "audit", "leaks"]
