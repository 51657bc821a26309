"""The measured blocks of README.md and docs/results.md.

A block lies between `<!-- NAME -->` and `<!-- /NAME -->`.
"""

import re
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]


def markdown(header, rows):
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (header, ["---"] * len(header), *rows))


def rewrite(blocks):
    """Replace the text of these blocks, and leave the others."""
    for page in (CHECKOUT / "README.md", CHECKOUT / "docs" / "results.md"):
        text = re.sub(
            rf"(<!-- ({'|'.join(blocks)}) -->\n).*?(<!-- /\2 -->)",
            lambda match: f"{match[1]}{blocks[match[2]]}\n{match[3]}",
            page.read_text("utf-8"),
            flags=re.DOTALL,
        )
        page.write_text(text, "utf-8")
