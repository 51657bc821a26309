"""Failures that the user can mend. The command line prints them without a traceback."""

import re
from collections.abc import Iterable
from difflib import get_close_matches

# An option outside a `whole command`, and those that have another name in Python.
OPTION = re.compile(r'`[^`]*`|"[^"]*"|(?<![\w-])--([a-z][a-z-]+)')
RENAMED = {"from": "data", "out": "path"}


def in_python(text: str) -> str:
    """Return the text with Python's keywords in place of the command line's options."""

    def keyword(match: re.Match[str]) -> str:
        return f"{RENAMED.get(match[1], match[1].replace('-', '_'))}=" if match[1] else match[0]

    return OPTION.sub(keyword, text)


class UserError(Exception):
    """Bad input. The message names the file, column and row at fault, and the remedy.

    Where it names an option of the command line, a traceback adds Python's keyword for it.
    """

    def __init__(self, message: str = "") -> None:
        super().__init__(message)
        names = dict.fromkeys(filter(None, OPTION.findall(message)))
        if pairs := [f"--{name} is {in_python(f'--{name}')}" for name in names]:
            self.add_note(f"In Python, {', '.join(pairs)}")


class NotApplicableError(UserError):
    """The table lacks what a step needs. A stage reports this as not applicable, never passed."""


def suggestion(word: str, choices: Iterable[str]) -> str:
    """Return " Did you mean ...?" with the closest choice, or nothing where none is close."""
    close = get_close_matches(word, list(choices), n=1)
    return f' Did you mean "{close[0]}"?' if close else ""


def quoted(names: Iterable[object]) -> str:
    return ", ".join(f'"{name}"' for name in names)


def printable(text: str) -> str:
    """Return the text without control characters, which a terminal or YAML would obey."""
    return "".join(letter if letter.isprintable() else " " for letter in text)
