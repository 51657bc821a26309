"""The tutorial, followed in a fresh workspace. `python tests/test_tutorial.py` renews its output.

The page's blocks are taken in order. `sh` is run, and `python file=NAME` is saved. `text` shows
what the last command printed: with `from=WORD` from the first line that holds it, and with
`lines=N` only so many lines. With `status=2` that command must fail so, and its error is shown.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path

import pytest

PAGE = Path(__file__).parents[1] / "docs" / "tutorial.md"
BLOCK = re.compile(r"^```(\w+)(.*)\n((?s:.*?))^```$", re.MULTILINE)
NUMBER = re.compile(r"(\d{4}-\d\d-\d\d)|([+-]?\d+(?:,\d{3})*(?:\.\d+)?)")  # a date is text
WIDTH = 100
ENVIRONMENT = {
    "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
    **{f"GIT_{who}_NAME": "Tests" for who in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{who}_EMAIL": "tests@example.invalid" for who in ("AUTHOR", "COMMITTER")},
}


def excerpt(done, options):
    """Return the part of a command's output that a block shows, wrapped for the page."""
    lines = (done.stderr if done.returncode else done.stdout).strip().splitlines()
    starts = [n for n, line in enumerate(lines) if options.get("from", "") in line]
    assert starts, (options, lines)
    lines = lines[starts[0] :][: int(options.get("lines", len(lines)))]
    return "".join(f"{wrapped(line)}\n" for line in lines)


def wrapped(line):
    indent = line.removesuffix(line.lstrip())
    return textwrap.fill(line, WIDTH, subsequent_indent=indent, break_on_hyphens=False)


def followed(page, scratch):
    """Do what the page says, and return it with the output that its commands gave."""
    folder = scratch / "clone"
    shutil.copytree(PAGE.parent, folder / "docs")
    blocks, pieces, position = list(BLOCK.finditer(page)), [], 0
    options = [dict(word.split("=") for word in block[2].split()) for block in blocks]
    for block, own, following in zip(blocks, options, [*options[1:], {}], strict=True):
        if block[1] == "python":
            (folder / own["file"]).write_text(block[3])
        elif block[1] == "sh":
            for line in block[3].splitlines():
                done = subprocess.run(
                    ["bash", "-c", line],
                    cwd=folder,
                    env=os.environ | ENVIRONMENT,
                    capture_output=True,
                    text=True,
                )
                status = int(following.get("status", 0))
                assert done.returncode == status, f"{line}\n{done.stdout}{done.stderr}"
                if line.startswith("cd "):
                    folder /= line.removeprefix("cd ")
        else:
            pieces += [page[position : block.start(3)], excerpt(done, own)]
            position = block.end(3)
    return "".join([*pieces, page[position:]])


def agree(shown, printed):
    """Whether the words are the same, and the numbers as near as two machines' fits are."""
    texts = [NUMBER.sub(lambda n: n[1] or "N", text).split() for text in (shown, printed)]
    numbers = [[n[2] for n in NUMBER.finditer(text) if n[2]] for text in (shown, printed)]
    return texts[0] == texts[1] and all(near(*pair) for pair in zip(*numbers, strict=True))


def near(a, b):
    decimals = len(a.partition(".")[2])
    slack = max(0.003, 3 * 10**-decimals) if decimals else 1
    return float(b.replace(",", "")) == pytest.approx(float(a.replace(",", "")), 0.003, slack)


@pytest.mark.server
def test_the_tutorial_shows_what_its_commands_print(tmp_path):
    page = PAGE.read_text("utf-8")
    today = followed(page, tmp_path)
    for shown, printed in zip(BLOCK.findall(page), BLOCK.findall(today), strict=True):
        assert shown[2].strip()
        assert agree(shown[2], printed[2]), (
            f"The tutorial shows\n\n{shown[2]}\nbut its command prints\n\n{printed[2]}\n"
            "If that is right, run `python tests/test_tutorial.py` and reread the page."
        )


@pytest.mark.parametrize(
    ("printed", "same"),
    [
        ("better: AUC  0.737 on\n6,249 rows from 2016-10-28", True),
        ("better: AUC 0.745 on 6,248 rows from 2016-10-28", False),
        ("better: AUC 0.735 on 6,000 rows from 2016-10-28", False),
        ("better: AUC 0.735 on 6,248 rows from 2016-10-29", False),
        ("same: AUC 0.735 on 6,248 rows from 2016-10-28", False),
    ],
)
def test_only_spacing_and_last_digits_may_differ(printed, same):
    assert agree("better: AUC 0.735 on 6,248 rows from 2016-10-28", printed) == same


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        PAGE.write_text(followed(PAGE.read_text("utf-8"), Path(name)), "utf-8")
