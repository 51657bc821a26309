"""Settings that hold column names or values, which stay text whatever their characters.

Hydra's grammar refuses accents and brackets and expands `${`, and YAML reads NO as false.
"""

import json
import re
from contextlib import suppress

LISTS = ("boundary.add", "boundary.drop", "ablation.without", "costs.group_values")
KEYS = (*LISTS, "costs.group")
QUOTED = re.compile(r""""(\\.|[^"\\])*"|'(\\.|[^'\\])*'""")
ESCAPED = r"\\([][(){}:=, ])"
# A quotation counts only as a whole item, so that the apostrophe in "guest's" opens none.
TOKEN = re.compile(
    rf"(?:^|(?<=[\[,{{:]))\s*(?:{QUOTED.pattern})(?=\s*(?:[],}}:]|$))|{ESCAPED}|.", re.S
)


def holds_text(key: str) -> bool:
    """Return whether this key takes users' text. Every key of a description does."""
    return key.lstrip("+") in KEYS or key.lstrip("+").startswith("dataset.")


def split_items(word: str) -> list[str]:
    """Split at the commas that are outside quotes and brackets."""
    items, depth = [""], 0
    for token in (match[0] for match in TOKEN.finditer(word)):
        depth = max(0, depth + (token in ("(", "[", "{")) - (token in (")", "]", "}")))
        if token == "," and not depth:
            items.append("")
        else:
            items[-1] += token
    return [item.strip() for item in items]


def _unquoted(item: str) -> str:
    if not QUOTED.fullmatch(item):
        return re.sub(ESCAPED, r"\1", item)
    with suppress(ValueError):
        return str(json.loads(item))
    return item[1:-1].replace(f"\\{item[0]}", item[0])


def parse_text(word: str) -> str | list[str] | None:
    """Return the text, the list `[A,B]` of texts, or the `null` that was typed after KEY=."""
    word = word.strip()
    if word.startswith("[") and word.endswith("]"):
        return [_unquoted(item) for item in split_items(word[1:-1]) if item]
    return None if word in ("null", "~", "") else _unquoted(word)


def text_setting(key: str, word: str) -> str | list[str] | None:
    """Return the value of one of `KEYS`. A single text stands for a list of one."""
    value = parse_text(word)
    if key not in LISTS or isinstance(value, list):
        return value
    return [] if value is None else [value]
