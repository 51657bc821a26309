"""A saved model's bytes, from a file or from MLflow, which is imported only for an address."""

from pathlib import Path

from innsight.base.files import protect
from innsight.errors import UserError

ADDRESSES = ("models:/", "runs:/")


def archive_at(source: str, remedy: str) -> bytes:
    if source.startswith(ADDRESSES):
        from innsight.entry.tracking.registry import fetched

        return fetched(source)
    if not Path(source).is_file():
        raise UserError(f"{source}: no such model. {remedy}")
    return protect(Path(source)).read_bytes()
