"""What every command and stage does before it imports the heavy libraries."""

import atexit
import gc


def spare_the_collector() -> None:
    """Collect garbage rarely, and not at exit.

    Importing pandas and scikit-learn makes a million objects that live to the end. Searching them
    for cycles, again and again, is a third of a short stage's time.
    """
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
