"""How a command or a stage starts, and how it ends when it cannot finish."""

import atexit
import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from io import TextIOWrapper

from innsight.errors import UserError


def spare_the_collector() -> None:
    """Collect garbage rarely, and not at exit.

    Importing pandas and scikit-learn makes a million objects that live to the end. Searching them
    for cycles, again and again, is a third of a short stage's time.
    """
    gc.set_threshold(100_000)
    # Arrow's own allocator keeps what it frees, so NumPy could not use those gigabytes.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    atexit.register(gc.freeze)
    # A fit needs Python for a moment after each tree, and would wait 5 ms for a busy thread.
    sys.setswitchinterval(0.0001)


def speak_utf8() -> None:
    """Let arguments, file names and output hold any letter, whatever the locale.

    Only at its start can Python be told how to decode names, so under ASCII it starts again.
    """
    if sys.getfilesystemencoding() == "ascii" and not sys.flags.utf8_mode:
        os.environ["PYTHONUTF8"] = "1"  # for the programs that it starts
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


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
