"""How a command or a stage ends when it cannot finish."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from innsight.errors import UserError


@contextmanager
def user_errors() -> Iterator[None]:
    """Exit with status 2 and a message, not a traceback, on what the user can mend."""
    try:
        yield
    except (UserError, OSError) as error:
        print(f"innsight: {error}", file=sys.stderr)
        raise SystemExit(2) from None
    except KeyboardInterrupt:
        print("innsight: interrupted.", file=sys.stderr)
        raise SystemExit(130) from None
