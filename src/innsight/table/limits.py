"""How large a table may be. Each limit lies far above real use, and is checked before the work."""

from innsight.errors import UserError

GIGABYTE = 10**9
MOST_BYTES = 4 * GIGABYTE  # of one file, unpacked
MOST_ROWS = 50_000_000
MOST_COLUMNS = 2_000
MOST_SHEET_CELLS = 50_000_000
MOST_EXPANSION = 200  # of an archive that unpacks to more than SMALL_BYTES
SMALL_BYTES = 100_000_000
MOST_UNUSABLE = 0.05  # share of rows that may be set aside, and of a column's cells unreadable


def unpacked_limit(packed: int) -> int:
    """Return the most bytes that an archive of this size may unpack to."""
    return min(MOST_BYTES, max(SMALL_BYTES, MOST_EXPANSION * packed))


def require_bytes(size: int, packed: int) -> None:
    if size > MOST_BYTES:
        raise UserError(
            f"holds more than the limit of {MOST_BYTES // GIGABYTE} GB. Export fewer years or "
            "columns, or save it as Parquet."
        )
    if size > unpacked_limit(packed):
        raise UserError(
            f"unpacks to more than the limit of {MOST_EXPANSION} times its size, which no table of "
            "bookings does. If you trust the file, unpack it yourself."
        )


def require_shape(rows: int, columns: int) -> None:
    for count, limit, what in ((rows, MOST_ROWS, "rows"), (columns, MOST_COLUMNS, "columns")):
        if count > limit:
            raise UserError(f"has {count:,} {what}, and the limit is {limit:,}. Export fewer.")
