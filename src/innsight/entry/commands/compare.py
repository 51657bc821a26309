"""Print Markdown that compares two studies: what changed, whether they are comparable, and their
paired differences with intervals."""

from argparse import ArgumentParser, Namespace

from innsight.entry.compare.sides import side
from innsight.entry.progress import working

KINDS = "a git revision, a DVC experiment, an MLflow run's id, or a folder with metrics/ and data/"


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("a", metavar="A", help=f"the study to compare with: {KINDS}")
    parser.add_argument(
        "b", metavar="B", nargs="?", default="workspace", help="likewise. Default: the results here"
    )


def run(args: Namespace) -> None:
    with working("comparing"):
        a, b = side(args.a), side(args.b)
        from innsight.entry.compare.markdown import comparison
        from innsight.entry.compare.pairing import paired

        text = comparison(a, b, paired(a, b))
    print(text)
