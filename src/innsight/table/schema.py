"""Names of the columns that ingest derives from a description's roles.

A frame of bookings holds the file's described columns under their own names, and these. The
"@" keeps the two apart. A column whose role the description lacks is absent, unless marked always.
"""

ROW = "@row"  # always: position among the file's data rows, from 0
OUTCOME = "@cancelled"  # always: 1 cancelled or no-show, 0 stayed, NaN not known yet
ROOMS = "@rooms"  # always: 1 where the file has no such column
PROPERTY = "@property"  # always: the dataset's name where the file has no such column
ARRIVAL = "@arrival"  # a day, without time
BOOKED = "@booked"  # a day, without time
LEAD = "@lead time"  # days from booking to arrival
CANCELLED_ON = "@cancelled on"  # a day; empty for those who stayed
NIGHTS = "@nights"
GUESTS = "@guests"
PRICE = "@price"  # of one room for one night
GUEST = "@guest"  # a number that a guest's bookings share, -1 if unknown; never the id itself
BLOCK_ID = "@block id"  # an opaque code for roles.group_id, the same in any file; empty if none
GUEST_KEY = "@guest key"  # like GUEST, but a hash that is the same in every file
LISTED_ROOMS = "@listed rooms"  # the items of roles.room_list
STANDING = "@standing"  # WAITING, DEPARTED or 0, where some booking's status says either
WAITING, DEPARTED = 1, 2

# Reading adds these to a raw table where they apply, and ingest consumes them.
FILE = "@file"  # which of several files, archive members or sheets holds the row
FAULT = "@fault"  # why a line could not be split into the table's columns


def group_column(name: str) -> str:
    """Return the column that holds the described grouping `name`."""
    return f"@group {name}"
